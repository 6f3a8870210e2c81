package backend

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

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"terrantula/config/kinds"
	"terrantula/drift"
	"terrantula/planner"
	"terrantula/state/network"
)

// Remote works on a catalog through a server.
type Remote struct {
	URL    string // with no slash at the end, and no credentials
	Token  string
	Scope  Scope
	Client *http.Client
}

// exchange is one request.
type exchange struct {
	method, path string
	query        url.Values
	body         any
}

func (r *Remote) inProject(path string, steps ...string) string {
	for _, step := range steps {
		// Escaped dots keep a name such as ".." from being read as a step upwards.
		path += "/" + strings.ReplaceAll(url.PathEscape(step), ".", "%2E")
	}
	return "/" + r.Scope.Project.String() + path
}

func (r *Remote) inEnv(path string, steps ...string) string {
	return r.inProject("/envs/"+r.Scope.Env+path, steps...)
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

func (r *Remote) send(ctx context.Context, e exchange) (*http.Response, error) {
	var body bytes.Buffer
	if e.body != nil {
		compressor, _ := gzip.NewWriterLevel(&body, gzip.BestSpeed) // the level is valid
		if err := cmp.Or(json.MarshalWrite(compressor, e.body, jsontext.AllowInvalidUTF8(true)), compressor.Close()); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, e.method, strings.TrimSuffix(r.URL+e.path+"?"+e.query.Encode(), "?"), &body)
	if err != nil {
		return nil, err
	}
	if request.Header.Set("Authorization", "Bearer "+r.Token); e.body != nil {
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Content-Encoding", "gzip")
	}
	response, err := r.Client.Do(request)
	if ctx.Err() != nil && e.method == http.MethodGet {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, r.unreachable(e, err)
	}
	return response, nil
}

func (r *Remote) unreachable(e exchange, err error) error {
	message := fmt.Sprintf("no answer from the server at %s: %s", r.URL, network.ExplainNetwork(err))
	if failure, ok := errors.AsType[*net.OpError](err); e.method != http.MethodGet && (!ok || failure.Op != "dial") {
		message += "; a change may or may not have been made, so look before you try again"
	}
	return errors.New(message)
}

// ask makes one request and reads its reply. It also returns the cursor of the next page, if there is one.
func ask[Reply any](ctx context.Context, r *Remote, e exchange) (reply Reply, cursor string, err error) {
	response, err := r.send(ctx, e)
	if err != nil {
		return reply, "", err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return reply, "", r.unreachable(e, err)
	}
	// A plan that could not be applied is still the answer.
	if result, isPlan := any(&reply).(*Result); response.StatusCode/100 == 2 || isPlan {
		if err := json.Unmarshal(content, &reply); err == nil && (!isPlan || result.FormatVersion != "") {
			return reply, nextCursor(response.Header.Get("Link")), nil
		}
	}
	var problem Problem
	if json.Unmarshal(content, &problem) != nil || problem.Code == "" {
		return reply, "", fmt.Errorf("%s answered %d, but not as a Terrantula server does; check the address, and any proxy in between", r.URL, response.StatusCode)
	}
	if response.StatusCode == http.StatusUnauthorized {
		problem.Error = "the server does not accept TERRANTULA_TOKEN: " + problem.Error
	}
	return reply, "", &kinds.Refusal{Reason: problem.Code, Message: problem.Error}
}

var nextLink = regexp.MustCompile(`<([^>]*)>; rel="next"`)

// nextCursor takes only the cursor from a link, so that the token goes to no other address.
func nextCursor(header string) string {
	if match := nextLink.FindStringSubmatch(header); match != nil {
		if link, err := url.Parse(match[1]); err == nil {
			return link.Query().Get("cursor")
		}
	}
	return ""
}

func get[Reply any](ctx context.Context, r *Remote, path string, query url.Values) (Reply, error) {
	reply, _, err := ask[Reply](ctx, r, exchange{method: http.MethodGet, path: path, query: query})
	return reply, err
}

func post[Reply any](ctx context.Context, r *Remote, path string, body any) (Reply, error) {
	reply, _, err := ask[Reply](ctx, r, exchange{method: http.MethodPost, path: path, body: body})
	return reply, err
}

// getAll follows a list's pages to its end, or until it has limit entries.
func getAll[Entry any](ctx context.Context, r *Remote, path string, query url.Values, limit int) (all []Entry, err error) {
	for {
		query.Set("limit", strconv.Itoa(min(MaxPage, cmp.Or(max(limit-len(all), 0), MaxPage))))
		page, cursor, err := ask[[]Entry](ctx, r, exchange{method: http.MethodGet, path: path, query: query})
		if all = append(all, page...); err != nil || cursor == "" || len(all) == limit {
			return all, err
		}
		query.Set("cursor", cursor)
	}
}

// MaxPage is the most entries that a server gives in one page.
const MaxPage = drift.MaxLimit

func (r *Remote) plan(ctx context.Context, e exchange) (*planner.Plan, error) {
	result, _, err := ask[Result](ctx, r, e)
	return &result.Plan, err
}
