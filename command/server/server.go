// Package server serves a catalog over HTTP, and watches it for drift.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"terrantula/command/backend"
	"terrantula/drift/source"
	"terrantula/state"
)

const (
	headerTimeout  = 10 * time.Second
	readTimeout    = 5 * time.Minute
	requestTimeout = 10 * time.Minute
	idleTimeout    = 2 * time.Minute
	// stopTimeout is how long requests get to finish once the server is told to stop.
	stopTimeout = 2 * time.Minute
)

// Config is what a Server takes from outside.
type Config struct {
	// Catalog has the store, the clock and the ids. Each request gets a copy with its own scope and actor.
	Catalog backend.Local
	// Finder returns the way to a project's states, confined to its sandbox.
	Finder func(state.ProjectKey) *source.Finder
	// ExtraState, if set, is a state file for the default project, read through ExtraFinder.
	ExtraState  string
	ExtraFinder *source.Finder
	Version     string
	Logger      hclog.Logger
}

// Server is an http.Handler with the work that goes on behind it.
type Server struct {
	Config
	mux     *http.ServeMux
	metrics *metrics
	turns   sync.Map // the keys of the projects that are being swept
}

// New returns a server that has not started.
func New(config Config) *Server {
	s := &Server{Config: config, mux: http.NewServeMux(), metrics: newMetrics()}
	for _, r := range routes() {
		s.mux.Handle(r.method+" "+r.path, s.handler(r))
	}
	return s
}

// ServeHTTP implements http.Handler.
func (s *Server) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	if _, pattern := s.mux.Handler(request); pattern == "" {
		s.noRoute(w, request)
		return
	}
	s.mux.ServeHTTP(w, request)
}

// Serve answers on the listener and sweeps until ctx ends. It then lets requests finish.
func (s *Server) Serve(ctx context.Context, listener net.Listener, certificate *tls.Certificate) error {
	server := &http.Server{
		Handler: s, MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: headerTimeout, ReadTimeout: readTimeout, WriteTimeout: requestTimeout + time.Minute, IdleTimeout: idleTimeout,
		ErrorLog: s.Logger.StandardLogger(&hclog.StandardLoggerOptions{ForceLevel: hclog.Debug}),
	}
	if certificate != nil {
		listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{*certificate}, MinVersion: tls.VersionTLS12})
	}
	ctx, stop := context.WithCancelCause(ctx)
	var background sync.WaitGroup
	background.Go(func() { s.reconcile(ctx) })
	background.Go(func() { s.advanceRuns(ctx) })
	background.Go(func() { stop(server.Serve(listener)) })
	<-ctx.Done()
	s.Logger.Info("stopping; requests under way may finish")
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	err := errors.Join(server.Shutdown(grace), server.Close())
	background.Wait()
	if failure, ok := errors.AsType[*net.OpError](context.Cause(ctx)); ok {
		return failure
	}
	return err
}
