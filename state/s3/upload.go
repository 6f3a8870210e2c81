package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"

	"terrantula/state/network"
)

// ErrOutcomeUnknown says that a write may or may not be in the catalog.
var ErrOutcomeUnknown = errors.New(`it is not known whether the change was saved, so look at "terrantula history" or plan again before repeating it`)

var errLostRace = errors.New("another writer got in first")

// lastLook is how long an interrupted upload goes on finding out whether it went through.
const lastLook = 5 * time.Second

// upload replaces the version that c started as, at most once. It may return errLostRace.
// The version that it returns is zero if the upload went through without S3 naming it.
func (s *Store) upload(ctx context.Context, c *workingCopy) (version, error) {
	file, err := os.Open(c.path)
	if err != nil {
		return version{}, localFailure(err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return version{}, localFailure(err)
	}
	if err := ctx.Err(); err != nil {
		return version{}, err
	}
	tag := c.version.newTag(s.options.NewID())
	input := s.replacing(c.version, tag)
	s.options.Logger.Debug("uploading the catalog", "location", s.location, "bytes", info.Size())

	// Sending it again is safe: of all that are sent, the condition lets one through.
	var doubt error // the first failure that may have been a success
	for sent := 1; ; sent++ {
		answer, failure := s.bucket.Put(ctx, input, io.NewSectionReader(file, 0, info.Size()))
		if failure == nil {
			return versionOf(answer.ETag, input.Metadata), nil
		}
		if doubt == nil && isInDoubt(failure) {
			doubt = failure
		}
		// A conflict is looked into as well: a proxy may have repeated the upload against itself.
		if doubt != nil || isConflict(failure) {
			now, err := s.look(ctx)
			if err != nil {
				return version{}, outcomeUnknown(ctx, err)
			}
			switch fate := now.fateOf(tag, c.version); {
			case fate == stored:
				return version{}, nil
			case fate == beaten, doubt == nil:
				return version{}, errLostRace
			case fate == forgotten:
				return version{}, outcomeUnknown(ctx, doubt)
			}
		}
		policy := s.options.Retry.WithDefaults()
		if sent < policy.Attempts && mayPass(failure) {
			if interrupted := policy.Backoff().Wait(ctx, sent, 0); interrupted == nil {
				continue
			}
		}
		if doubt != nil {
			return version{}, outcomeUnknown(ctx, doubt)
		}
		return version{}, failure
	}
}

// replacing is the request for an upload that S3 takes only in place of parent.
func (s *Store) replacing(parent version, tag string) awss3.PutObjectInput {
	input := awss3.PutObjectInput{
		Bucket: &s.bucket.Name, Key: &s.key,
		Metadata: map[string]string{tagsKey: strings.Join(parent.tagsAfter(tag), ",")},
	}
	if parent.exists() {
		input.IfMatch = &parent.etag
	} else {
		input.IfNoneMatch = aws.String("*")
	}
	return input
}

// look returns the object's current version. It outlives ctx by lastLook.
func (s *Store) look(ctx context.Context) (version, error) {
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(lastLook, cancel) })()

	head, err := network.Call(lasting, &s.bucket, "s3:GetObject", s.bucket.Client.HeadObject, &awss3.HeadObjectInput{Bucket: &s.bucket.Name, Key: &s.key})
	if statusOf(err) == http.StatusNotFound {
		return version{}, nil
	} else if err != nil {
		return version{}, err
	}
	return versionOf(head.ETag, head.Metadata), nil
}

// outcomeUnknown never wraps the error of ctx, which callers take to mean that nothing was written.
func outcomeUnknown(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return fmt.Errorf("%w: the upload was interrupted", ErrOutcomeUnknown)
	}
	return fmt.Errorf("%w: %w", ErrOutcomeUnknown, cause)
}

func isInDoubt(err error) bool {
	failure, ok := errors.AsType[*network.S3Error](err)
	return ok && failure.InDoubt
}

// isConflict reports whether the object was changed (412), is being changed (409) or was deleted.
func isConflict(err error) bool {
	return statusOf(err) == http.StatusPreconditionFailed || statusOf(err) == http.StatusConflict || errors.Is(err, network.ErrNoSuchKey)
}

// mayPass reports whether the same request could succeed later.
func mayPass(err error) bool {
	return statusOf(err) == 0 || statusOf(err) == http.StatusTooManyRequests || isInDoubt(err) || isConflict(err)
}
