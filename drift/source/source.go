// Package source finds and opens Terraform states by their location.
package source

import (
	"context"
	"errors"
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

	// Transport carries every request but those to S3, each redirect included. Nil means http.DefaultTransport.
	Transport http.RoundTripper
	// URLTransport, if set, replaces Transport for http(s) locations, which may have TLS settings of their own.
	URLTransport func() (http.RoundTripper, error)
	// BasicAuth is for http(s) locations that hold no credentials of their own.
	BasicAuth *url.Userinfo
	// These are called only when a location of their kind is used. If one is nil, such locations cannot
	// be read. Their errors are shown unchanged.
	S3    func() (*s3.Client, error)
	GCS   func() (GCSAccount, error)
	Azure func() (AzureAccount, error)
	TFC   func() (TFCAccount, error)

	Retry network.RetryPolicy
	// Confine, if set, limits what a location can reach.
	Confine *Confinement
}

// State is one Terraform state that can be read.
type State struct {
	// Location is the location as written, or one match of a pattern, without credentials or a query.
	Location string
	// Identity is the same for two locations that are known to be one state. It is not for showing.
	Identity string
	// Read passes the state's bytes to consume, and returns nil only if they were one complete version of the
	// state. It may start over and call consume again. Its errors contain neither credentials nor the
	// location.
	Read func(ctx context.Context, consume func(io.Reader) error) error
	// ReadIfChanged is Read for a caller that keeps what it has read.
	ReadIfChanged ConditionalRead
	// IsRemote says that the state comes over a network. Such a state can always be read again.
	IsRemote bool
}

// ConditionalRead reads a state and returns its version, or "" if it has none that can be relied on. known is ""
// or the version from an earlier read. If that is still the state's version, the error is ErrUnchanged.
// A version holds no credentials.
type ConditionalRead func(ctx context.Context, known string, consume func(io.Reader) error) (string, error)

// ErrUnchanged says that a state was not read, because it still has the version that the caller knows.
var ErrUnchanged = errors.New("the state has not changed")

// remoteState returns a state whose download starts over if it is cut off.
func remoteState(location, identity string, retry network.RetryPolicy, download ConditionalRead) State {
	found := State{Location: location, Identity: identity, IsRemote: true}
	found.ReadIfChanged = func(ctx context.Context, known string, consume func(io.Reader) error) (string, error) {
		var version string
		err := retry.RetryCutOff(ctx, func() (err error) {
			version, err = download(ctx, known, consume)
			return err
		})
		return version, err
	}
	found.Read = func(ctx context.Context, consume func(io.Reader) error) error {
		_, err := found.ReadIfChanged(ctx, "", consume)
		return err
	}
	return found
}

// locationType is one kind of location, such as s3://.
type locationType struct {
	// finder is the function that finds the states, converted to the type that says what it reaches.
	finder stateFinder
	// configured reports whether the Finder has what this kind needs. Nil means that it always has.
	configured    func(*Finder) bool
	takesPatterns bool
}

// locationTypes has a row for each kind of location, under the prefix that typeOf returns.
var locationTypes = map[string]locationType{
	"":         {finder: onDisk(findFiles), takesPatterns: true},
	Stdin:      {finder: onStdin(findStdin)},
	"http://":  {finder: onHosts(findURL)},
	"https://": {finder: onHosts(findURL)},
	"tfc://":   {finder: onHosts(findWorkspace), configured: func(f *Finder) bool { return f.TFC != nil }},
	"s3://": {
		finder: inBucket(openS3Bucket), takesPatterns: true,
		configured: func(f *Finder) bool { return f.S3 != nil },
	},
	"gs://": {
		finder: inBucket(openGCSBucket), takesPatterns: true,
		configured: func(f *Finder) bool { return f.GCS != nil },
	},
	"azurerm://": {
		finder: inBucket(openAzureAccount), takesPatterns: true,
		configured: func(f *Finder) bool { return f.Azure != nil },
	},
}

// typeOf returns "SCHEME://" in lower case for a URL, Stdin for standard input, and "" for a path.
func typeOf(location string) string {
	if scheme, _, isURL := strings.Cut(location, "://"); isURL {
		return strings.ToLower(scheme) + "://"
	}
	if location == Stdin {
		return Stdin
	}
	return ""
}

// Find returns the states at a location, in order. A pattern that matches nothing gives ErrNoMatch.
func (f *Finder) Find(ctx context.Context, location string) ([]State, error) {
	prefix := typeOf(location)
	row, known := locationTypes[prefix]
	if !known || row.configured != nil && !row.configured(f) {
		return nil, fmt.Errorf(`%s is not a kind of location that can be read; `+
			`pipe the state in with "tofu state pull | terrantula drift scan -state -"`, words.Quote(prefix))
	}
	return row.finder.find(ctx, f, location)
}

func findStdin(stdin io.Reader) []State {
	read := func(_ context.Context, consume func(io.Reader) error) error { return consume(stdin) }
	always := func(_ context.Context, _ string, consume func(io.Reader) error) (string, error) {
		return "", consume(stdin)
	}
	return []State{{Location: Stdin, Identity: Stdin, Read: read, ReadIfChanged: always}}
}
