package server

import (
	"cmp"
	"slices"
	"strconv"

	"terrantula/command/backend"
	"terrantula/command/server/access"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/state"
)

func getProject(c *call) (*backend.ProjectView, error) {
	project, err := c.catalog.Project(c.ctx)
	if err == nil && c.isFromOldCLI() {
		joinLocations(project.Metadata.Drift.Sources)
	}
	return project, err
}

func checkProject(c *call) (backend.CheckBody, error) {
	project, err := c.catalog.CheckProject(c.ctx)
	return backend.CheckBody{OK: true, Projects: []*state.Project{project}}, err
}

// findByName returns the entry whose name is in the request's path.
func findByName[Entry any](
	c *call, noun string, entries []Entry, err error, nameOf func(Entry) string,
) (entry Entry, _ error) {
	name := value.Normalize(c.PathValue("name"))
	if i := slices.IndexFunc(entries, func(entry Entry) bool { return nameOf(entry) == name }); i >= 0 {
		return entries[i], err
	}
	return entry, cmp.Or(err,
		kinds.Refuse(kinds.NotFound, "the project has no %s %s", noun, value.Brief(value.Text(name))))
}

func schemaRoutes(collection string, kind kinds.Kind) []route {
	list := func(c *call) ([]value.Value, error) { return c.catalog.Definitions(c.ctx, kind) }
	pair := []route{
		get("list"+kind.String()+"s",
			inProject+"/"+collection, access.CatalogRead, "List every "+kind.Noun()+" in its wire form", list),
		get("get"+kind.String(), inProject+"/"+collection+"/{name}", access.CatalogRead, "One "+kind.Noun(),
			func(c *call) (value.Value, error) {
				wires, err := list(c)
				return findByName(c, kind.Noun(), wires, err, func(wire value.Value) string {
					return wire.Get("name").Scalar()
				})
			}),
	}
	pair[0].itemKind, pair[1].itemKind = kind, kind
	return pair
}

func parseRevision(text string) (uint64, bool) {
	number, err := strconv.ParseUint(text, 10, 62)
	return number, err == nil
}

func listRevisions(c *call) ([]*state.Revision, error) {
	before := parameter(c, "before", "a revision's number", 0, parseRevision)
	filter := backend.RevisionFilter{Entity: c.text("entity"), Since: c.timestamp("since")}
	if filter.Entity != "" {
		c.catalog.Scope.Env = cmp.Or(c.text("env"), c.catalog.OnlyEnv, kinds.Default)
	} else if c.text("env") != "" {
		return nil, kinds.Refuse(kinds.Malformed, "the parameter env says where entity is, and goes only with that")
	}
	return page(c, func(after revisionPosition, limit int) ([]*state.Revision, error) {
		filter.Before, filter.Limit = cmp.Or(uint64(after.Number), before), limit
		return c.catalog.Revisions(c.ctx, filter)
	}, func(revision *state.Revision) revisionPosition { return revisionPosition{uint32(revision.Number)} })
}

func getRevision(c *call) (*backend.RevisionDiff, error) {
	number, ok := parseRevision(c.PathValue("number"))
	if !ok {
		return nil, kinds.Refuse(kinds.NotFound, "revisions are numbered from 1")
	}
	return c.catalog.Revision(c.ctx, number)
}

func listEnvironments(c *call) ([]*state.Environment, error) { return c.catalog.Environments(c.ctx) }

func getEnvironment(c *call) (*state.Environment, error) {
	envs, err := listEnvironments(c)
	return findByName(c, "environment", envs, err, func(env *state.Environment) string { return env.Name })
}

func createEnvironment(c *call, body *backend.NameBody) (*state.Environment, error) {
	return c.catalog.CreateEnvironment(c.ctx, body.Name)
}

func listTokens(c *call) ([]backend.Token, error) { return c.catalog.Tokens(c.ctx) }

func createToken(c *call, spec *backend.TokenSpec) (backend.Token, error) {
	return c.catalog.CreateToken(c.ctx, *spec)
}

func revokeToken(c *call) (backend.Token, error) {
	return c.catalog.RevokeToken(c.ctx, c.PathValue("id"))
}
