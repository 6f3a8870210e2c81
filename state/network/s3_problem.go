package network

import (
	"errors"
	"net"
	"net/http"
	"slices"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// ErrNoSuchKey says that the bucket exists, and that the object does not.
const ErrNoSuchKey Problem = "there is no such key in the bucket"

const (
	errBadAWSKey Problem = "S3 does not accept the credentials; " +
		"check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN, or AWS_PROFILE"
	errWrongRegion Problem = "the bucket is in another region; set AWS_REGION to that one"
)

var s3Problems = map[string]Problem{
	"NoSuchKey":                          ErrNoSuchKey,
	"EntityTooLarge":                     "the object is larger than S3 takes in one upload",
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

// S3Error is an operation that failed.
type S3Error struct {
	Problem Problem
	Status  int // of the response, or 0 if there was none
	// Temporary is set if the same request could succeed later.
	Temporary bool
	// InDoubt is set if S3 may have performed the operation despite the error.
	InDoubt bool
}

func (e *S3Error) Error() string { return e.Problem.Error() }
func (e *S3Error) Unwrap() error { return e.Problem }

func newS3Error(err error, permission string) *S3Error {
	failure := &S3Error{Problem: explainS3(err, permission)}
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		failure.Status = response.HTTPStatusCode()
	}
	operation, ok := errors.AsType[*net.OpError](err)
	unsent := ok && operation.Op == "dial"
	refused := failure.Status >= http.StatusMultipleChoices && failure.Status < http.StatusInternalServerError
	failure.InDoubt = !unsent && !refused
	failure.Temporary = !refused && failure.Status != http.StatusNotImplemented ||
		failure.Status == http.StatusTooManyRequests || wasCutShort(err)
	return failure
}

// wasCutShort reports whether S3 refused a request because it arrived too slowly or damaged. The status is then 400,
// although the request is worth repeating.
func wasCutShort(err error) bool {
	return slices.Contains([]string{"RequestTimeout", "IncompleteBody", "BadDigest"}, codeOf(err))
}

// codeOf returns the error code in an AWS service's response, or "".
func codeOf(err error) string {
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		return api.ErrorCode()
	}
	return ""
}

// explainS3 describes the failure of an operation that needs the given permission.
func explainS3(err error, permission string) Problem {
	if _, ok := errors.AsType[*smithyhttp.RequestSendError](err); ok || errors.Is(err, ErrCutOff) {
		return ExplainNetwork(err)
	}
	response, ok := errors.AsType[*smithyhttp.ResponseError](err)
	if !ok {
		return "no request can be made for it; check the bucket's name, AWS_REGION and AWS_ENDPOINT_URL"
	}
	status := response.HTTPStatusCode()
	code := codeOf(err)
	// Only a 404 proves that something does not exist, whatever the body of another status claims.
	claimsAbsence := code == "NoSuchKey" || code == "NoSuchBucket"
	if known, ok := s3Problems[code]; ok && (status == http.StatusNotFound || !claimsAbsence) {
		return known
	}
	if wasCutShort(err) {
		return Remedies{status: "the request did not arrive whole, so check the connection"}.ExplainCode(status, code)
	}
	forbidden := "access is denied, so allow these credentials " + permission
	switch permission {
	case "s3:GetObject":
		forbidden += " (and kms:Decrypt, if a KMS key protects it); " +
			"without s3:ListBucket, S3 also answers 403 for a key that does not exist"
	case "s3:PutObject":
		forbidden += " (and kms:GenerateDataKey, if a KMS key protects it)"
	}
	return Remedies{
		http.StatusOK:               "the response did not come from S3, so check AWS_ENDPOINT_URL",
		http.StatusMovedPermanently: string(errWrongRegion),
		http.StatusForbidden:        forbidden,
		http.StatusNotImplemented:   "it lacks a feature of S3, such as conditional uploads or checksums",
	}.ExplainCode(status, code)
}

// regionNamedBy returns the region in which a failed operation was told to find the bucket, or "".
func regionNamedBy(err error) string {
	response, ok := errors.AsType[*smithyhttp.ResponseError](err)
	if !ok {
		return ""
	}
	if status := response.HTTPStatusCode(); status != http.StatusMovedPermanently && status != http.StatusBadRequest {
		return ""
	}
	return response.Response.Header.Get("X-Amz-Bucket-Region")
}
