package bolt

import (
	"errors"
	"fmt"
	"strconv"

	"go.etcd.io/bbolt"

	"terrantula/state"
)

const (
	formatName    = "terrantula-catalog"
	formatVersion = 1
)

// The top-level buckets, and the keys of the first.
var (
	metaBucket     = []byte("meta")
	projectsBucket = []byte("projects")

	formatKey  = []byte("format")
	versionKey = []byte("version")
	idKey      = []byte("id")
)

func projectBucket(project state.ProjectKey) []byte { return []byte(keyOf(project.Org, project.Name)) }

// writeFormat makes an empty bbolt file a catalog.
func writeFormat(tx *bbolt.Tx, catalogID string) error {
	meta, err := tx.CreateBucket(metaBucket)
	if err != nil {
		return err
	}
	_, err = tx.CreateBucket(projectsBucket)
	return errors.Join(err,
		meta.Put(formatKey, []byte(formatName)),
		meta.Put(versionKey, []byte(strconv.Itoa(formatVersion))),
		meta.Put(idKey, []byte(catalogID)))
}

// readFormat returns the catalog's id, if the file is one that this program may use.
func readFormat(path string, tx *bbolt.Tx) (string, error) {
	meta := tx.Bucket(metaBucket)
	if meta == nil || string(meta.Get(formatKey)) != formatName {
		return "", notCatalog(path, "it is another program's bbolt database")
	}
	id := string(meta.Get(idKey))
	version, err := strconv.Atoi(string(meta.Get(versionKey)))
	switch {
	case err != nil || version < 1:
		return "", damaged(path, "its format version cannot be read")
	case version > formatVersion:
		return "", &RefusedError{
			Path: path,
			Cause: fmt.Sprintf("has format version %d, which is newer than this program's version %d",
				version, formatVersion),
			Remedy: "upgrade Terrantula to use it",
		}
	case id == "" || tx.Bucket(projectsBucket) == nil:
		return "", damaged(path, "its id or its list of projects is missing")
	}
	return id, nil
}
