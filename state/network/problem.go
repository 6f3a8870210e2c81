package network

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"strings"
	"syscall"
)

// Problem is an error message that is safe to show. Errors from net/http and the SDKs quote URLs, headers and
// bodies, which may contain credentials. Those errors are therefore classified and then dropped. They are
// never shown or wrapped.
type Problem string

func (p Problem) Error() string { return string(p) }

// ErrCutOff says that the body of a response was incomplete or damaged.
const ErrCutOff Problem = "the download was cut off or damaged each time it was tried; " +
	"check the connection and try again"

const (
	errNoResponse Problem = "the server did not answer in time; check the address, and any proxy or firewall on the way"
	errStalled    Problem = "the download stalled each time it was tried; check the connection and try again"
)

// Is counts a stall as a cut-off.
func (p Problem) Is(target error) bool { return p == errStalled && target == ErrCutOff }

// ExplainNetwork describes the failure of a request that got no usable response.
func ExplainNetwork(err error) Problem {
	if known, ok := errors.AsType[Problem](err); ok {
		return known
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "the host name could not be resolved; check its spelling, and this machine's DNS"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "the server's certificate is expired, for another name or from an unknown authority; " +
			"for a private authority, set SSL_CERT_FILE, or TF_HTTP_CLIENT_CA_CERTIFICATE_PEM for an https:// state"
	}
	if operation, ok := errors.AsType[*net.OpError](err); ok && operation.Op == "remote error" { // a TLS alert
		return "the server refused the TLS connection; if an https:// state needs a client certificate, " +
			"check TF_HTTP_CLIENT_CERTIFICATE_PEM and TF_HTTP_CLIENT_PRIVATE_KEY_PEM"
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok || errors.Is(err, http.ErrSchemeMismatch) {
		return "the server does not speak TLS; check the scheme and the port"
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return errNoResponse
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return Problem(fmt.Sprintf("the server cannot be reached (%s); "+
			"check the address, and that it is running", errno))
	}
	return "the connection ended without a valid response; check the address, and any proxy on the way"
}

// Remedies maps HTTP statuses to advice that is more specific than the default.
type Remedies map[int]string

// Explain describes a status and what to do about it. It uses the status's standard name, because the server's
// own reason phrase could contain anything.
func (r Remedies) Explain(status int) Problem { return r.ExplainCode(status, "") }

// errorCode matches what a service's error code looks like. Anything else may be text from a proxy, with credentials.
var errorCode = regexp.MustCompile(`^[A-Z][A-Za-z0-9.]{0,63}$`)

// ExplainCode is Explain for a service that also gives its errors a code, such as "SlowDown".
func (r Remedies) ExplainCode(status int, code string) Problem {
	remedy, known := r[status]
	switch {
	case known:
	case status == http.StatusTooManyRequests:
		remedy = "try again later"
	case status >= http.StatusInternalServerError:
		remedy = "try again when it has recovered"
	default:
		remedy = "check the location"
	}
	name := strings.TrimSpace(fmt.Sprint(status, " ", http.StatusText(status)))
	// The AWS SDK makes up a code for a response that has none.
	isMadeUp := code == "UnknownError" || code == strings.ReplaceAll(http.StatusText(status), " ", "")
	if errorCode.MatchString(code) && !isMadeUp {
		name += " (" + code + ")"
	}
	return Problem(fmt.Sprintf("the server answered %s; %s", name, remedy))
}
