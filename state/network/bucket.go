package network

import (
	"context"
	"io"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"
)

// Bucket is an S3 bucket. It is safe for concurrent use, and does not modify Client, which may be shared.
type Bucket struct {
	Name   string
	Client *s3.Client
	Retry  RetryPolicy

	region atomic.Pointer[string] // set once S3 says that the bucket is not in the client's region
}

// Call runs an operation that is safe to repeat, with retries. If S3 says that the bucket is in another region
// than the client's, Call goes there. Any failure but missing credentials is an *S3Error. permission is the
// IAM action that the message names if access is denied.
func Call[In, Out any](ctx context.Context, b *Bucket, permission string,
	operation func(context.Context, In, ...func(*s3.Options)) (*Out, error), input In,
) (*Out, error) {
	return call(ctx, b, permission, b.Retry.WithRetries, func(configure func(*s3.Options)) (*Out, error) {
		for sent := 1; ; sent++ { // WithRetries sees only a response's status
			output, err := operation(ctx, input, configure)
			if !wasCutShort(err) || sent >= b.Retry.WithDefaults().Attempts {
				return output, err
			}
			if interrupted := b.Retry.Backoff().Wait(ctx, sent, 0); interrupted != nil {
				return nil, err
			}
		}
	})
}

// Put uploads body as Call would, but without retries. Only the caller can find out whether it is safe to
// repeat an upload whose response was lost.
func (b *Bucket) Put(
	ctx context.Context, input s3.PutObjectInput, body *io.SectionReader,
) (*s3.PutObjectOutput, error) {
	once := func(send Sender) Sender { return withIdleTimeout(send, b.Retry.WithDefaults().IdleTimeout) }
	return call(ctx, b, "s3:PutObject", once, func(configure func(*s3.Options)) (*s3.PutObjectOutput, error) {
		input.Body = io.NewSectionReader(body.Outer()) // a second region must get the body from its start
		return b.Client.PutObject(ctx, &input, configure)
	})
}

func call[Out any](ctx context.Context, b *Bucket, permission string,
	wrap func(Sender) Sender, operation func(configure func(*s3.Options)) (*Out, error),
) (*Out, error) {
	// Fetch the credentials first, because an operation has no typed error for missing ones. The client caches
	// them, so this costs nothing extra.
	if credentials := b.Client.Options().Credentials; credentials != nil {
		if _, err := credentials.Retrieve(ctx); err != nil {
			return nil, explainCredentials(err)
		}
	}
	configure := func(options *s3.Options) {
		options.HTTPClient = wrap(options.HTTPClient.Do)
		options.Retryer = aws.NopRetryer{}
		options.Logger = logging.Nop{}
		if region := b.region.Load(); region != nil {
			options.Region = *region
		}
	}
	output, err := operation(configure)
	if region := regionNamedBy(err); region != "" && region != b.Client.Options().Region {
		b.region.Store(&region)
		output, err = operation(configure)
	}
	if err != nil {
		return nil, newS3Error(err, permission)
	}
	return output, nil
}
