package command

import (
	"net"
	"net/http"
	"net/url"
	"time"

	"terrantula/drift/source"
)

const (
	connectTimeout = 10 * time.Second
	// awsHeaderTimeout is for the requests that a Finder does not see, such as those for credentials.
	awsHeaderTimeout = 30 * time.Second

	defaultAWSRegion = "us-east-1" // S3 there reports the right region for a bucket that is elsewhere
	defaultTFCHost   = "app.terraform.io"
)

func newTransport() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DialContext = (&net.Dialer{Timeout: connectTimeout}).DialContext
	return transport
}

// finder returns a Finder that reads states with the credentials that Terraform would use. It opens no file and no
// connection until a location needs one.
func (s *session) finder() *source.Finder {
	finder := &source.Finder{
		Stdin: s.process.Stdin, LockTimeout: s.flags.lockTimeout,
		Transport: newTransport(), S3: s.s3Client, TFC: s.tfcAccount,
	}
	user := s.process.Getenv("TF_HTTP_USERNAME")
	password := s.process.Getenv("TF_HTTP_PASSWORD")
	if user != "" || password != "" {
		finder.BasicAuth = url.UserPassword(user, password)
	}
	return finder
}

// parseServerURL returns nil for anything but an http(s) URL without credentials or query.
func parseServerURL(text string) *url.URL {
	address, err := url.Parse(text)
	if err != nil || address.Scheme != "https" && address.Scheme != "http" || address.Hostname() == "" ||
		address.User != nil || address.RawQuery != "" {
		return nil
	}
	return address
}
