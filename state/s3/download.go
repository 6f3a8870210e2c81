package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"

	"github.com/aws/aws-sdk-go-v2/aws"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"

	"terrantula/state"
	"terrantula/state/bolt"
	"terrantula/state/network"
)

var errNoETag = errors.New("the response has no ETag, so it did not come from S3; check AWS_ENDPOINT_URL")

// workingCopy is the local file that transactions work on. If there is no catalog yet, there is no file.
type workingCopy struct {
	*bolt.Store
	path        string
	version     version          // the version of the object that it was copied from
	isNew       bool             // that version is absent or the placeholder
	overwritten bool             // it was overwritten with another catalog, which Store.Writes does not count
	migration   *state.Migration // set if a write has changed its format
}

func (c *workingCopy) isChanged() bool { return c.overwritten || c.WriteCount() > 0 }

func (s *Store) path() string { return filepath.Join(s.directory, "catalog.db") }

// newCopy returns a workingCopy for the local file, which must hold the given version.
func (s *Store) newCopy(v version) *workingCopy {
	c := &workingCopy{path: s.path(), version: v}
	c.Store = bolt.New(c.path, bolt.Options{
		Name: s.location, NewID: s.options.NewID, Logger: s.options.Logger,
		OnMigration: func(migration state.Migration) { c.migration = &migration },
	})
	return c
}

// refresh brings s.copy up to date. It downloads the object only if that has changed.
func (s *Store) refresh(ctx context.Context) error {
	if err := s.prepare(); err != nil {
		return err
	}
	return s.options.Retry.RetryCutOff(ctx, func() error {
		input := &awss3.GetObjectInput{Bucket: &s.bucket.Name, Key: &s.key}
		if s.copy != nil && s.copy.version.exists() {
			input.IfNoneMatch = &s.copy.version.etag
		}
		object, err := network.Call(ctx, &s.bucket, "s3:GetObject", s.bucket.Client.GetObject, input)
		switch {
		case input.IfNoneMatch != nil && statusOf(err) == http.StatusNotModified:
			return nil
		case errors.Is(err, network.ErrNoSuchKey):
			return s.replaceCopy(version{}, nil)
		case err != nil:
			return err
		}
		return s.download(object)
	})
}

func (s *Store) download(object *awss3.GetObjectOutput) error {
	defer object.Body.Close()
	v := versionOf(object.ETag, object.Metadata)
	if !v.exists() {
		return errNoETag
	}
	s.options.Logger.Debug("downloading the catalog",
		"location", s.location, "bytes", aws.ToInt64(object.ContentLength))
	return s.replaceCopy(v, func(file io.Writer) error {
		return network.ReadBody(object.Body, func(body io.Reader) error {
			_, err := io.Copy(file, body)
			return localFailure(err)
		})
	})
}

// replaceCopy replaces the local file with a version, calling fill to write it if that version exists. On any
// failure s.copy is left nil, so a partial file is never used.
func (s *Store) replaceCopy(v version, fill func(io.Writer) error) error {
	s.copy = nil
	if err := os.Remove(s.path()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return localFailure(err)
	}
	isNew := !v.exists()
	if v.exists() {
		file, err := os.OpenFile(s.path(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return localFailure(err)
		}
		if err := cmp.Or(fill(file), localFailure(file.Close())); err != nil {
			return err
		}
		if isNew, err = removePlaceholder(s.path()); err != nil {
			return localFailure(err)
		}
	}
	s.copy = s.newCopy(v)
	s.copy.isNew = isNew
	return nil
}

// prepare gets the client and makes the private directory, with mode 0700.
func (s *Store) prepare() (err error) {
	if s.bucket.Client == nil {
		s.bucket.Client, err = s.options.Client()
		if err != nil {
			return err
		}
	}
	if s.directory == "" {
		s.directory, err = os.MkdirTemp(s.options.TempDir, "terrantula-catalog-")
	}
	return localFailure(err)
}

// localFailure describes an error from working on the local file. It returns nil for nil.
func localFailure(err error) error {
	if err == nil {
		return nil
	}
	if named, ok := errors.AsType[*fs.PathError](err); ok {
		err = named.Err
	}
	return fmt.Errorf("its temporary copy is unusable: %w; set TMPDIR to a writable directory with room for it", err)
}

// statusOf returns the HTTP status behind an error, or 0.
func statusOf(err error) int {
	if failure, ok := errors.AsType[*network.S3Error](err); ok {
		return failure.Status
	}
	return 0
}
