package dashboard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"runtime/debug"
	"strings"
	"time"
	"unicode/utf8"

	"terrantula/command/backend"
	"terrantula/command/backend/browse"
	"terrantula/command/server/access"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/state"
)

// StatusClientLeft is recorded when the client disconnects before the response, which is not a server error. nginx
// uses the same number.
const StatusClientLeft = 499

// ClientLeft reports whether err was caused by the client disconnecting.
func ClientLeft(request *http.Request, err error) bool {
	return errors.Is(err, context.Canceled) && request.Context().Err() != nil
}

// visit is the state of one request to the dashboard.
type visit struct {
	*http.Request
	dashboard *Dashboard
	out       http.ResponseWriter
	status    int
	query     url.Values

	// Once the visitor is known:
	token   *state.Token
	catalog *backend.Local
	// Once the visitor is let into an environment:
	frame *frame
}

// browse returns the read models of the visitor's environment.
func (v *visit) browse() browse.Catalog { return browse.New(v.catalog) }

func (d *Dashboard) handle(pattern string, handler func(*visit) error) {
	d.Patterns = append(d.Patterns, pattern)
	d.mux.HandleFunc(pattern, func(w http.ResponseWriter, request *http.Request) {
		began := time.Now()
		v := &visit{Request: request, dashboard: d, out: w, status: http.StatusOK, query: request.URL.Query()}
		route := pattern[strings.Index(pattern, " ")+1:] // without its method
		if err := v.run(handler); ClientLeft(request, err) {
			v.status = StatusClientLeft
			w.WriteHeader(v.status)
		} else if err != nil {
			v.showError(route, err)
		}
		served := Request{
			Method:     request.Method,
			Route:      route,
			Status:     v.status,
			Took:       time.Since(began),
			Background: route == inEnv+statusRoute,
		}
		if route == Root { // it accepts any method, and arbitrary text must not become a metric's label
			served.Method = http.MethodGet
		}
		if v.token != nil {
			served.Project = v.catalog.Scope.Project.String()
			served.Actor = v.token.Name
		}
		d.Served(served)
	})
}

func (v *visit) run(handler func(*visit) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	// Guard against DNS rebinding: another site can point its own name at this address, and its pages would then
	// count as the same origin.
	if host := (&url.URL{Host: v.Host}).Hostname(); !v.dashboard.IsOwnHost(strings.ToLower(host)) {
		if v.dashboard.isLocal() {
			return kinds.Refuse(kinds.Forbidden,
				`this dashboard answers only on loopback; "terrantula serve" has one that others can reach`)
		}
		return kinds.Refuse(kinds.Forbidden,
			"this server does not go by the name %s; "+
				"to allow that name, start it with TERRANTULA_PUBLIC_URL set to that address",
			value.Brief(value.Text(host)))
	}
	if v.dashboard.origins.Check(v.Request) != nil {
		return kinds.Refuse(kinds.Forbidden, "this request came from another site, so nothing was done")
	}
	if !isText(v.query) {
		return kinds.Refuse(kinds.Malformed, "the link is damaged")
	}
	return handler(v)
}

func isText(values url.Values) bool {
	for _, texts := range values {
		if text := strings.Join(texts, " "); !utf8.ValidString(text) || strings.Contains(text, "\x00") {
			return false
		}
	}
	return true
}

// enter runs the handler of an environment's page if the visitor is allowed to see it. The checks come before the
// body is read.
func (v *visit) enter(r route) error {
	project := state.ProjectKey{Org: v.PathValue("org"), Name: v.PathValue("project")}
	env := v.PathValue("env")
	if err := v.authenticate(); err != nil {
		return err
	} else if v.token == nil && v.Method != http.MethodGet {
		return v.askToSignIn("Your session has ended, so nothing was done.")
	} else if v.token == nil {
		return v.askToSignIn("")
	}
	if own := v.catalog.Scope.Project; project != own && v.dashboard.isLocal() {
		return kinds.Refuse(kinds.NotFound,
			"this dashboard shows project %s, and the link is for another; "+
				"start one for that with -org and -project", own)
	} else if project != own {
		return v.askToSignIn(fmt.Sprintf("You are signed in to project %s, and this link is for another.", own))
	}
	if err := kinds.CheckScopeName(env); err != nil {
		return kinds.Refuse(kinds.NotFound, "the environment: %s", err)
	}
	if err := access.MayEnter(v.token, env); err != nil {
		return err
	}
	v.catalog.Scope.Env = env
	status, err := v.catalog.ProjectStatus(v.Context())
	if err != nil {
		return err
	}
	v.frame = &frame{
		ProjectStatus: status, Scope: v.catalog.Scope, Token: v.token, Section: r.section, Local: v.dashboard.isLocal(),
	}
	if err := access.Require(v.token, r.permission); err != nil {
		return err
	}
	if !v.frame.EnvExists() && r.section != "import" && r.name != statusRoute { // an import creates it
		v.status = http.StatusNotFound
		return v.render("no_environment", "No such environment", nil)
	}
	if r.showsFleet() && v.frame.EnvExists() {
		if v.frame.DriftHealth, err = v.browse().DriftHealth(v.Context()); err != nil {
			return err
		}
	}
	err = r.handle(v)
	if v.Method == http.MethodGet && kinds.ReasonOf(err) == kinds.NotFound {
		return v.explainOldName(err)
	}
	return err
}

// mayWrite returns an error unless the visitor has the permission and is not plan-only.
func (v *visit) mayWrite(needed access.Permission) error {
	return cmp.Or(access.Require(v.token, needed), access.MayWrite(v.token))
}
