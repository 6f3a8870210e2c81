package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/go-hclog"

	"terrantula/command/backend"
	"terrantula/command/server/dashboard"
	"terrantula/config/kinds"
	"terrantula/state"
)

// These error codes are used only by the server.
const (
	unauthorized kinds.Reason = "unauthorized"
	wrongMethod  kinds.Reason = "method-not-allowed"
	tooLarge     kinds.Reason = "too-large"
	unavailable  kinds.Reason = "unavailable"
	internal     kinds.Reason = "internal"
)

var statuses = map[kinds.Reason]int{
	kinds.Malformed: http.StatusBadRequest,
	unauthorized:    http.StatusUnauthorized,
	kinds.Forbidden: http.StatusForbidden,
	kinds.NotFound:  http.StatusNotFound,
	wrongMethod:     http.StatusMethodNotAllowed,
	kinds.Conflict:  http.StatusConflict,
	tooLarge:        http.StatusRequestEntityTooLarge, kinds.Invalid: http.StatusUnprocessableEntity,
	unavailable: http.StatusServiceUnavailable, internal: http.StatusInternalServerError,
}

// call is the state of one API request.
type call struct {
	*http.Request
	ctx      context.Context
	server   *Server
	out      http.ResponseWriter
	status   int
	token    *state.Token   // nil on a public route
	catalog  *backend.Local // nil on a public route
	inputErr error          // the first error found in the request's input
}

func (s *Server) handler(r route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		began := time.Now()
		ctx, cancel := context.WithTimeout(request.Context(), requestTimeout)
		defer cancel()
		c := &call{Request: request, ctx: ctx, server: s, out: w, status: cmp.Or(r.status, http.StatusOK)}
		reply, err := c.run(r)
		if dashboard.ClientLeft(request, err) {
			reply = backend.Problem{Error: "the client did not wait", Code: unavailable}
			c.status = dashboard.StatusClientLeft
		} else if err != nil {
			problem := s.problem(r.path, err)
			reply = problem
			c.status = statuses[problem.Code]
			if problem.Code == unauthorized {
				w.Header().Set("WWW-Authenticate", "Bearer")
			}
			dashboard.SetRetryAfter(w, c.status, err)
		}
		if handler, raw := reply.(http.Handler); raw {
			handler.ServeHTTP(w, request)
		} else {
			writeJSON(w, c.status, reply)
		}
		finished := finishedRequest{
			method: r.method, route: r.path, status: c.status, took: time.Since(began), quiet: r.permission == public,
		}
		if c.token != nil {
			finished.project = c.catalog.Scope.Project.String()
			finished.actor = c.token.Name
		}
		s.record(finished)
	})
}

func (c *call) run(r route) (reply any, err error) {
	defer recoverAsError(&err)
	if err := c.checkAccess(r); err != nil {
		return nil, err
	}
	if r.permission != public {
		if err := c.checkQuery(r.parameters); err != nil {
			return nil, err
		}
	}
	return r.handle(c)
}

// recoverAsError turns a panic into an error. It must be deferred.
func recoverAsError(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
	}
}

// problem converts an error to a response body. The details of an internal error go only to the log.
func (s *Server) problem(route string, err error) backend.Problem {
	problem := backend.Problem{Error: err.Error(), Code: kinds.ReasonOf(err)}
	if problem.Code == "" {
		problem = backend.Problem{Error: "the server could not do that; its log says why", Code: internal}
		if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
			problem = backend.Problem{Error: "the request took too long, and was not carried out", Code: unavailable}
		}
		if errors.Is(err, state.ErrUnavailable) {
			problem = backend.Problem{
				Error: "the catalog's store is down, busy or full; try again, or see the server's log",
				Code:  unavailable,
			}
		}
		if errors.Is(err, state.ErrOutcomeUnknown) {
			problem = backend.Problem{
				Error: "the catalog's store was lost during a write; check what was written before you try again",
				Code:  unavailable,
			}
		}
		s.Logger.Error("request failed", "route", route, "error", err)
	}
	return problem
}

// finishedRequest describes a finished request for the log and the metrics. It has the route's pattern rather than
// the path or query, which may contain secrets.
type finishedRequest struct {
	method, route  string
	project, actor string
	status         int
	took           time.Duration
	quiet          bool // a health check or a poll, which is logged at debug level
}

func (s *Server) record(r finishedRequest) {
	s.metrics.observeRequest(r)
	fields := []any{"method", r.method, "route", r.route, "status", r.status, "ms", r.took.Milliseconds()}
	level := hclog.Info
	if r.actor != "" {
		fields = append(fields, "project", r.project, "actor", r.actor)
	}
	if r.quiet {
		level = hclog.Debug
	}
	s.Logger.Log(level, "request", fields...)
}

func writeJSON(w http.ResponseWriter, status int, reply any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	// An error here means that the client has disconnected.
	_ = json.MarshalWrite(w, reply, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

// noRoute sends a 404 or 405 as JSON, where the mux would send plain text.
func (s *Server) noRoute(w http.ResponseWriter, request *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete} {
		other := request.Clone(request.Context())
		other.Method = method
		if _, pattern := s.mux.Handler(other); pattern != "" {
			allowed = append(allowed, method)
		}
	}
	problem := backend.Problem{Error: "there is no such route; /openapi.json lists them", Code: kinds.NotFound}
	if len(allowed) > 0 {
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		problem = backend.Problem{Error: "this route takes " + strings.Join(allowed, " or "), Code: wrongMethod}
	}
	writeJSON(w, statuses[problem.Code], problem)
}
