package source

import (
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"terrantula/state/network"
)

const (
	content = `{"version": 4, "resources": []}`
	canary  = "canary" // part of every secret in these tests
)

var fastRetries = network.RetryPolicy{Attempts: 3, MinWait: time.Microsecond, MaxWait: time.Millisecond}

// serve starts a server, and counts its requests.
func serve(t *testing.T, handler http.HandlerFunc) (*httptest.Server, *atomic.Int32) {
	requests := new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	return server, requests
}

func serveTLS(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}

// inSequence answers with each handler once, and with the last from then on.
func inSequence(handlers ...http.HandlerFunc) http.HandlerFunc {
	var turn atomic.Int32
	return func(w http.ResponseWriter, r *http.Request) {
		handlers[min(int(turn.Add(1)), len(handlers))-1](w, r)
	}
}

func respond(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

var (
	whole  = respond(http.StatusOK, content)
	cutOff = respond(http.StatusOK, content[:10], "Content-Length", strconv.Itoa(len(content)))
)

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func silent(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func stalled(w http.ResponseWriter, r *http.Request) {
	cutOff(w, r)
	w.(http.Flusher).Flush()
	silent(w, r)
}

// readWith reads the one state at a location.
func readWith(t *testing.T, finder *Finder, location string, consume func(io.Reader) error) error {
	t.Helper()
	states, err := finder.Find(t.Context(), location)
	if err != nil {
		return err
	}
	if len(states) != 1 || strings.Contains(states[0].Location, canary) {
		t.Fatalf("found %v, want one state without secrets", states)
	}
	return states[0].Read(t.Context(), consume)
}

func read(t *testing.T, finder *Finder, location string) (string, error) {
	t.Helper()
	var got []byte
	err := readWith(t, finder, location, func(r io.Reader) (err error) {
		got, err = io.ReadAll(r)
		return err
	})
	return string(got), err
}

func wantContent(t *testing.T, finder *Finder, location string) {
	t.Helper()
	if got, err := read(t, finder, location); err != nil || got != content {
		t.Errorf("read %q, %v; want %q", got, err, content)
	}
}

// wantFailure also checks that no secret is in the error, or in anything that it wraps.
func wantFailure(t *testing.T, finder *Finder, location, want string) {
	t.Helper()
	_, err := read(t, finder, location)
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
	for ; err != nil; err = errors.Unwrap(err) {
		if strings.Contains(err.Error(), canary) {
			t.Errorf("a secret is in the error: %v", err)
		}
	}
}

func wantLocations(t *testing.T, finder *Finder, pattern string, want ...string) []State {
	t.Helper()
	states, err := finder.Find(t.Context(), pattern)
	var got []string
	for _, state := range states {
		got = append(got, state.Location)
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("%s matches %q, %v; want %q", pattern, got, err, want)
	}
	return states
}
