package bolt

import (
	"errors"
	"fmt"
	"strconv"

	"go.etcd.io/bbolt"

	"terrantula/state"
)

const formatName = "terrantula-catalog"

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
		meta.Put(versionKey, []byte(strconv.Itoa(state.FormatVersion))),
		meta.Put(idKey, []byte(catalogID)))
}

// readFormat returns the catalog's id, if the file is one that this program may use.
func readFormat(path string, tx *bbolt.Tx) (string, error) {
	meta := tx.Bucket(metaBucket)
	if meta == nil || string(meta.Get(formatKey)) != formatName {
		return "", notCatalog(path, "it is another program's bbolt database")
	}
	id := string(meta.Get(idKey))
	version, err := readVersion(meta)
	switch {
	case err != nil || version < 1:
		return "", damaged(path, "its format version cannot be read")
	case version > state.FormatVersion:
		return "", &RefusedError{
			Path: path,
			Cause: fmt.Sprintf("has format version %d, which is newer than this program's version %d",
				version, state.FormatVersion),
			Remedy: "upgrade Terrantula to use it",
		}
	case id == "" || tx.Bucket(projectsBucket) == nil:
		return "", damaged(path, "its id or its list of projects is missing")
	}
	return id, nil
}

func readVersion(meta *bbolt.Bucket) (int, error) { return strconv.Atoi(string(meta.Get(versionKey))) }

// migrate brings a catalog that readFormat has accepted to this program's format, and returns the format that it had.
//
// Format 2 only adds buckets and optional fields, and an absent bucket is empty, so no record has to change. The new
// version keeps out programs that would ignore the additions, or drop them when they rewrite a record.
func migrate(tx *bbolt.Tx) (from int, err error) {
	meta := tx.Bucket(metaBucket)
	from, err = readVersion(meta)
	if err != nil || from == state.FormatVersion {
		return from, err
	}
	return from, meta.Put(versionKey, []byte(strconv.Itoa(state.FormatVersion)))
}
