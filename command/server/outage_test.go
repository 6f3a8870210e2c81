package server

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"terrantula/state"
)

// failingStore fails every transaction.
type failingStore struct {
	state.Store
	err error
}

func (s failingStore) View(context.Context, state.ProjectKey, func(state.Reader) error) error {
	return s.err
}

func TestAStoreThatIsDownGives503(t *testing.T) {
	f := newFixture(t)
	cause := errors.New("canary")
	for _, test := range []struct {
		err        error
		status     int
		retryAfter string
	}{
		{state.Unavailable(cause), http.StatusServiceUnavailable, "5"},
		{fmt.Errorf("%w: %w", state.ErrOutcomeUnknown, cause), http.StatusServiceUnavailable, ""},
		{cause, http.StatusInternalServerError, ""},
	} {
		f.Catalog.Store = failingStore{f.Catalog.Store, test.err}
		reply := f.serve(f.request("admin", http.MethodGet, staging+"/entities", nil))
		if reply.Code != test.status || reply.Header().Get("Retry-After") != test.retryAfter ||
			strings.Contains(reply.Body.String(), "canary") {
			t.Errorf("%v: got %d %v %s", test.err, reply.Code, reply.Header(), reply.Body)
		}
	}
	f.wantMetrics("none", "/metrics", "terrantula_catalog_up 0", `terrantula_drift_scans_total{result="ok"} 2`,
		"!terrantula_drift_events_open")
}

func TestAnUnfinishedBodyHoldsUpNeitherRefusalNorShutdown(t *testing.T) {
	f := newFixture(t)
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- serveUntil(ctx, listener, f, f.Logger, time.Minute) }()
	send := func(path, rest string) *http.Response {
		connection := must(net.Dial("tcp", listener.Addr().String()))
		t.Cleanup(func() { connection.Close() })
		_ = connection.SetDeadline(time.Now().Add(time.Minute))
		must(io.WriteString(connection, "POST "+path+" HTTP/1.1\r\nHost: localhost\r\n"+rest))
		return must(http.ReadResponse(bufio.NewReader(connection), nil))
	}
	const unfinished = "Content-Length: 100\r\n\r\n{"
	for _, test := range []struct {
		path, rest string
		status     int
	}{
		{project + "/apply", unfinished, http.StatusUnauthorized},
		{project + "/apply", "Transfer-Encoding: chunked\r\n\r\n1\r\n{\r\n", http.StatusUnauthorized},
		{project + "/apply", "Authorization: Bearer " + f.tokens["viewer"] + "\r\n" + unfinished, http.StatusForbidden},
		{"/nowhere", unfinished, http.StatusNotFound},
		{project + "/apply", "Authorization: Bearer " + f.tokens["admin"] + "\r\nContent-Length: 12\r\n\r\n" +
			`{"items":[]}`, http.StatusOK},
	} {
		response := send(test.path, test.rest)
		response.Body.Close()
		if response.StatusCode != test.status || response.Close != (test.status != http.StatusOK) {
			t.Errorf("got %s, closing: %v; want %d", response.Status, response.Close, test.status)
		}
	}
	stop()
	if err := <-stopped; err != nil {
		t.Error(err)
	}
}
