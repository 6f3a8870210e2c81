package forge

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"terrantula/state/network"
)

var (
	// ErrForbidden means that the token may not comment, as in a fork's pull request.
	// A 403 that is a rate limit is not ErrForbidden.
	ErrForbidden = errors.New("permission denied")
	// ErrNoToken means that the environment holds no token for the forge.
	ErrNoToken = errors.New("no token")
)

// Remedies, worded for a CI job. triggerRemedies has them worded for a trigger.
const (
	checkAddress     = "check -forge-url, -repo and -pr"
	checkVisibility  = checkAddress + ", and that the token can see the repository"
	checkNetwork     = "check -forge-url and the network"
	checkCertificate = "check -forge-url, or name its authority in SSL_CERT_FILE"
	checkWritable    = "check that the pull request is not locked and its repository not archived"
	runAgain         = "run the job again later"
)

// failure describes a request that did not succeed. It never quotes the server's response, which may contain
// the token.
type failure struct {
	cause, remedy string
	status        int           // 0 if there was no response
	transient     bool          // whether trying again may help
	wait          time.Duration // how long the server asks us to wait
	verbatim      error         // if set, a complete error that is passed on unchanged
}

func (f *failure) Error() string { return f.cause }

func (f *failure) forbidden() bool { return f.status == http.StatusForbidden && !f.transient }

var errUnreadable = &failure{
	cause:     "its response is incomplete, or did not come from its API",
	remedy:    checkAddress,
	transient: true,
}

// asFailure finds the failure in an SDK's error. If there is none and it is no timeout, the request succeeded
// but the SDK could not decode the response.
func asFailure(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return connectionFailure(err)
	}
	return errUnreadable
}

func isNotFound(err error) bool {
	return err != nil && asFailure(err).status == http.StatusNotFound
}

func connectionFailure(err error) *failure {
	if denied, ok := errors.AsType[*network.NotAllowedError](err); ok {
		return &failure{cause: denied.Error(), verbatim: denied}
	}
	f := &failure{cause: "the connection broke", remedy: checkNetwork, transient: true}
	if certificate, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return &failure{cause: certificate.Error(), remedy: checkCertificate}
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		f.cause = "it did not answer in time"
	} else if operation, ok := errors.AsType[*net.OpError](err); ok {
		f.cause = operation.Error()
	}
	return f
}

// statusFailure describes a response with a status of 400 or above. It leaves the remedy empty if the token is at
// fault, because the advice then depends on the caller.
func statusFailure(response *http.Response) *failure {
	status := response.StatusCode
	cause := strings.TrimSpace(fmt.Sprintf("it answered %d %s", status, http.StatusText(status)))
	f := &failure{status: status, cause: cause}
	wait, asked := retryAfter(response.Header)
	start, _ := io.ReadAll(io.LimitReader(response.Body, 4096))
	if !asked && bytes.Contains(start, []byte("secondary rate limit")) {
		wait, asked = time.Minute, true // what GitHub prescribes for a secondary limit that names no time
	}
	switch {
	case status == http.StatusTooManyRequests, status == http.StatusForbidden && asked:
		f.cause += ", a rate limit"
		f.transient = true
		f.wait = wait
		f.remedy = runAgain
	case status >= http.StatusInternalServerError, status == http.StatusRequestTimeout:
		f.transient = true
		f.wait = wait
		f.remedy = runAgain
	case status == http.StatusForbidden && bytes.Contains(start, []byte("Actions is not permitted to create")):
		f.cause += ", because GitHub Actions may not create pull requests there"
		f.remedy = `turn on "Allow GitHub Actions to create and approve pull requests" under Settings > Actions > ` +
			"General of the repository and its organization, or set auth.token to a token of a user or an app"
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
	case status == http.StatusNotFound:
		f.remedy = checkVisibility
	case status == http.StatusRequestEntityTooLarge:
		f.remedy = "let the server and its proxy accept larger requests"
	default:
		f.remedy = checkWritable
	}
	return f
}

// retryAfter reads how long a server asks us to wait.
func retryAfter(header http.Header) (wait time.Duration, asked bool) {
	// Use the server's clock, since the CI runner's may be wrong.
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	if seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(date.Sub(now), 0), true
	}
	// GitHub sends the reset time with every response. It matters only when no requests remain.
	if header.Get("X-Ratelimit-Remaining") == "0" {
		reset, _ := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64)
		return max(time.Unix(reset, 0).Sub(now), 0), true
	}
	return 0, false
}
