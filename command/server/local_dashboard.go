package server

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"time"

	"github.com/hashicorp/go-hclog"

	"terrantula/command/backend"
	"terrantula/command/server/dashboard"
	"terrantula/command/views"
	"terrantula/config/kinds"
	"terrantula/state"
)

// LocalDashboard is the dashboard alone, for one person on their own machine. It has
// no API and no reconciler, and holds no lock between requests.
type LocalDashboard struct {
	handler *dashboard.Dashboard
	logger  hclog.Logger
}

// NewLocalDashboard returns a dashboard for the backend's project, which opens at the backend's environment.
// commands has the flags that a suggested command needs in order to reach the catalog.
func NewLocalDashboard(catalog backend.Local, commands views.Commands, logger hclog.Logger) *LocalDashboard {
	return &LocalDashboard{logger: logger, handler: dashboard.New(dashboard.Config{
		Catalog: catalog, Commands: commands, SessionKey: randomKey(), SignInCode: rand.Text(), IsOwnHost: IsLoopback,
		Explain: func(_ string, err error) (int, string) { // the visitor owns the catalog, so no detail is hidden
			if status, known := statuses[kinds.ReasonOf(err)]; known {
				return status, err.Error()
			} else if errors.Is(err, state.ErrUnavailable) {
				return http.StatusServiceUnavailable, err.Error()
			}
			return http.StatusInternalServerError, err.Error()
		},
		Served: func(r dashboard.Request) {
			logger.Debug("request", "method", r.Method, "route", r.Route, "status", r.Status)
		},
	})}
}

// IsLoopback reports whether a host, without its port, can only be this machine.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

// SignInLink returns the link that signs in the first browser to follow it.
func (d *LocalDashboard) SignInLink(address net.Addr) string {
	return "http://" + address.String() + dashboard.Root + "sign-in?code=" + d.handler.SignInCode
}

// Serve handles requests until ctx ends.
func (d *LocalDashboard) Serve(ctx context.Context, listener net.Listener) error {
	mux := http.NewServeMux()
	mux.Handle(dashboard.Root, d.handler)
	mux.Handle("GET /{$}", http.RedirectHandler(dashboard.Root, http.StatusSeeOther))
	// The grace period is short because browsers keep spare connections open, and Shutdown waits for those as if
	// they were requests.
	if err := serveUntil(ctx, listener, mux, d.logger, time.Second); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return nil
}
