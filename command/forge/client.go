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

// newClient returns the HTTP client that an SDK is given. The token, and the meaning of a failed
// request, stay in here: no SDK sees the token or the body of a refusal, so none can leak them.
func (d dialect) newClient(transport http.RoundTripper, root *url.URL, token string) *http.Client {
	if transport == nil {
		transport = http.DefaultTransport
	}
	return &http.Client{
		Transport:     &gate{next: transport, root: root, header: d.authHeader, credential: d.tokenPrefix + token},
		CheckRedirect: checkRedirect,
		Timeout:       requestTimeout,
	}
}

// gate authorises requests to one server, refuses all others, and turns what fails into a *failure.
type gate struct {
	next               http.RoundTripper
	root               *url.URL
	header, credential string
}

func (g *gate) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != g.root.Scheme || !strings.EqualFold(request.URL.Host, g.root.Host) {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, &failure{cause: "it redirects to another server, which is not given the token", remedy: checkAddress}
	}
	request = request.Clone(request.Context())
	request.Header.Set(g.header, g.credential)
	response, err := g.next.RoundTrip(request)
	if err != nil {
		return nil, connectionFailure(err)
	}
	if response.StatusCode >= http.StatusBadRequest {
		defer response.Body.Close()
		return nil, refusal(response)
	}
	return response, nil
}

func checkRedirect(request *http.Request, via []*http.Request) error {
	switch {
	case request.Method != via[0].Method:
		// net/http follows a 301 or 302 with a GET, whose success would pass for that of the write.
		return &failure{cause: "it redirects a write, as if the repository had moved", remedy: checkAddress}
	case len(via) > maxRedirects:
		return &failure{cause: "it redirects without end", remedy: checkAddress}
	}
	return nil
}
