package forge

import (
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	requestTimeout = 30 * time.Second
	maxRedirects   = 5
)

// newClient returns the HTTP client to give to an SDK. Its transport adds the token and turns failed requests
// into our own errors. No SDK sees the token or the body of an error response, so none can leak them.
func (p provider) newClient(transport http.RoundTripper, root *url.URL, token string) *http.Client {
	if transport == nil {
		transport = http.DefaultTransport
	}
	authorized := &authTransport{next: transport, root: root, header: p.authHeader, credential: p.tokenPrefix + token}
	return &http.Client{
		Transport:     authorized,
		CheckRedirect: checkRedirect,
		Timeout:       requestTimeout,
	}
}

// authTransport adds the token to requests for one server, and refuses requests for any other. Its errors are of type
// *failure.
type authTransport struct {
	next               http.RoundTripper
	root               *url.URL
	header, credential string
}

func (t *authTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != t.root.Scheme || !strings.EqualFold(request.URL.Host, t.root.Host) {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, &failure{
			cause:  "it redirects to another server, which is not given the token",
			remedy: checkAddress,
		}
	}
	request = request.Clone(request.Context())
	request.Header.Set(t.header, t.credential)
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, connectionFailure(err)
	}
	if response.StatusCode >= http.StatusBadRequest {
		defer response.Body.Close()
		return nil, statusFailure(response)
	}
	return response, nil
}

func checkRedirect(request *http.Request, via []*http.Request) error {
	switch {
	case request.Method != via[0].Method:
		// net/http follows a 301 or 302 with a GET, whose success would look like a successful write.
		return &failure{cause: "it redirects a write, as if the repository had moved", remedy: checkAddress}
	case len(via) > maxRedirects:
		return &failure{cause: "it keeps redirecting", remedy: checkAddress}
	}
	return nil
}
