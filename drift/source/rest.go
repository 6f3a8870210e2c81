package source

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"terrantula/state/network"
)

// restAPI makes the two calls that a bucket needs, for a cloud whose SDK would add too much to the binary.
// It follows no redirect, so credentials reach only the endpoint that the operator chose.
type restAPI struct {
	access bucketAccess
	// authorize adds the credentials to a request that is otherwise complete. Its errors are shown unchanged.
	authorize func(*http.Request) error
	// errNotListing is for a 200 response that is not a listing, which must not pass for an empty one.
	errNotListing network.Problem
}

// get returns a 200 response, or a 304 to a conditional request as ErrUnchanged. explain describes any other.
func (a restAPI) get(
	ctx context.Context, target *url.URL, header http.Header, isConditional bool, explain func(*http.Response) error,
) (*http.Response, error) {
	request := (&http.Request{Method: http.MethodGet, URL: target, Header: header}).WithContext(ctx)
	request.Header.Set("User-Agent", "terrantula")
	if err := a.authorize(request); err != nil {
		return nil, err
	}
	response, err := a.access.retry.WithRetries(a.access.transport.RoundTrip)(request)
	if err != nil {
		return nil, network.ExplainNetwork(err)
	}
	if response.StatusCode == http.StatusOK {
		return response, nil
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotModified && isConditional {
		return nil, ErrUnchanged
	}
	return nil, explain(response)
}

func setBearer(request *http.Request, token func() (string, error)) error {
	text, err := token()
	if err == nil {
		request.Header.Set("Authorization", "Bearer "+text)
	}
	return err
}

// listingPage is one page of a listing. next is the token for the page after it, or "" on the last.
type listingPage struct {
	keys []string
	next string
}

// listPages visits the keys of every page, and fails unless it reaches the last.
func (a restAPI) listPages(
	ctx context.Context, address func(token string) *url.URL, explain func(*http.Response) error,
	decode func(io.Reader) (listingPage, error), visit func(key string),
) error {
	seen := map[string]bool{}
	for token := ""; !seen[token]; {
		seen[token] = true
		var page listingPage
		err := a.access.retry.RetryCutOff(ctx, func() error {
			//nolint:bodyclose // ReadBody closes it
			response, err := a.get(ctx, address(token), http.Header{}, false, explain)
			if err != nil {
				return err
			}
			return network.ReadBody(response.Body, func(body io.Reader) (err error) {
				page, err = decode(io.LimitReader(body, maxAPIResponseBytes))
				if err != nil {
					return a.errNotListing // the decoder's own error may quote the response
				}
				return nil
			})
		})
		if err != nil {
			return err
		}
		for _, key := range page.keys {
			visit(key)
		}
		if page.next == "" {
			return nil
		}
		token = page.next
	}
	return errPartialListing
}

// below returns an address under base. Each step is escaped whole, including any slash in it.
func below(base *url.URL, query url.Values, steps ...string) *url.URL {
	address := *base
	address.Path = strings.TrimRight(base.Path, "/")
	address.RawPath = strings.TrimRight(base.EscapedPath(), "/")
	for _, step := range steps {
		address.Path += "/" + step
		address.RawPath += "/" + url.PathEscape(step)
	}
	address.RawQuery = encodeQuery(query)
	return &address
}

// encodeQuery writes a space as %20, because not every server reads + as one.
func encodeQuery(query url.Values) string { return strings.ReplaceAll(query.Encode(), "+", "%20") }

// isDotStep reports whether a server or proxy might resolve a step of a path, and so leave the bucket.
func isDotStep(step string) bool { return step == "." || step == ".." }

var errDotStep = errors.New(`its key has a step of "." or ".."; write the object's name as the cloud lists it`)
