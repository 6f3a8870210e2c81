package s3

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"

	"terrantula/state"
	"terrantula/state/network"
)

var (
	errLostRace         = errors.New("another writer got in first")
	errConditionRefused = errors.New("the server answered 412 Precondition Failed although the object has not " +
		"changed, so nothing was saved; it must support If-Match on uploads, and no proxy may alter its ETags")
)

// outcomeCheckGrace is how long an interrupted upload keeps trying to find out whether it succeeded.
const outcomeCheckGrace = 5 * time.Second

// upload replaces the version that c was copied from, at most once. It returns errLostRace if another writer
// replaced that version first. The returned version is zero if the upload succeeded but its response was lost.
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
	parent := c.version
	if c.isNew {
		if parent, err = s.reserve(ctx, parent); err != nil {
			return version{}, err
		}
	}
	s.options.Logger.Debug("uploading the catalog", "location", s.location, "bytes", info.Size())
	return s.replace(ctx, parent, io.NewSectionReader(file, 0, info.Size()))
}

// replace stores body in place of parent, at most once.
//
// When a response is lost, the upload may or may not have been stored. Sending it again is safe, because the
// condition lets only one copy through. But the repeat then conflicts with the first copy, which looks just
// like losing a race, and running the transaction again would apply it twice. So every upload adds a tag to
// the object's metadata, and after an unclear failure or a conflict we read the tags to learn what happened.
func (s *Store) replace(ctx context.Context, parent version, body *io.SectionReader) (version, error) {
	tag := parent.newTag(s.options.NewID())
	input := awss3.PutObjectInput{
		Bucket: &s.bucket.Name, Key: &s.key,
		Metadata: map[string]string{tagsKey: strings.Join(parent.tagsAfter(tag), ",")},
	}
	if err := s.addChecksum(&input, body); err != nil {
		return version{}, err
	}
	var doubt error // the first failure that may have been a success
	for sent := 1; ; sent++ {
		input.IfMatch = &parent.etag
		if s.bareETags {
			input.IfMatch = aws.String(strings.Trim(parent.etag, `"`))
		}
		response, failure := s.bucket.Put(ctx, input, body)
		if failure == nil {
			return versionOf(response.ETag, input.Metadata), nil
		}
		if doubt == nil && isInDoubt(failure) {
			doubt = failure
		}
		canResend := isTemporary(failure) || isConflict(failure)
		// A conflict is checked too, since a proxy may have repeated the upload and made it conflict with
		// itself.
		if doubt != nil || isConflict(failure) {
			now, err := s.currentVersion(ctx)
			if err != nil {
				return version{}, outcomeUnknown(ctx, err)
			}
			outcome := now.outcomeOf(tag, parent)
			switch {
			case outcome == stored:
				return version{}, nil
			case outcome == notArrived && statusOf(failure) == http.StatusPreconditionFailed:
				// Nobody got in first. Some servers compare If-Match with the ETag without its quotes.
				s.bareETags, failure = !s.bareETags, errConditionRefused
			case outcome == superseded, doubt == nil:
				return version{}, errLostRace
			case outcome == undetermined:
				return version{}, outcomeUnknown(ctx, doubt)
			}
		}
		if canResend && s.waitToResend(ctx, sent) {
			continue
		}
		if doubt != nil {
			return version{}, outcomeUnknown(ctx, doubt)
		}
		return version{}, failure
	}
}

// waitToResend waits before the next attempt at an upload, and reports whether there is to be one.
func (s *Store) waitToResend(ctx context.Context, sent int) bool {
	policy := s.options.Retry.WithDefaults()
	return sent < policy.Attempts && policy.Backoff().Wait(ctx, sent, 0) == nil
}

// addChecksum puts the body's checksum in a header, unless the AWS configuration turns checksums off. Left to
// itself, the SDK sends it after the body, and the body as one chunk, which MinIO limits to 16 MiB.
func (s *Store) addChecksum(input *awss3.PutObjectInput, body *io.SectionReader) error {
	if s.bucket.Client.Options().RequestChecksumCalculation == aws.RequestChecksumCalculationWhenRequired {
		return nil
	}
	sum := crc32.NewIEEE()
	if _, err := io.Copy(sum, io.NewSectionReader(body.Outer())); err != nil {
		return localFailure(err)
	}
	input.ChecksumCRC32 = aws.String(base64.StdEncoding.EncodeToString(sum.Sum(nil)))
	return nil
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
		return fmt.Errorf("%w: the upload was interrupted", state.ErrOutcomeUnknown)
	}
	return fmt.Errorf("%w: %w", state.ErrOutcomeUnknown, cause)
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

func isTemporary(err error) bool {
	failure, ok := errors.AsType[*network.S3Error](err)
	return ok && failure.Temporary
}
