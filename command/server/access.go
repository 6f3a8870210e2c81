package server

import (
	"cmp"
	"net/http"
	"strings"

	"terrantula/command/backend"
	"terrantula/command/server/access"
	"terrantula/config/kinds"
	"terrantula/state"
)

// A route may require one of these instead of a role's permission. A route that names no permission at all is
// refused to everyone.
const (
	public access.Permission = "none"
	ownRun access.Permission = "run-token" // the token that was signed for one run
)

func bearerToken(request *http.Request) string {
	if scheme, text, _ := strings.Cut(request.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(text)
	}
	return ""
}

// checkAccess returns an error unless the request may reach its handler. It runs before the body is read.
func (c *call) checkAccess(r route) error {
	switch r.permission {
	case public:
		return nil
	case ownRun:
		return c.authenticateRun()
	}
	if err := c.authenticate(); err != nil {
		return err
	}
	return c.authorize(r)
}

// authenticate finds the request's token, and gives the call a backend in the token's project.
func (c *call) authenticate() error {
	if bearerToken(c.Request) == "" {
		return kinds.Refuse(unauthorized,
			`there is no token; send "Authorization: Bearer terr_...". "terrantula tokens create" makes one`)
	}
	token, project, err := backend.Authenticate(c.ctx, c.server.Catalog.Store, bearerToken(c.Request),
		c.server.Catalog.Now())
	if err != nil {
		return err
	} else if token == nil {
		return kinds.Refuse(unauthorized,
			`the token is unknown, revoked or expired; "terrantula tokens create" makes a new one`)
	}
	c.token = token
	c.catalog = c.server.Catalog.ForToken(token, backend.Scope{
		Project: project, Env: cmp.Or(c.PathValue("env"), kinds.Default),
	})
	return nil
}

// authorize makes all the access checks that do not need the body.
func (c *call) authorize(r route) error {
	if err := c.checkProject(); err != nil {
		return err
	}
	if err := access.Require(c.token, r.permission); err != nil {
		return err
	}
	env := c.catalog.Scope.Env
	if err := kinds.CheckScopeName(env); err != nil {
		return kinds.Refuse(kinds.Malformed, "the environment: %s", err)
	}
	var confined error
	if r.wholeProject {
		confined = access.MayEnter(c.token, access.WholeProject)
	} else if r.isInEnv() {
		confined = access.MayEnter(c.token, env)
	}
	alwaysWrites := r.method != http.MethodGet && !r.dryRunAllowed
	return cmp.Or(confined, c.mayWrite(alwaysWrites || r.permission == access.TokensManage))
}

// checkProject refuses a path in any project but the token's. It reports "not found", so that a token cannot learn
// which other projects exist.
func (c *call) checkProject() error {
	own := c.catalog.Scope.Project
	reference := c.PathValue("reference") // a project's name or id; most routes have org and project instead
	switch reference {
	case "":
		if own == (state.ProjectKey{Org: c.PathValue("org"), Name: c.PathValue("project")}) {
			return nil
		}
	case own.Name:
		return nil
	default:
		project, err := c.catalog.Project(c.ctx)
		if err != nil || project.ID == reference {
			return err
		}
	}
	return kinds.Refuse(kinds.NotFound, "there is no such project for this token, which belongs to %s", own)
}

// mayWrite refuses a plan-only token anything that writes.
func (c *call) mayWrite(writes bool) error {
	if !writes {
		return nil
	}
	return access.MayWrite(c.token)
}

// visibleLocation returns a state's location. It removes any credentials, unless the token is one that could have
// written them.
func (c *call) visibleLocation(location string) string {
	if cmp.Or(access.Require(c.token, access.ApplyWrite), access.MayWrite(c.token)) == nil {
		return location
	}
	return kinds.PublicLocation(location)
}
