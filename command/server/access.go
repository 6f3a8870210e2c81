package server

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"terrantula/command/backend"
	"terrantula/config/kinds"
	"terrantula/state"
)

// permission is what a route needs of a token. The zero value is granted to
// nobody, so a route that forgets to name one is closed.
type permission string

const (
	public          permission = "none"
	ownRun          permission = "run-token" // not a role's: the token that was signed for one run
	catalogRead     permission = "catalog:read"
	dataRead        permission = "data:read"
	dataWrite       permission = "data:write"
	catalogWrite    permission = "catalog:write"
	applyWrite      permission = "apply:write"
	secretsRead     permission = "secrets:read"
	secretsWrite    permission = "secrets:write"
	secretsSetValue permission = "secrets:set-value"
	tokensManage    permission = "tokens:manage"
)

var (
	viewerPermissions = []permission{catalogRead, dataRead}
	memberPermissions = append(slices.Clip(viewerPermissions), dataWrite)
	adminPermissions  = append(slices.Clip(memberPermissions), catalogWrite, applyWrite, secretsRead, secretsWrite, secretsSetValue, tokensManage)

	rolePermissions = map[string][]permission{"viewer": viewerPermissions, "member": memberPermissions, "admin": adminPermissions, "owner": adminPermissions}
)

func (c *call) bearer() string {
	if scheme, text, _ := strings.Cut(c.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(text)
	}
	return ""
}

// admit lets a request through to its handler, or says why not. The body has not been read.
func (c *call) admit(r route) error {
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
	if c.bearer() == "" {
		return kinds.Refuse(unauthorized, `there is no token; send "Authorization: Bearer terr_...". "terrantula tokens create" makes one`)
	}
	token, project, err := backend.Authenticate(c.ctx, c.server.Catalog.Store, c.bearer(), c.server.Catalog.Now())
	if err != nil {
		return err
	} else if token == nil {
		return kinds.Refuse(unauthorized, `the token is unknown, revoked or expired; "terrantula tokens create" makes a new one`)
	}
	c.token, c.catalog = token, c.server.backendFor(token, project, cmp.Or(c.PathValue("env"), kinds.Default))
	return nil
}

func (s *Server) backendFor(token *state.Token, project state.ProjectKey, env string) *backend.Local {
	catalog := s.Catalog
	catalog.Scope, catalog.Actor, catalog.OnlyEnv = backend.Scope{Project: project, Env: env}, token.Name, token.OnlyEnv
	return &catalog
}

// authorize decides all that can be decided before the body is read.
func (c *call) authorize(r route) error {
	if err := c.checkProject(); err != nil {
		return err
	}
	if err := c.require(r.permission); err != nil {
		return err
	}
	onlyEnv, env := c.token.OnlyEnv, c.catalog.Scope.Env
	switch {
	case !kinds.IsScopeName(env):
		return kinds.Refuse(kinds.Malformed, "the environment: %s", kinds.CheckScopeName(env))
	case onlyEnv != "" && (r.wholeProject || r.isInEnv() && env != onlyEnv):
		return kinds.Refuse(kinds.Forbidden, "this token is only for environment %s", kinds.Quote(onlyEnv))
	case r.method != http.MethodGet && !r.dryRuns, r.permission == tokensManage:
		return c.mayWrite(true)
	}
	return nil
}

// checkProject answers for another project as for one that does not exist.
func (c *call) checkProject() error {
	own := c.catalog.Scope.Project
	if reference := c.PathValue("reference"); reference != "" && reference != own.Name {
		if project, err := c.catalog.Project(c.ctx); err != nil || project.ID == reference {
			return err
		}
	} else if reference != "" || own == (state.ProjectKey{Org: c.PathValue("org"), Name: c.PathValue("project")}) {
		return nil
	}
	return kinds.Refuse(kinds.NotFound, "there is no such project for this token, which belongs to %s", own)
}

func (c *call) has(needed permission) bool {
	return slices.Contains(rolePermissions[c.token.Role], needed)
}

func (c *call) require(needed permission) error {
	if !c.has(needed) {
		return kinds.Refuse(kinds.Forbidden, "this needs the permission %s, which the role %s lacks", needed, c.token.Role)
	}
	return nil
}

// mayWrite refuses a plan-only token anything that writes.
func (c *call) mayWrite(writes bool) error {
	if writes && c.token.PlanOnly {
		return kinds.Refuse(kinds.Forbidden, "this token may only read and plan")
	}
	return nil
}

// location returns a state's location. Any credentials in it are only for those who could have put them there.
func (c *call) location(location string) string {
	if c.has(applyWrite) && !c.token.PlanOnly {
		return location
	}
	return kinds.PublicLocation(location)
}
