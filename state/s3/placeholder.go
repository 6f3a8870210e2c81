package s3

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"
)

// placeholder is the content of an object that stands for no catalog. Other releases compare it, so it never changes.
const placeholder = "Terrantula began to create a catalog here. This placeholder holds no data.\n"

// reserve makes sure that the server honours the conditions of an upload, before a catalog is first stored there. It
// returns the version that the catalog must replace. found is the version that was last downloaded.
//
// A server that ignores a condition says nothing, so the only test is an upload that must be refused. That needs an
// object that exists, and the credentials may allow no key but the catalog's. So the placeholder is put at that key
// and then uploaded again under each condition. A sound server refuses those uploads, whatever has been stored there
// meanwhile. On any other server, no writer gets further than the placeholder, so there is nothing to overwrite.
func (s *Store) reserve(ctx context.Context, found version) (version, error) {
	ifAbsent := awss3.PutObjectInput{IfNoneMatch: aws.String("*")}
	created, err := s.putPlaceholder(ctx, ifAbsent)
	switch {
	case err == nil:
		found = created
		err = s.requireRefusal(ctx, "If-None-Match", ifAbsent)
	case statusOf(err) == http.StatusPreconditionFailed && found.exists():
		err = nil
	}
	if err == nil {
		otherETag := `"` + strings.Repeat("0", 32) + `"`
		err = s.requireRefusal(ctx, "If-Match", awss3.PutObjectInput{IfMatch: &otherETag})
	}
	if isConflict(err) {
		return version{}, errLostRace
	}
	return found, err
}

func (s *Store) requireRefusal(ctx context.Context, header string, condition awss3.PutObjectInput) error {
	_, err := s.putPlaceholder(ctx, condition)
	if err == nil {
		return fmt.Errorf("the server ignores %s on uploads, so writers would silently overwrite each other; "+
			"only a placeholder was stored. Upgrade the server, or keep the catalog in a file or in PostgreSQL", header)
	} else if statusOf(err) == http.StatusPreconditionFailed {
		return nil
	}
	return err
}

func (s *Store) putPlaceholder(ctx context.Context, input awss3.PutObjectInput) (version, error) {
	input.Bucket, input.Key, input.ContentType = &s.bucket.Name, &s.key, aws.String("text/plain")
	body := io.NewSectionReader(strings.NewReader(placeholder), 0, int64(len(placeholder)))
	if err := s.addChecksum(&input, body); err != nil {
		return version{}, err
	}
	for sent := 1; ; sent++ {
		response, err := s.bucket.Put(ctx, input, body)
		if err == nil && aws.ToString(response.ETag) == "" {
			return version{}, errNoETag
		} else if err == nil {
			return versionOf(response.ETag, nil), nil
		}
		if ctx.Err() != nil {
			return version{}, ctx.Err()
		}
		if !isTemporary(err) || !s.waitToResend(ctx, sent) {
			return version{}, err
		}
	}
}

// removePlaceholder removes a downloaded file if it is the placeholder, and reports whether it was.
func removePlaceholder(path string) (bool, error) {
	info, err := os.Stat(path)
	if err != nil || info.Size() != int64(len(placeholder)) {
		return false, err
	}
	content, err := os.ReadFile(path)
	if err != nil || string(content) != placeholder {
		return false, err
	}
	return true, os.Remove(path)
}
