package source

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"terrantula/state/network"
)

// served is a location of any kind whose state comes from a given handler.
type served struct {
	finder   *Finder
	location string
	requests *atomic.Int32
}

func forEachKind(t *testing.T, handler func() http.HandlerFunc, test func(*testing.T, served)) {
	t.Run("http", func(t *testing.T) {
		server, requests := serve(t, handler())
		test(t, served{&Finder{Retry: fastRetries}, withUser(server.URL, "me:"+canary) + "/state?signature=" + canary, requests})
	})
	t.Run("s3", func(t *testing.T) {
		server, requests := serve(t, handler())
		test(t, served{s3Finder(server.URL), "s3://states/prod", requests})
	})
	for _, root := range cloudRoots {
		t.Run(typeOf(root), func(t *testing.T) {
			server, requests := serve(t, handler())
			test(t, served{cloudFinder(server.URL), root + "prod", requests})
		})
	}
	t.Run("tfc", func(t *testing.T) {
		archive, requests := serve(t, handler())
		api, _ := serve(t, tfcAPI(archive.URL+"/v1/object/"+canary))
		test(t, served{tfcFinder(t, api), "tfc://acme/prod", requests})
	})
}

func TestRetries(t *testing.T) {
	for name, test := range map[string]struct {
		fault   http.HandlerFunc
		failure string
	}{
		"5xx":        {respond(502, canary), "502 Bad Gateway"},
		"429":        {respond(429, canary, "Retry-After", "86400"), "429 Too Many Requests"},
		"hung up on": {hangUp, "without a valid response"},
		"cut off":    {cutOff, "cut off"},
	} {
		t.Run(name+" twice", func(t *testing.T) {
			forEachKind(t, func() http.HandlerFunc { return inSequence(test.fault, test.fault, whole) }, func(t *testing.T, r served) {
				wantContent(t, r.finder, r.location)
			})
		})
		t.Run(name+" always", func(t *testing.T) {
			forEachKind(t, func() http.HandlerFunc { return test.fault }, func(t *testing.T, r served) {
				wantFailure(t, r.finder, r.location, test.failure)
				if got := int(r.requests.Load()); got != fastRetries.Attempts {
					t.Errorf("made %d requests, want %d", got, fastRetries.Attempts)
				}
			})
		})
	}
}

func TestRejectedStateIsNotRetried(t *testing.T) {
	forEachKind(t, func() http.HandlerFunc { return whole }, func(t *testing.T, r served) {
		err := readWith(t, r.finder, r.location, func(io.Reader) error { return io.ErrUnexpectedEOF })
		if !errors.Is(err, io.ErrUnexpectedEOF) || r.requests.Load() != 1 {
			t.Errorf("got %v after %d requests, want the consumer's error after one", err, r.requests.Load())
		}
	})
}

func TestCutOffIsSeenPastWhatTheConsumerReads(t *testing.T) {
	forEachKind(t, func() http.HandlerFunc { return cutOff }, func(t *testing.T, r served) {
		if err := readWith(t, r.finder, r.location, func(io.Reader) error { return nil }); !errors.Is(err, network.ErrCutOff) {
			t.Errorf("got %v, want a cut-off", err)
		}
	})
}

func TestCancellation(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{"header": silent, "body": stalled, "wait": respond(503, "")} {
		t.Run(name, func(t *testing.T) {
			reached := make(chan struct{})
			signal := func(w http.ResponseWriter, r *http.Request) {
				reached <- struct{}{}
				handler(w, r)
			}
			forEachKind(t, func() http.HandlerFunc { return signal }, func(t *testing.T, r served) {
				r.finder.Retry = network.RetryPolicy{IdleTimeout: time.Hour, MinWait: time.Hour, MaxWait: time.Hour}
				ctx, cancel := context.WithCancel(t.Context())
				go func() { <-reached; cancel() }()
				states, err := r.finder.Find(ctx, r.location)
				if err == nil {
					err = states[0].Read(ctx, func(io.Reader) error { return nil })
				}
				if !errors.Is(err, context.Canceled) || strings.Contains(err.Error(), canary) {
					t.Errorf("got %v, want a bare cancellation", err)
				}
			})
		})
	}
}

// slowLink takes its time over the header and over each byte.
type slowLink struct {
	header, perByte time.Duration
	ctx             context.Context
	rest            io.Reader
}

func (l slowLink) RoundTrip(request *http.Request) (*http.Response, error) {
	l.ctx, l.rest = request.Context(), strings.NewReader(content)
	if err := l.wait(l.header); err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(l)}, nil
}

func (l slowLink) Read(buffer []byte) (int, error) {
	if err := l.wait(l.perByte); err != nil {
		return 0, err
	}
	return l.rest.Read(buffer[:1])
}

func (l slowLink) wait(delay time.Duration) error {
	select {
	case <-l.ctx.Done():
		return l.ctx.Err()
	case <-time.After(delay):
		return nil
	}
}

func TestOnlyAnIdleDownloadTimesOut(t *testing.T) {
	const location = "https://127.0.0.1/state" // the link answers; nothing is dialed
	synctest.Test(t, func(t *testing.T) {
		wantContent(t, &Finder{Transport: slowLink{header: 29 * time.Second, perByte: 29 * time.Second}}, location)
		wantFailure(t, &Finder{Transport: slowLink{header: 31 * time.Second}}, location, "did not answer in time")
		wantFailure(t, &Finder{Transport: slowLink{perByte: 31 * time.Second}}, location, "stalled")

		err := readWith(t, &Finder{Transport: slowLink{perByte: time.Second}}, location, func(r io.Reader) error {
			_, err := r.Read(make([]byte, 1))
			time.Sleep(time.Hour)
			return err
		})
		if err != nil {
			t.Errorf("a slow consumer got %v", err)
		}
	})
}
