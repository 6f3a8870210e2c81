package server

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/netip"
	"strings"

	"terrantula/command/backend"
	"terrantula/command/server/dashboard"
	"terrantula/drift"
)

func (s *Server) newDashboard() *dashboard.Dashboard {
	// A key derived from the encryption key keeps sessions valid after a restart, and on every server that has the
	// same key.
	key, err := s.Catalog.Key.Derive("terrantula dashboard")
	if err != nil {
		key = randomKey()
	}
	return dashboard.New(dashboard.Config{
		Catalog: s.Catalog, SessionKey: key,
		IsOwnHost: func(name string) bool { // DNS rebinding needs a name, so any IP address is safe
			_, err := netip.ParseAddr(name)
			return err == nil || name == "localhost" || s.IsOwnName != nil && s.IsOwnName(name)
		},
		Explain: func(route string, err error) (int, string) {
			problem := s.problem(route, err)
			return statuses[problem.Code], problem.Error
		},
		Scan: func(ctx context.Context, catalog *backend.Local) (*drift.Report, error) {
			return s.scanNow(ctx, catalog, false)
		},
		HasExtraState: s.hasExtraState,
		Served: func(r dashboard.Request) {
			s.record(finishedRequest{
				method:  r.Method,
				route:   r.Route,
				project: r.Project,
				actor:   r.Actor,
				status:  r.Status,
				took:    r.Took,
				quiet:   r.Background,
			})
		},
	})
}

func randomKey() []byte {
	key := make([]byte, 32)
	rand.Read(key)
	return key
}

// serveDashboard handles the request if it is for the dashboard, and reports whether it did.
func (s *Server) serveDashboard(w http.ResponseWriter, request *http.Request, isAPIRoute bool) bool {
	switch {
	case request.URL.Path == "/" && strings.Contains(request.Header.Get("Accept"), "text/html"):
		http.Redirect(w, request, dashboard.Root, http.StatusSeeOther)
	// An organisation may be called "ui". Its API calls are recognized by their bearer token.
	case dashboard.Owns(request.URL.Path) && (!isAPIRoute || bearerToken(request) == ""):
		ctx, cancel := context.WithTimeout(request.Context(), requestTimeout)
		defer cancel()
		s.dashboard.ServeHTTP(w, request.WithContext(ctx))
	default:
		return false
	}
	return true
}
