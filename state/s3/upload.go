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
var ErrOutcomeUnknown = errors.New(`it is not known whether the change was saved, ` +
	`so look at "terrantula history" or plan again before repeating it`)

var errLostRace = errors.New("another writer got in first")

// outcomeCheckGrace is how long an interrupted upload keeps trying to find out whether it succeeded.
const outcomeCheckGrace = 5 * time.Second

// upload replaces the version that c was copied from, at most once. It returns errLostRace if another writer
// replaced that version first. The returned version is zero if the upload succeeded but its response was lost.
//
// When a response is lost, the upload may or may not have been stored. Sending it again is safe, because the
// condition lets only one copy through. But the repeat then conflicts with the first copy, which looks just
// like losing a race, and running the transaction again would apply it twice. So every upload adds a tag to
// the object's metadata, and after an unclear failure or a conflict we read the tags to learn what happened.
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
	input := s.conditionalPut(c.version, tag)
	s.options.Logger.Debug("uploading the catalog", "location", s.location, "bytes", info.Size())

	var doubt error // the first failure that may have been a success
	for sent := 1; ; sent++ {
		response, failure := s.bucket.Put(ctx, input, io.NewSectionReader(file, 0, info.Size()))
		if failure == nil {
			return versionOf(response.ETag, input.Metadata), nil
		}
		if doubt == nil && isInDoubt(failure) {
			doubt = failure
		}
		// A conflict is checked too, since a proxy may have repeated the upload and made it conflict with
		// itself.
		if doubt != nil || isConflict(failure) {
			now, err := s.currentVersion(ctx)
			if err != nil {
				return version{}, outcomeUnknown(ctx, err)
			}
			outcome := now.outcomeOf(tag, c.version)
			switch {
			case outcome == stored:
				return version{}, nil
			case outcome == superseded, doubt == nil:
				return version{}, errLostRace
			case outcome == undetermined:
				return version{}, outcomeUnknown(ctx, doubt)
			}
		}
		policy := s.options.Retry.WithDefaults()
		if sent < policy.Attempts && isRetryable(failure) {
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

// conditionalPut returns the request for an upload that S3 accepts only if the object is still parent.
func (s *Store) conditionalPut(parent version, tag string) awss3.PutObjectInput {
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

// currentVersion returns the object's current version. If ctx ends, it continues for up to outcomeCheckGrace.
func (s *Store) currentVersion(ctx context.Context) (version, error) {
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(outcomeCheckGrace, cancel) })()

	input := &awss3.HeadObjectInput{Bucket: &s.bucket.Name, Key: &s.key}
	head, err := network.Call(lasting, &s.bucket, "s3:GetObject", s.bucket.Client.HeadObject, input)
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
	return statusOf(err) == http.StatusPreconditionFailed || statusOf(err) == http.StatusConflict ||
		errors.Is(err, network.ErrNoSuchKey)
}

// isRetryable reports whether the same request could succeed later.
func isRetryable(err error) bool {
	return statusOf(err) == 0 || statusOf(err) == http.StatusTooManyRequests || isInDoubt(err) || isConflict(err)
}
