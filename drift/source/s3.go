package source

import (
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"
)

func (f *Finder) findObjects(ctx context.Context, location, bucketAndKey string) ([]State, error) {
	name, pattern, _ := strings.Cut(bucketAndKey, "/")
	if name == "" || pattern == "" || strings.ContainsAny(name, "*:@?# ") {
		return nil, errors.New("it does not name an object; write s3://BUCKET/KEY, with any * in the key and the credentials in the environment")
	}
	client, err := f.S3()
	if err != nil {
		return nil, err
	}
	b := &bucket{name: name, client: client, patience: f.Patience}
	keys := []string{pattern}
	if strings.Contains(pattern, "*") {
		if keys, err = b.glob(ctx, pattern); err != nil {
			return nil, err
		}
	}
	states := make([]State, len(keys))
	for i, key := range keys {
		states[i] = State{strings.TrimSuffix(location, pattern) + key, func(ctx context.Context, consume func(io.Reader) error) error {
			return b.read(ctx, key, consume)
		}}
	}
	return states, nil
}

type bucket struct {
	name     string
	client   *s3.Client
	patience Patience
	region   atomic.Pointer[string] // once S3 has said that it is not the client's
}

func (b *bucket) read(ctx context.Context, key string, consume func(io.Reader) error) error {
	return b.patience.startOver(ctx, func() error {
		object, err := callS3(ctx, b, "s3:GetObject", b.client.GetObject, &s3.GetObjectInput{Bucket: &b.name, Key: &key})
		if err != nil {
			return err
		}
		return deliver(object.Body, consume)
	})
}

func (b *bucket) glob(ctx context.Context, pattern string) ([]string, error) {
	prefix, rest, _ := strings.Cut(pattern, "*")
	input := &s3.ListObjectsV2Input{Bucket: &b.name, Prefix: &prefix}
	if !strings.Contains(rest, "/") { // nothing deeper can match
		input.Delimiter = aws.String("/")
	}
	var keys []string
	for more := true; more; {
		var page *s3.ListObjectsV2Output
		err := b.patience.startOver(ctx, func() (err error) {
			page, err = callS3(ctx, b, "s3:ListBucket", b.client.ListObjectsV2, input)
			return err
		})
		if err != nil {
			return nil, err
		}
		for _, object := range page.Contents {
			if key := aws.ToString(object.Key); matchKey(pattern, key) {
				keys = append(keys, key)
			}
		}
		// The SDK's paginator would take a listing that cannot go on for a whole one.
		next := aws.ToString(page.NextContinuationToken)
		if more = aws.ToBool(page.IsTruncated); more && (next == "" || next == aws.ToString(input.ContinuationToken)) {
			return nil, errors.New("the server lists only part of the bucket; name each state without *")
		}
		input.ContinuationToken = &next
	}
	if len(keys) == 0 {
		return nil, errors.New("no object matches the pattern; * stands for part of one step of a key, never for a slash")
	}
	slices.Sort(keys) // directory buckets list in no order
	return keys, nil
}

var escapeAllButStar = strings.NewReplacer(`\`, `\\`, "[", `\[`, "?", `\?`)

// matchKey matches as glob does for files. It also passes over the objects that stand
// for folders, and the lock that Terraform puts beside a state.
func matchKey(pattern, key string) bool {
	matches, _ := path.Match(escapeAllButStar.Replace(pattern), key) // once escaped, no pattern is malformed
	return matches && strings.Count("/"+key, "/.") <= strings.Count("/"+pattern, "/.") &&
		!strings.HasSuffix(key, "/") && !strings.HasSuffix(key, ".tflock")
}

// callS3 runs one operation, in the bucket's own region if S3 names another than the client's.
func callS3[In, Out any](ctx context.Context, b *bucket, permission string,
	operation func(context.Context, In, ...func(*s3.Options)) (*Out, error), input In,
) (*Out, error) {
	// Asked for here because an operation reports their absence only in prose. They are cached.
	if credentials := b.client.Options().Credentials; credentials != nil {
		if _, err := credentials.Retrieve(ctx); err != nil {
			return nil, errNoAWSCredentials
		}
	}
	output, err := operation(ctx, input, b.configure)
	if region := regionNamedBy(err); region != "" && region != b.client.Options().Region {
		b.region.Store(&region)
		output, err = operation(ctx, input, b.configure)
	}
	if err != nil {
		return nil, explainS3(err, permission)
	}
	return output, nil
}

// configure gives one operation the same timeouts and retries as any other request,
// and leaves the client as it is for its other users.
func (b *bucket) configure(options *s3.Options) {
	options.HTTPClient = b.patience.persist(options.HTTPClient.Do)
	options.Retryer = aws.NopRetryer{}
	options.Logger = logging.Nop{}
	if region := b.region.Load(); region != nil {
		options.Region = *region
	}
}
