package network

import (
	"context"
	"io"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"
)

// Bucket is an S3 bucket. It is safe for concurrent use, and leaves Client as it is for its other users.
type Bucket struct {
	Name   string
	Client *s3.Client
	Retry  RetryPolicy

	region atomic.Pointer[string] // once S3 has said that it is not the client's
}

// Call runs an operation that is safe to repeat, in the bucket's own region if S3 names another
// than the client's. If S3 was asked, a failure is an *S3Error; permission is for its wording.
func Call[In, Out any](ctx context.Context, b *Bucket, permission string,
	operation func(context.Context, In, ...func(*s3.Options)) (*Out, error), input In,
) (*Out, error) {
	return call(ctx, b, permission, b.Retry.WithRetries, func(configure func(*s3.Options)) (*Out, error) {
		return operation(ctx, input, configure)
	})
}

// Put uploads body as Call would, but tries only once: whether an upload
// whose answer was lost may be repeated is for the caller to find out.
func (b *Bucket) Put(ctx context.Context, input s3.PutObjectInput, body *io.SectionReader) (*s3.PutObjectOutput, error) {
	once := func(send Sender) Sender { return watch(send, b.Retry.WithDefaults().IdleTimeout) }
	return call(ctx, b, "s3:PutObject", once, func(configure func(*s3.Options)) (*s3.PutObjectOutput, error) {
		input.Body = io.NewSectionReader(body.Outer()) // from its start in each region
		return b.Client.PutObject(ctx, &input, configure)
	})
}

func call[Out any](ctx context.Context, b *Bucket, permission string,
	wrap func(Sender) Sender, operation func(configure func(*s3.Options)) (*Out, error),
) (*Out, error) {
	// Asked for here because an operation reports their absence only in prose. They are cached.
	if credentials := b.Client.Options().Credentials; credentials != nil {
		if _, err := credentials.Retrieve(ctx); err != nil {
			return nil, errNoAWSCredentials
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
