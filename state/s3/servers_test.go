package s3

import (
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"terrantula/state"
	"terrantula/state/s3/s3test"
)

func TestServerThatIgnoresAConditionGetsNoCatalog(t *testing.T) {
	for _, header := range []string{"If-None-Match", "If-Match"} {
		t.Run(header, func(t *testing.T) {
			server := s3test.Start(t)
			original, store := open(t, server, location+".old"), open(t, server, location)
			mustCount(t, original, 2)
			server.Intercept(func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
				r.Header.Del(header)
				s3.ServeHTTP(w, r)
			})
			for range 2 { // the second time, the placeholder is there
				wantFailure(t, store, count(t.Context(), store), "ignores "+header+" ")
			}
			wantFailure(t, store, store.CopyFrom(t.Context(), original), "ignores "+header+" ")
			wantCount(t, open(t, server, location), 0)

			server.Heal()
			if err := store.CopyFrom(t.Context(), original); err != nil {
				t.Errorf("the placeholder is in the way: %v", err)
			}
			wantCount(t, open(t, server, location), 2)
		})
	}
}

func TestCreationSurvivesTheLossOfAnyResponse(t *testing.T) {
	const uploads = 4 // three of the placeholder, and the catalog
	for lost := range int32(uploads) {
		server := s3test.Start(t)
		var seen atomic.Int32
		server.Intercept(func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
			if r.Method == http.MethodPut && seen.Add(1) == lost+1 {
				s3test.LoseResponse(func() {})(w, r, s3)
			}
			s3.ServeHTTP(w, r)
		})
		store := open(t, server, location)
		mustCount(t, store, 1)
		wantCount(t, store, 1)
	}
}

func TestServerThatWantsETagsWithoutQuotes(t *testing.T) {
	server := s3test.Start(t)
	server.Intercept(func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
		if strings.Contains(r.Header.Get("If-Match"), `"`) {
			s3test.Refuse(http.StatusPreconditionFailed, "PreconditionFailed")(w, r, s3)
		} else {
			s3.ServeHTTP(w, r)
		}
	})
	ours, theirs := open(t, server, location), open(t, server, location)
	mustCount(t, ours, 3)
	if got := server.Uploads.Load(); got != 4 {
		t.Errorf("%d uploads for 3 writes, want only one with quotes", got)
	}
	runs := 0
	err := ours.Update(t.Context(), state.DefaultProject, func(tx state.Tx) error {
		runs++
		if runs == 1 {
			mustCount(t, theirs, 1)
		}
		return tx.Write(&state.Batch{Project: &state.Project{Org: "default", Name: "default", Revision: 9}})
	})
	if err != nil || runs != 2 {
		t.Errorf("a real race gave %v after %d runs, want 2 runs", err, runs)
	}
}

func TestSlowReadIsRepeated(t *testing.T) {
	server := s3test.Start(t)
	mustCount(t, open(t, server, location), 1)
	server.Inject(http.MethodGet, 2, s3test.Refuse(http.StatusBadRequest, "RequestTimeout"))
	wantCount(t, open(t, server, location), 1)
}

func TestOnlyWhatMayPassIsUnavailable(t *testing.T) {
	for _, test := range []struct {
		method string
		fault  s3test.Fault
		want   bool
	}{
		{http.MethodGet, s3test.Refuse(503, "SlowDown"), true},
		{http.MethodGet, s3test.LoseRequest(func() {}), true},
		{http.MethodGet, s3test.Refuse(403, "AccessDenied"), false},
		{http.MethodPut, s3test.Refuse(429, ""), true},
		{http.MethodPut, s3test.Refuse(409, ""), true},
		{http.MethodPut, s3test.LoseRequest(func() {}), false}, // it may yet be saved
	} {
		server := s3test.Start(t)
		server.Inject(test.method, s3test.Always, test.fault)
		err := count(t.Context(), open(t, server, location))
		if err == nil || errors.Is(err, state.ErrUnavailable) != test.want {
			t.Errorf("%s: %v; want unavailable: %v", test.method, err, test.want)
		}
	}
}
