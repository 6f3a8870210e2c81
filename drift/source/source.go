// Package source finds and opens Terraform states by their location.
package source

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"terrantula/config/words"
	"terrantula/state/network"
)

// Stdin is the location of standard input.
const Stdin = "-"

// Finder turns locations into states. It is safe for concurrent use.
type Finder struct {
	Stdin       io.Reader
	LockTimeout time.Duration // how long to wait for Terraform to finish with a local state

	// Transport carries every request for an http(s) or tfc location, each redirect
	// included. Nil means http.DefaultTransport.
	Transport http.RoundTripper
	// BasicAuth is for http(s) locations that hold no credentials of their own.
	BasicAuth *url.Userinfo
	// S3 and TFC are called only for locations of their kind, which cannot be read
	// without them. Their errors are shown as they are.
	S3  func() (*s3.Client, error)
	TFC func() (TFCAccount, error)

	Retry network.RetryPolicy
	// Confine, if set, bounds what a location can reach.
	Confine *Confinement
}

// State is one Terraform state that can be read.
type State struct {
	// Location is as written, or the match of a pattern, less any credentials or query.
	Location string
	// Read passes the state's bytes to consume, and returns nil only if they were the
	// whole of one version. It may start over and call consume again. Its errors hold
	// no credentials, and do not repeat the location.
	Read func(ctx context.Context, consume func(io.Reader) error) error
}

// Find returns the states at a location, in order. A pattern that matches nothing is an error.
func (f *Finder) Find(ctx context.Context, location string) ([]State, error) {
	scheme, rest, isURL := strings.Cut(location, "://")
	switch scheme := strings.ToLower(scheme); {
	case location == Stdin && f.Confine != nil:
		return nil, errConfinedStdin
	case location == Stdin:
		return []State{{Stdin, func(_ context.Context, consume func(io.Reader) error) error { return consume(f.Stdin) }}}, nil
	case !isURL:
		return f.findFiles(location)
	case scheme == "https", scheme == "http":
		return f.findURL(location)
	case scheme == "s3" && f.S3 != nil:
		return f.findObjects(ctx, location, rest)
	case scheme == "tfc" && f.TFC != nil:
		return f.findWorkspace(location, rest)
	}
	return nil, fmt.Errorf(`%s is not a kind of location that can be read; pipe the state in with "tofu state pull | terrantula drift scan -state -"`,
		words.Quote(scheme+"://"))
}
