package source

import (
	"context"
	"errors"
	"io"
	"net/http"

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

func (b *s3Bucket) download(ctx context.Context, key, known string, consume func(io.Reader) error) (string, error) {
	input := &s3.GetObjectInput{Bucket: &b.Name, Key: &key}
	if known != "" {
		input.IfNoneMatch = &known
	}
	object, err := network.Call(ctx, &b.Bucket, "s3:GetObject", b.Client.GetObject, input)
	failure, isFailure := errors.AsType[*network.S3Error](err)
	switch {
	case isFailure && failure.Status == http.StatusNotModified && known != "":
		return known, ErrUnchanged
	case errors.Is(err, network.ErrNoSuchKey):
		return "", errNoState
	case err != nil:
		return "", err
	}
	return aws.ToString(object.ETag), network.ReadBody(object.Body, consume)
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
			return errPartialListing
		}
		input.ContinuationToken = &next
	}
}
