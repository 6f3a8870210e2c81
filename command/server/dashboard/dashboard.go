// Package dashboard shows a catalog in a browser. Its pages are rendered here and
// work without scripts. It resolves drift and applies imports, and edits no entity.
package dashboard

import (
	"embed"
	"html/template"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"terrantula/command/backend"
	"terrantula/command/server/access"
	"terrantula/command/views"
	"terrantula/config/kinds"
)

// Root is the path under which the dashboard lives.
const Root = "/ui/"

// inEnv starts the path of every page. Pages are all at this depth, so that they
// link to each other by name alone; names from the catalog go in the query, where
// a browser leaves even ".." as it is.
const inEnv = Root + "{org}/{project}/{env}/"

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

//go:embed templates assets
var files embed.FS

// Config is what a Dashboard takes from outside.
type Config struct {
	// Catalog has the store, the clock and the ids. Each request gets a copy with its own scope and actor.
	Catalog backend.Local
	// SignInCode, if set, signs in one browser, as the owner of the Catalog's project and as its actor.
	// Otherwise one signs in with a token.
	SignInCode string
	// Commands, with a SignInCode, has the flags by which a command finds the Catalog, less its scope.
	Commands views.Commands
	// SessionKey is 32 bytes that seal the cookies. Servers that share it share their sessions.
	SessionKey []byte
	// IsOwnHost reports whether a name, without its port, is one that this server goes by.
	IsOwnHost func(name string) bool
	// Explain words an error for a visitor, and picks its status.
	Explain func(route string, err error) (status int, message string)
	// Served is told of each request but those for assets.
	Served func(Request)
}

// Request is a request that has been answered. It has no path or query, which may hold anything.
type Request struct {
	Method, Route  string
	Project, Actor string // "" if nobody is signed in
	Status         int
	Took           time.Duration
	Background     bool // the page asked, not a person
}

// Dashboard is an http.Handler for the paths under Root.
type Dashboard struct {
	Config
	mux       *http.ServeMux
	templates map[string]*template.Template
	origins   http.CrossOriginProtection
	codeUsed  atomic.Bool
}

// route is one page or form.
type route struct {
	method, name string
	section      string // of the navigation
	permission   access.Permission
	handle       func(*visit) error
}

func routes() []route {
	const get, post = http.MethodGet, http.MethodPost
	return []route{
		{get, "graph", "graph", access.DataRead, showOverview},
		{get, "type", "graph", access.DataRead, showType},
		{get, "neighbours", "graph", access.DataRead, showNeighbours},
		{get, "entities", "entities", access.DataRead, listEntities},
		{get, "entity", "entities", access.DataRead, showEntity},
		{get, "relationships", "entities", access.DataRead, listRelationships},
		{get, "cells", "cells", access.DataRead, listCells},
		{get, "drift", "drift", access.DataRead, listEvents},
		{get, "event", "drift", access.DataRead, showEvent},
		{post, "drift", "drift", access.DataWrite, resolveEvents},
		{get, "import", "import", access.DataRead, showImport},
		{post, "import", "import", access.ApplyWrite, submitImport},
		{get, "history", "history", access.CatalogRead, listRevisions},
		{get, "revision", "history", access.CatalogRead, showRevision},
		{get, "runs", "history", access.DataRead, listRuns},
		{get, "run", "history", access.DataRead, showRun},
		{get, pulse, "", access.DataRead, showPulse},
	}
}

// New returns a dashboard.
func New(config Config) *Dashboard {
	d := &Dashboard{Config: config, mux: http.NewServeMux(), templates: parseTemplates()}
	for _, r := range routes() {
		d.handle(r.method+" "+inEnv+r.name, func(v *visit) error { return v.enter(r) })
	}
	d.handle("GET "+Root+"{$}", goHome)
	d.handle("GET "+inEnv+"{$}", func(v *visit) error { return v.redirect(v.URL.Path + "graph") })
	d.handle("GET "+Root+"sign-in", signInByLink)
	d.handle("POST "+Root+"sign-in", signInByToken)
	d.handle("POST "+Root+"sign-out", signOut)
	d.handle(Root, func(*visit) error { return kinds.Refuse(kinds.NotFound, "there is no such page") })
	d.mux.HandleFunc("GET "+Root+"assets/{version}/{name}", serveAsset)
	return d
}

// ServeHTTP implements http.Handler.
func (d *Dashboard) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	for name, value := range map[string]string{
		"Content-Security-Policy":      contentPolicy,
		"Cache-Control":                "no-store",
		"X-Content-Type-Options":       "nosniff",
		"Referrer-Policy":              "same-origin", // with none, a browser would send "Origin: null" on our own forms
		"Cross-Origin-Opener-Policy":   "same-origin",
		"Cross-Origin-Resource-Policy": "same-origin",
	} {
		w.Header().Set(name, value)
	}
	d.mux.ServeHTTP(w, request)
}

// isLocal reports whether the dashboard is one person's, who signs in by a link and has no token.
func (d *Dashboard) isLocal() bool { return d.SignInCode != "" }

// Owns reports whether a path is the dashboard's.
func Owns(path string) bool { return strings.HasPrefix(path+"/", Root) }
