package source

import (
	"errors"
	"net/http"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

const (
	errNoAWSCredentials problem = `no AWS credentials could be obtained; set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or renew the session with "aws sso login"`
	errBadAWSKey        problem = "S3 does not accept the credentials; check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN, or AWS_PROFILE"
	errWrongRegion      problem = "the bucket is in another region; set AWS_REGION to that one"
)

var s3Problems = map[string]problem{
	"NoSuchKey":                          "there is no such key in the bucket; check it, and note that a workspace's state lies under env:/WORKSPACE/",
	"NoSuchBucket":                       "there is no such bucket; check its name, and AWS_ENDPOINT_URL",
	"InvalidObjectState":                 "the object is archived; restore it first",
	"ExpiredToken":                       "the AWS session has expired; renew it",
	"RequestTimeTooSkewed":               "this machine's clock is too far from that of S3; set it",
	"InvalidAccessKeyId":                 errBadAWSKey,
	"InvalidToken":                       errBadAWSKey,
	"SignatureDoesNotMatch":              errBadAWSKey,
	"PermanentRedirect":                  errWrongRegion,
	"AuthorizationHeaderMalformed":       errWrongRegion,
	"IllegalLocationConstraintException": errWrongRegion,
}

// explainS3 words the failure of an operation that needs the given permission.
func explainS3(err error, permission string) problem {
	if _, ok := errors.AsType[*smithyhttp.RequestSendError](err); ok || errors.Is(err, errCutOff) {
		return explainNetwork(err)
	}
	answer, ok := errors.AsType[*smithyhttp.ResponseError](err)
	if !ok {
		return "no request can be made for it; check the bucket's name, AWS_REGION and AWS_ENDPOINT_URL"
	}
	status := answer.HTTPStatusCode()
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		// A refusal says nothing about what exists, whatever its body claims.
		code := api.ErrorCode()
		if known, ok := s3Problems[code]; ok && (status == http.StatusNotFound || code != "NoSuchKey" && code != "NoSuchBucket") {
			return known
		}
	}
	forbidden := "access is denied, so allow these credentials " + permission
	if permission == "s3:GetObject" {
		forbidden += " (and kms:Decrypt, if a KMS key protects it); without s3:ListBucket, S3 also denies a mistyped key"
	}
	return remedies{
		http.StatusOK:               "the answer is not that of S3, so check AWS_ENDPOINT_URL",
		http.StatusMovedPermanently: string(errWrongRegion),
		http.StatusForbidden:        forbidden,
	}.explain(status)
}

// regionNamedBy returns the region in which a failed operation was told to find the bucket, or "".
func regionNamedBy(err error) string {
	answer, ok := errors.AsType[*smithyhttp.ResponseError](err)
	if !ok || answer.HTTPStatusCode() != http.StatusMovedPermanently && answer.HTTPStatusCode() != http.StatusBadRequest {
		return ""
	}
	return answer.Response.Header.Get("X-Amz-Bucket-Region")
}
