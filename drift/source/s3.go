package source

import (
	"context"
	"errors"
	"io"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"terrantula/state/network"
)

const errNoState network.Problem = network.ErrNoSuchKey +
	"; check it, and note that a workspace's state is under env:/WORKSPACE/"

type s3Bucket struct{ network.Bucket }

func openS3Bucket(access bucketAccess, name string) (bucket, error) {
	client, err := access.s3Client()
	if err != nil {
		return nil, err
	}
	return &s3Bucket{network.Bucket{Name: name, Client: client, Retry: access.retry}}, nil
}

func (b *s3Bucket) read(ctx context.Context, key string, consume func(io.Reader) error) error {
	return b.Retry.RetryCutOff(ctx, func() error {
		input := &s3.GetObjectInput{Bucket: &b.Name, Key: &key}
		object, err := network.Call(ctx, &b.Bucket, "s3:GetObject", b.Client.GetObject, input)
		if errors.Is(err, network.ErrNoSuchKey) {
			return errNoState
		} else if err != nil {
			return err
		}
		return network.ReadBody(object.Body, consume)
	})
}

func (b *s3Bucket) list(ctx context.Context, prefix string, deeper bool, visit func(key string)) error {
	input := &s3.ListObjectsV2Input{Bucket: &b.Name, Prefix: &prefix}
	if !deeper {
		input.Delimiter = aws.String("/")
	}
	for {
		var page *s3.ListObjectsV2Output
		err := b.Retry.RetryCutOff(ctx, func() (err error) {
			page, err = network.Call(ctx, &b.Bucket, "s3:ListBucket", b.Client.ListObjectsV2, input)
			return err
		})
		if err != nil {
			return err
		}
		for _, object := range page.Contents {
			visit(aws.ToString(object.Key))
		}
		if !aws.ToBool(page.IsTruncated) {
			return nil
		}
		// The SDK's paginator is not used, because it treats a listing that cannot continue as complete.
		next := aws.ToString(page.NextContinuationToken)
		if next == "" || next == aws.ToString(input.ContinuationToken) {
			return errors.New("the server lists only part of the bucket; name each state without *")
		}
		input.ContinuationToken = &next
	}
}
