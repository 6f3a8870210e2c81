package source

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"terrantula/config/kinds"
	"terrantula/state/network"
)

const maxRedirects = 10

const errDowngrade network.Problem = "the server points from https to an address without TLS, " +
	"which would expose the state; correct the server's external address"

// Terraform's http backend reads 204 and 404 as an empty state. Here they are errors, or a mistyped address
// would mark every entity as missing.
var httpRemedies = network.Remedies{
	http.StatusNoContent: "it holds no state there yet, so check the address or run Terraform first",
	http.StatusNotFound:  "it holds no state there, so check the address, and that the credentials may see it",
	http.StatusUnauthorized: "set TF_HTTP_USERNAME and TF_HTTP_PASSWORD to valid credentials; " +
		"they are not sent to a host that the server redirects to",
	http.StatusForbidden: "check that TF_HTTP_USERNAME may read the state, or that a signed URL has not expired",
}

func findURL(access hostAccess, location string) ([]State, error) {
	address, err := url.Parse(location)
	if err != nil || address.Hostname() == "" {
		return nil, errors.New("it is not a valid URL; write https://HOST/PATH, " +
			"and percent-encode any special characters in a password")
	}
	access.transport, err = access.urlTransport()
	if err != nil {
		return nil, err
	}
	server := origin{access: access, address: address}
	if user := cmp.Or(address.User, access.basicAuth); user != nil {
		password, _ := user.Password()
		server.authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password))
	}
	address.User = nil
	download := func(ctx context.Context, known string, consume func(io.Reader) error) (string, error) {
		conditional := server
		conditional.known = known
		//nolint:bodyclose // ReadBody closes it
		response, err := conditional.get(ctx, address, nil, httpRemedies)
		if err != nil {
			return "", err
		}
		return versionOf(response), network.ReadBody(response.Body, consume)
	}
	return []State{remoteState(kinds.PublicLocation(location), location, access.retry, download)}, nil
}

// versionOf returns a response's ETag together with the address that gave it, since a redirect may later lead
// to another state with the same ETag.
func versionOf(response *http.Response) string {
	etag := response.Header.Get("ETag")
	// Web servers make a file's ETag from its size and its time in seconds. Until that second
	// is over, the file can change again and keep its ETag.
	modified, modifiedErr := http.ParseTime(response.Header.Get("Last-Modified"))
	sent, sentErr := http.ParseTime(response.Header.Get("Date"))
	if etag == "" || modifiedErr == nil && sentErr == nil && sent.Sub(modified) <= time.Second {
		return ""
	}
	return versionPrefix(response.Request.URL) + etag
}

// versionPrefix is a hash because the address may be signed.
func versionPrefix(address *url.URL) string {
	return fmt.Sprintf("%x ", sha256.Sum256([]byte(address.String())))
}

// origin is a server together with the credentials that are sent to it, and to no other host.
type origin struct {
	access        hostAccess
	address       *url.URL
	authorization string
	known         string // a result of versionOf, or ""
}

// get returns a 200 response, ErrUnchanged or a network.Problem.
func (o origin) get(
	ctx context.Context, target *url.URL, header http.Header, advice network.Remedies,
) (*http.Response, error) {
	request := &http.Request{Method: http.MethodGet, URL: target, Header: header}
	client := http.Client{Transport: network.Sender(o.send), CheckRedirect: checkRedirect}
	response, err := client.Do(request.WithContext(ctx))
	if err != nil {
		return nil, network.ExplainNetwork(err)
	}
	if response.StatusCode == http.StatusOK {
		return response, nil
	}
	response.Body.Close()
	if response.StatusCode == http.StatusNotModified && response.Request.Header.Get("If-None-Match") != "" {
		return nil, ErrUnchanged
	}
	return nil, advice.Explain(response.StatusCode)
}

// send sets the headers again for each redirect. By default, net/http would pass credentials on to subdomains
// and other ports, and would reveal the query in a Referer header.
func (o origin) send(request *http.Request) (*http.Response, error) {
	if isDowngrade(o.address, request.URL) {
		return nil, errDowngrade
	}
	request = request.Clone(request.Context())
	request.Header.Del("Referer")
	request.Header.Set("User-Agent", "terrantula")
	if o.authorization != "" && strings.EqualFold(hostOf(request.URL), hostOf(o.address)) {
		request.Header.Set("Authorization", o.authorization)
	}
	if etag, isKnown := strings.CutPrefix(o.known, versionPrefix(request.URL)); isKnown {
		request.Header.Set("If-None-Match", etag)
	}
	response, err := o.access.retry.WithRetries(o.access.transport.RoundTrip)(request)
	if err == nil {
		response.Request = request // a transport need not set it
	}
	return response, err
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) > maxRedirects {
		return network.Problem("the server keeps redirecting; check that the address is not that of a sign-in page")
	}
	if isDowngrade(earlier[len(earlier)-1].URL, next.URL) {
		return errDowngrade
	}
	return nil
}

func isDowngrade(from, to *url.URL) bool { return from.Scheme == "https" && to.Scheme != "https" }

// hostOf leaves out a default port, so that a move from http to https stays on one host.
func hostOf(address *url.URL) string {
	if address.Scheme == "https" {
		return strings.TrimSuffix(address.Host, ":443")
	}
	return strings.TrimSuffix(address.Host, ":80")
}
