package network

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"syscall"
)

// Problem is an error in our own words. Those of net/http and the SDKs quote URLs,
// headers and bodies, so they are classified and dropped: never shown, and never wrapped.
type Problem string

func (p Problem) Error() string { return string(p) }

// ErrCutOff says that the body of an answer did not arrive whole.
const ErrCutOff Problem = "the download was cut off or damaged each time it was tried; check the connection and try again"

const (
	errSilent  Problem = "the server did not answer in time; check the address, and any proxy or firewall on the way"
	errStalled Problem = "the download stalled each time it was tried; check the connection and try again"
)

// Is counts a stall as a cut-off.
func (p Problem) Is(target error) bool { return p == errStalled && target == ErrCutOff }

// ExplainNetwork words the failure of a request that got no usable answer.
func ExplainNetwork(err error) Problem {
	if known, ok := errors.AsType[Problem](err); ok {
		return known
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "the host name could not be resolved; check its spelling, and this machine's DNS"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "the server's certificate is expired, for another name or from an unknown authority; for a private authority, set SSL_CERT_FILE"
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok || errors.Is(err, http.ErrSchemeMismatch) {
		return "the server does not speak TLS; check the scheme and the port"
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return errSilent
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return Problem(fmt.Sprintf("the server cannot be reached (%s); check the address, and that it is running", errno))
	}
	return "the connection ended without a valid answer; check the address, and any proxy on the way"
}

// Remedies say what to do about an HTTP status, where more can be said than in general.
type Remedies map[int]string

// Explain uses the standard name of the status, since the server's own is free text.
func (r Remedies) Explain(status int) Problem {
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
	return Problem(fmt.Sprintf("the server answered %s; %s", name, remedy))
}
