// Package dashboard shows a catalog in a browser. Its pages are rendered here and
// work without scripts. It resolves drift and applies imports, and edits no entity.
package dashboard

import (
	"context"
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
	"terrantula/drift"
)

// Root is the path under which the dashboard lives.
const Root = "/ui/"

// inEnv is the path prefix of every page. All pages are at this depth, so that they can link to each other by name
// alone. Names from the catalog go in the query, because a browser would resolve a name such as ".." in a path.
const inEnv = Root + "{org}/{project}/{env}/"

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

//go:embed templates assets
var files embed.FS

// Config holds a Dashboard's settings and dependencies.
type Config struct {
	// Catalog has the store, the clock and the ids. Each request gets a copy with its own scope and actor.
	Catalog backend.Local
	// SignInCode, if set, signs in one browser, as the owner of the Catalog's project and as its actor.
	// Otherwise one signs in with a token.
	SignInCode string
	// Commands is used only with a SignInCode. It has the flags that a command needs in order to find the Catalog,
	// apart from -org, -project and -env.
	Commands views.Commands
	// SessionKey is 32 bytes that seal the cookies. Servers that share it share their sessions.
	SessionKey []byte
	// IsOwnHost reports whether a host name, without its port, is one of this server's.
	IsOwnHost func(name string) bool
	// Explain returns the HTTP status and the message to show for an error.
	Explain func(route string, err error) (status int, message string)
	// Scan reads an environment's states and compares them. It is nil if this process does not scan.
	Scan func(context.Context, *backend.Local) (*drift.Report, error)
	// HasExtraState reports whether Scan has a state to read in an environment even if that declares no source.
	HasExtraState func(backend.Scope) bool
	// Served is called after each request, except those for assets.
	Served func(Request)
}

// Request describes a finished request. It leaves out the path and query, which may contain secrets.
type Request struct {
	Method, Route  string
	Project, Actor string // "" if nobody is signed in
	Status         int
	Took           time.Duration
	Background     bool // sent by the page's script, not by a person
}

// Dashboard is an http.Handler for the paths under Root.
type Dashboard struct {
	Config
	// Patterns has the pattern of each page, as given to the mux.
	Patterns []string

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
		{get, "entities.csv", "entities", access.DataRead, downloadEntities},
		{get, "entity", "entities", access.DataRead, showEntity},
		{get, "relationships", "entities", access.DataRead, listRelationships},
		{get, "impact", "entities", access.DataRead, showImpact},
		{get, "cells", "cells", access.DataRead, listCells},
		{get, "rules", "rules", access.DataRead, showRules},
		{get, "drift", "drift", access.DataRead, listEvents},
		{get, "event", "drift", access.DataRead, showEvent},
		{get, "unmatched", "drift", access.DataRead, listUnmatched},
		{post, "drift", "drift", access.DataWrite, resolveEvents},
		{post, "scan", "drift", access.DataWrite, scanNow},
		{get, "import", "import", access.DataRead, showImport},
		{post, "import", "import", access.ApplyWrite, submitImport},
		{get, "history", "history", access.CatalogRead, listRevisions},
		{get, "revision", "history", access.CatalogRead, showRevision},
		{get, "runs", "history", access.DataRead, listRuns},
		{get, "run", "history", access.DataRead, showRun},
		{get, "batch", "history", access.DataRead, showBatch},
		{get, statusRoute, "", access.DataRead, showStatus},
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
		"Referrer-Policy":              "same-origin", // with no-referrer, our own forms would send "Origin: null"
		"Cross-Origin-Opener-Policy":   "same-origin",
		"Cross-Origin-Resource-Policy": "same-origin",
	} {
		w.Header().Set(name, value)
	}
	d.mux.ServeHTTP(w, request)
}

// isLocal reports whether the dashboard is for one person, who signs in with a link instead of a token.
func (d *Dashboard) isLocal() bool { return d.SignInCode != "" }

// Owns reports whether a path is the dashboard's.
func Owns(path string) bool { return strings.HasPrefix(path+"/", Root) }
