// Package s3test serves a fake S3 on loopback, and lets a test inject faults.
package s3test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// Bucket is the one bucket that exists.
const Bucket = "catalogs"

// Server is gofakes3. It checks no credentials.
type Server struct {
	URL     string
	Backend *s3mem.Backend
	Uploads atomic.Int32 // PUT requests for a catalog, whatever became of them

	fault atomic.Pointer[Fault]
}

// Fault handles a request in place of S3, to which it may pass it on.
type Fault func(w http.ResponseWriter, r *http.Request, s3 http.Handler)

// Start serves an empty bucket until the test ends.
func Start(t testing.TB) *Server {
	s := &Server{Backend: s3mem.New()}
	if err := s.Backend.CreateBucket(Bucket); err != nil {
		t.Fatal(err)
	}
	s3 := gofakes3.New(s.Backend).Server()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPut && !isPlaceholder(r) {
			s.Uploads.Add(1)
		}
		if fault := s.fault.Load(); fault != nil {
			(*fault)(w, r, s3)
		} else {
			s3.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Always is a number of times that never runs out.
const Always = 1 << 30

// isPlaceholder recognises the uploads with which a store tests a server before it creates a catalog.
func isPlaceholder(r *http.Request) bool { return r.Header.Get("Content-Type") == "text/plain" }

// Intercept hands every request to fault. It replaces the fault before it.
func (s *Server) Intercept(fault Fault) { s.fault.Store(&fault) }

// Inject is Intercept for the next so many requests with a method. It lets a placeholder's uploads pass.
func (s *Server) Inject(method string, times int32, fault Fault) {
	var seen atomic.Int32
	s.Intercept(func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
		if r.Method == method && !isPlaceholder(r) && seen.Add(1) <= times {
			fault(w, r, s3)
		} else {
			s3.ServeHTTP(w, r)
		}
	})
}

// Heal removes the fault.
func (s *Server) Heal() { s.fault.Store(nil) }

// Refuse answers with an S3 error, whose message is "canary".
func Refuse(status int, code string) Fault {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, "<Error><Code>"+code+"</Code><Message>canary</Message></Error>")
	}
}

// LoseResponse lets S3 perform a request, calls meanwhile, and hangs up without responding.
func LoseResponse(meanwhile func()) Fault {
	return func(_ http.ResponseWriter, r *http.Request, s3 http.Handler) {
		s3.ServeHTTP(httptest.NewRecorder(), r)
		meanwhile()
		panic(http.ErrAbortHandler)
	}
}

// LoseRequest calls meanwhile and hangs up, without S3 having seen the request.
func LoseRequest(meanwhile func()) Fault {
	return func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
		_, _ = io.Copy(io.Discard, r.Body)
		meanwhile()
		panic(http.ErrAbortHandler)
	}
}
