// Package server serves a catalog over HTTP, and watches it for drift.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"terrantula/command/backend"
	"terrantula/command/reconcile"
	"terrantula/drift/mapping"
	"terrantula/drift/source"
	"terrantula/state"
)

const (
	headerTimeout  = 10 * time.Second
	readTimeout    = 5 * time.Minute
	requestTimeout = 10 * time.Minute
	queryTimeLimit = 10 * time.Second
	idleTimeout    = 2 * time.Minute
	// stopTimeout is how long requests get to finish once the server is told to stop.
	stopTimeout = 2 * time.Minute
)

// Config holds a Server's settings and dependencies.
type Config struct {
	// Catalog has the store, the clock and the ids. Each request gets a copy with its own scope and actor.
	Catalog backend.Local
	// Finder returns a Finder that is confined to the directory and hosts that a project may read.
	Finder func(state.ProjectKey) *source.Finder
	// ExtraState, if set, is a state file for the default project, read through ExtraFinder.
	ExtraState  string
	ExtraFinder *source.Finder
	// IsOwnName reports whether browsers may reach the dashboard by a name other than localhost. It may be nil.
	IsOwnName func(name string) bool
	Version   string
	Logger    hclog.Logger
}

// Server is an http.Handler. Serve also runs its background work: drift scans and unfinished runs.
type Server struct {
	Config
	mux          *http.ServeMux
	dashboard    http.Handler
	metrics      *metrics
	scanLocks    *reconcile.Locks
	mappedStates *mapping.Cache
	sending      sync.WaitGroup // the notifications of scheduled scans
}

const maxCachedBytes = 128 << 20

// New returns a server that has not started.
func New(config Config) *Server {
	s := &Server{Config: config, mux: http.NewServeMux(), metrics: newMetrics()}
	if s.Catalog.QueryLimits == nil {
		s.Catalog.QueryLimits = backend.NewQueryLimits(queryTimeLimit, max(2, runtime.NumCPU()/2))
	}
	s.scanLocks = &reconcile.Locks{Store: config.Catalog.Store, Logger: config.Logger}
	s.mappedStates = mapping.NewCache(maxCachedBytes)
	s.metrics.totals.read, s.metrics.totals.now = s.readTotals, time.Now
	pages := s.newDashboard()
	s.dashboard = pages
	for _, pattern := range pages.Patterns {
		if method, route, hasMethod := strings.Cut(pattern, " "); hasMethod {
			s.metrics.addRoute(method, route, http.StatusOK, http.StatusSeeOther)
		}
	}
	for _, r := range routes() {
		s.mux.Handle(r.method+" "+r.path, s.handler(r))
		s.metrics.addRoute(r.method, r.path, r.successes()...)
	}
	return s
}

// ServeHTTP implements http.Handler.
func (s *Server) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set(backend.VersionHeader, s.Version)
	_, pattern := s.mux.Handler(request)
	if s.serveDashboard(w, request, pattern != "") {
		return
	}
	if pattern == "" {
		s.noRoute(w, request)
		return
	}
	s.mux.ServeHTTP(w, request)
}

// Serve handles requests and runs the background work until ctx ends. It then lets requests in progress finish.
func (s *Server) Serve(ctx context.Context, listener net.Listener, certificate *tls.Certificate) error {
	if certificate != nil {
		listener = tls.NewListener(listener, &tls.Config{
			Certificates: []tls.Certificate{*certificate}, MinVersion: tls.VersionTLS12,
		})
	}
	var background sync.WaitGroup
	defer background.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	background.Go(func() { s.reconcile(ctx) })
	background.Go(func() { s.advanceRuns(ctx) })
	return serveUntil(ctx, listener, s, s.Logger, stopTimeout)
}

// serveUntil handles requests until ctx ends, and then gives those in progress a grace period to finish.
func serveUntil(
	ctx context.Context, listener net.Listener, handler http.Handler, logger hclog.Logger, grace time.Duration,
) error {
	server := &http.Server{
		Handler: withoutWaitingForBody(handler), MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       readTimeout,
		WriteTimeout:      requestTimeout + time.Minute,
		IdleTimeout:       idleTimeout,
		ErrorLog:          logger.StandardLogger(&hclog.StandardLoggerOptions{ForceLevel: hclog.Debug}),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	var failure error
	select {
	case failure = <-failed:
	case <-ctx.Done():
	}
	logger.Info("stopping; requests under way may finish")
	waiting, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	return cmp.Or(failure, errors.Join(server.Shutdown(waiting), server.Close()))
}
