// Package remote is the HTTP client that commands use when the catalog is behind a server.
package remote

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"terrantula/command/backend"
	"terrantula/config/kinds"
	"terrantula/planner"
	"terrantula/state/network"
)

// Client implements backend.Backend by calling a server's API. backend.Local documents the methods.
type Client struct {
	URL     string // with no slash at the end, and no credentials
	Token   string
	Scope   backend.Scope
	Version string // of this program
	HTTP    *http.Client

	// serverVersion is from the last response. It is nil before the first, and "" for Terrantula 0.1.
	serverVersion atomic.Pointer[string]
}

var _ backend.Backend = (*Client)(nil)

// apiCall describes one HTTP request.
type apiCall struct {
	method, path string
	query        url.Values
	body         any
}

func (c *Client) inProject(path string, steps ...string) string {
	for _, step := range steps {
		// Dots are escaped so that a name such as ".." is not read as the parent directory.
		path += "/" + strings.ReplaceAll(url.PathEscape(step), ".", "%2E")
	}
	return "/" + c.Scope.Project.String() + path
}

func (c *Client) inEnv(path string, steps ...string) string {
	return c.inProject("/envs/"+c.Scope.Env+path, steps...)
}

// query builds parameters from keys and values, leaving out those that are empty.
func query(pairs ...string) url.Values {
	values := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			values.Add(pairs[i], pairs[i+1])
		}
	}
	return values
}

func (c *Client) send(ctx context.Context, call apiCall) (*http.Response, error) {
	var body bytes.Buffer
	if call.body != nil {
		compressor, _ := gzip.NewWriterLevel(&body, gzip.BestSpeed) // the level is valid
		err := json.MarshalWrite(compressor, call.body, jsontext.AllowInvalidUTF8(true))
		if err := cmp.Or(err, compressor.Close()); err != nil {
			return nil, err
		}
	}
	address := strings.TrimSuffix(c.URL+call.path+"?"+call.query.Encode(), "?")
	request, err := http.NewRequestWithContext(ctx, call.method, address, &body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.Token)
	request.Header.Set(backend.VersionHeader, c.Version)
	request.Header.Set("User-Agent", backend.CLIProduct+c.Version)
	if call.body != nil {
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Content-Encoding", "gzip")
	}
	response, err := c.HTTP.Do(request)
	if ctx.Err() != nil && call.method == http.MethodGet {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, c.unreachable(call, err)
	}
	return response, nil
}

func (c *Client) unreachable(call apiCall, err error) error {
	message := fmt.Sprintf("no answer from the server at %s: %s", c.URL, network.ExplainNetwork(err))
	if failure, ok := errors.AsType[*net.OpError](err); call.method != http.MethodGet && (!ok || failure.Op != "dial") {
		message += "; a change may or may not have been made, so check the catalog before you try again"
	}
	return errors.New(message)
}

// roundTrip sends one request and decodes the response. It also returns the cursor of the next page, if there is
// one.
func roundTrip[Reply any](ctx context.Context, c *Client, call apiCall) (reply Reply, cursor string, err error) {
	response, err := c.send(ctx, call)
	if err != nil {
		return reply, "", err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return reply, "", c.unreachable(call, err)
	}
	serverVersion := response.Header.Get(backend.VersionHeader)
	// A plan that could not be applied comes with an error status, but the caller still wants the plan.
	if result, isPlan := any(&reply).(*backend.Result); response.StatusCode/100 == 2 || isPlan {
		err := json.Unmarshal(content, &reply, withDefaultSubject)
		if err == nil && (!isPlan || result.FormatVersion != "") {
			c.serverVersion.Store(&serverVersion)
			return reply, nextCursor(response.Header.Get("Link")), nil
		}
	}
	var problem backend.Problem
	if json.Unmarshal(content, &problem) != nil || problem.Code == "" {
		return reply, "", fmt.Errorf("%s answered %d, but not as a Terrantula server does; "+
			"check the address, and any proxy in between", c.URL, response.StatusCode)
	}
	if serverVersion == "" && isUnknownToServer(response.StatusCode, problem) {
		return reply, "", c.serverTooOld("does not have this command or one of its options")
	}
	if response.StatusCode == http.StatusUnauthorized {
		problem.Error = "the server does not accept TERRANTULA_TOKEN: " + problem.Error
	}
	return reply, "", &kinds.Refusal{Reason: problem.Code, Message: problem.Error}
}

var nextLink = regexp.MustCompile(`<([^>]*)>; rel="next"`)

// nextCursor extracts the cursor from a Link header. The link itself is never followed, so that the token cannot
// be sent to another address.
func nextCursor(header string) string {
	if match := nextLink.FindStringSubmatch(header); match != nil {
		if link, err := url.Parse(match[1]); err == nil {
			return link.Query().Get("cursor")
		}
	}
	return ""
}

func get[Reply any](ctx context.Context, c *Client, path string, query url.Values) (Reply, error) {
	reply, _, err := roundTrip[Reply](ctx, c, apiCall{method: http.MethodGet, path: path, query: query})
	return reply, err
}

func post[Reply any](ctx context.Context, c *Client, path string, body any) (Reply, error) {
	reply, _, err := roundTrip[Reply](ctx, c, apiCall{method: http.MethodPost, path: path, body: body})
	return reply, err
}

// getAll follows a list's pages to its end, or until it has limit entries.
func getAll[Entry any](
	ctx context.Context, c *Client, path string, query url.Values, limit int,
) (all []Entry, err error) {
	for {
		query.Set("limit", strconv.Itoa(min(backend.MaxPage, cmp.Or(max(limit-len(all), 0), backend.MaxPage))))
		page, cursor, err := roundTrip[[]Entry](ctx, c, apiCall{method: http.MethodGet, path: path, query: query})
		all = append(all, page...)
		if err != nil || cursor == "" || len(all) == limit {
			return all, err
		}
		query.Set("cursor", cursor)
	}
}

func (c *Client) plan(ctx context.Context, call apiCall) (*planner.Plan, error) {
	result, _, err := roundTrip[backend.Result](ctx, c, call)
	return &result.Plan, err
}
