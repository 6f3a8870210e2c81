package source

import (
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"terrantula/state/network"
)

func (f *Finder) findObjects(ctx context.Context, location, bucketAndKey string) ([]State, error) {
	name, pattern, _ := strings.Cut(bucketAndKey, "/")
	if name == "" || pattern == "" || strings.ContainsAny(name, "*:@?# ") {
		return nil, errors.New("it does not name an object; write s3://BUCKET/KEY, with any * in the key and the credentials in the environment")
	}
	client, err := f.clientFor(name)
	if err != nil {
		return nil, err
	}
	b := &bucket{network.Bucket{Name: name, Client: client, Retry: f.Retry}}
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

func (f *Finder) clientFor(bucket string) (*s3.Client, error) {
	if f.Confine == nil {
		return f.S3()
	}
	if err := f.Confine.Allowed.Check(bucket); err != nil {
		return nil, err
	}
	client, err := f.S3()
	if err != nil {
		return nil, err
	}
	return withoutRedirects(client), nil
}

const errNoState network.Problem = network.ErrNoSuchKey + "; check it, and note that a workspace's state lies under env:/WORKSPACE/"

type bucket struct{ network.Bucket }

func (b *bucket) read(ctx context.Context, key string, consume func(io.Reader) error) error {
	return b.Retry.RetryCutOff(ctx, func() error {
		object, err := network.Call(ctx, &b.Bucket, "s3:GetObject", b.Client.GetObject, &s3.GetObjectInput{Bucket: &b.Name, Key: &key})
		if errors.Is(err, network.ErrNoSuchKey) {
			return errNoState
		} else if err != nil {
			return err
		}
		return network.ReadBody(object.Body, consume)
	})
}

func (b *bucket) glob(ctx context.Context, pattern string) ([]string, error) {
	prefix, rest, _ := strings.Cut(pattern, "*")
	input := &s3.ListObjectsV2Input{Bucket: &b.Name, Prefix: &prefix}
	if !strings.Contains(rest, "/") { // nothing deeper can match
		input.Delimiter = aws.String("/")
	}
	var keys []string
	for more := true; more; {
		var page *s3.ListObjectsV2Output
		err := b.Retry.RetryCutOff(ctx, func() (err error) {
			page, err = network.Call(ctx, &b.Bucket, "s3:ListBucket", b.Client.ListObjectsV2, input)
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
