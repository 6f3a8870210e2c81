package source

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"time"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"terrantula/state/network"
)

// Confinement limits what a Finder may reach when other people choose its locations, as on a server.
type Confinement struct {
	// Directory is where relative paths start. Paths cannot leave it, and errors do not name it.
	Directory string
	// Allowed lists the hosts and buckets that may be read. Nil allows none.
	Allowed *network.AllowList
}

// stateFinder finds the states of one kind of location.
//
// Its implementations are the four function types below, one for each thing that a location can reach.
// They are the only code that reads Finder.Confine. The function of a kind of location never sees the
// Finder. It is given access that is already confined, so it has no check to remember.
type stateFinder interface {
	find(ctx context.Context, f *Finder, location string) ([]State, error)
}

// onStdin is for a location that reads standard input, which a confined Finder refuses.
type onStdin func(stdin io.Reader) []State

var errConfinedStdin = errors.New(
	"a server has no standard input to read; name a file or an address, or scan where the state is")

func (next onStdin) find(_ context.Context, f *Finder, _ string) ([]State, error) {
	if f.Confine != nil {
		return nil, errConfinedStdin
	}
	return next(f.Stdin), nil
}

// onDisk is for a location that reads files. A confined Finder keeps it inside one directory.
type onDisk func(access diskAccess, location string) ([]State, error)

type diskAccess struct {
	open        func() (disk, error)
	start       string                   // what messages call the directory where relative paths start
	identify    func(path string) string // gives State.Identity
	lockTimeout time.Duration
}

func (next onDisk) find(_ context.Context, f *Finder, location string) ([]State, error) {
	access := diskAccess{open: openWholeDisk, start: workingDirectory, identify: realPath, lockTimeout: f.LockTimeout}
	if f.Confine != nil {
		if !filepath.IsLocal(location) {
			return nil, errOutside
		}
		access.open = func() (disk, error) { return openConfinedDisk(f.Confine.Directory) }
		access.start = projectDirectory
		access.identify = Clean // resolving links would look outside the directory
	}
	return next(access, location)
}

// onHosts is for a location that makes HTTP requests. A confined Finder checks the host of every
// request against the allow-list, including each redirect.
type onHosts func(access hostAccess, location string) ([]State, error)

type hostAccess struct {
	transport    http.RoundTripper
	urlTransport func() (http.RoundTripper, error) // for http(s) locations
	retry        network.RetryPolicy
	basicAuth    *url.Userinfo
	tfcAccount   func() (TFCAccount, error)
}

func (next onHosts) find(_ context.Context, f *Finder, location string) ([]State, error) {
	guard := func(transport http.RoundTripper) http.RoundTripper {
		if f.Confine != nil {
			return f.Confine.Allowed.Guard(transport)
		}
		return cmp.Or(transport, http.DefaultTransport)
	}
	access := hostAccess{transport: guard(f.Transport), retry: f.Retry, basicAuth: f.BasicAuth, tfcAccount: f.TFC}
	access.urlTransport = func() (http.RoundTripper, error) {
		if f.URLTransport == nil {
			return access.transport, nil
		}
		transport, err := f.URLTransport()
		return guard(transport), err
	}
	return next(access, location)
}

// inBucket is for a location of the form SCHEME://BUCKET/KEY. The function only opens the bucket, since
// parsing and patterns are the same for every cloud. A confined Finder calls it only for a bucket
// that is on the allow-list.
type inBucket func(access bucketAccess, name string) (bucket, error)

// bucketAccess has each cloud's client. The operator chooses their endpoints, so those need not be on
// the allow-list. For that reason the clients of a confined Finder must not follow redirects.
type bucketAccess struct {
	retry        network.RetryPolicy
	s3Client     func() (*s3.Client, error)
	transport    http.RoundTripper // for a restAPI, which never follows one
	gcsAccount   func() (GCSAccount, error)
	azureAccount func() (AzureAccount, error)
}

func (open inBucket) find(ctx context.Context, f *Finder, location string) ([]State, error) {
	object, err := parseObjectLocation(location)
	if err != nil {
		return nil, err
	}
	access := bucketAccess{
		retry: f.Retry, transport: cmp.Or(f.Transport, http.DefaultTransport),
		s3Client: f.S3, gcsAccount: f.GCS, azureAccount: f.Azure,
	}
	if f.Confine != nil {
		if err := f.Confine.Allowed.Check(object.allowListName()); err != nil {
			return nil, err
		}
		access.s3Client = func() (*s3.Client, error) {
			client, err := f.S3()
			if err != nil {
				return nil, err
			}
			return withoutRedirects(client), nil
		}
	}
	opened, err := open(access, object.bucket)
	if err != nil {
		return nil, err
	}
	return findObjects(ctx, opened, object, f.Retry)
}

// withoutRedirects returns a client that stays on its endpoint. The SDK's default client follows a 307 or 308
// to any host. A bucket in another region is still found, because that uses the region's name.
func withoutRedirects(client *s3.Client) *s3.Client {
	return s3.New(client.Options(), func(options *s3.Options) {
		transport := http.DefaultTransport
		if own, ok := options.HTTPClient.(*awshttp.BuildableClient); ok {
			transport = own.GetTransport()
		}
		options.HTTPClient = network.Sender(transport.RoundTrip)
	})
}
