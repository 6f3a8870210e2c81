package command

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"terrantula/drift/source"
	"terrantula/state/network"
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
	transport.MaxIdleConnsPerHost = network.ConcurrentReads
	return transport
}

// finder returns a Finder that reads states with the credentials that Terraform would use. It opens no file and no
// connection until a location needs one.
func (s *session) finder() *source.Finder {
	transport := newTransport()
	signIn := &http.Client{Transport: transport, Timeout: signInTimeout}
	finder := &source.Finder{
		Stdin: s.process.Stdin, LockTimeout: s.flags.lockTimeout,
		Transport: transport, URLTransport: sync.OnceValues(s.urlTransport), S3: s.s3Client, TFC: s.tfcAccount,
		GCS:   sync.OnceValues(func() (source.GCSAccount, error) { return s.gcsAccount(signIn) }),
		Azure: sync.OnceValues(func() (source.AzureAccount, error) { return s.azureAccount(signIn) }),
	}
	user := s.process.Getenv("TF_HTTP_USERNAME")
	password := s.process.Getenv("TF_HTTP_PASSWORD")
	if user != "" || password != "" {
		finder.BasicAuth = url.UserPassword(user, password)
	}
	return finder
}

// urlTransport has the TLS settings of Terraform's http backend. As there, the variables hold PEM and not paths,
// and an authority replaces those of the system.
func (s *session) urlTransport() (http.RoundTripper, error) {
	config := &tls.Config{}
	if authority := s.process.Getenv("TF_HTTP_CLIENT_CA_CERTIFICATE_PEM"); authority != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(authority)) {
			return nil, errors.New("TF_HTTP_CLIENT_CA_CERTIFICATE_PEM holds no certificate; " +
				"set it to the content of a PEM file, not its path")
		}
	}
	certificate := s.process.Getenv("TF_HTTP_CLIENT_CERTIFICATE_PEM")
	key := s.process.Getenv("TF_HTTP_CLIENT_PRIVATE_KEY_PEM")
	if certificate != "" || key != "" {
		pair, err := tls.X509KeyPair([]byte(certificate), []byte(key))
		if err != nil {
			return nil, errors.New("TF_HTTP_CLIENT_CERTIFICATE_PEM and TF_HTTP_CLIENT_PRIVATE_KEY_PEM are not " +
				"a certificate and its key; set both, each to the content of a PEM file, not its path")
		}
		config.Certificates = []tls.Certificate{pair}
	}
	transport := newTransport()
	transport.TLSClientConfig = config
	return transport, nil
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
