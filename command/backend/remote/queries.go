package remote

import (
	"context"
	"net/url"
	"strconv"
	"strings"

	"terrantula/command/backend"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/planner"
)

func filterQuery(filter backend.EntityFilter, pairs ...string) url.Values {
	parameters := query(append(pairs,
		"entityType", filter.EntityType, "state", filter.State, "cell", filter.Cell, "where", filter.Where)...)
	for key, val := range filter.Labels {
		parameters.Add("label", key+"="+val)
	}
	return parameters
}

// Entities implements Backend.
func (c *Client) Entities(ctx context.Context, filter backend.EntityFilter) ([]backend.Entity, error) {
	return getAll[backend.Entity](ctx, c, c.inEnv("/entities"), filterQuery(filter), filter.Limit)
}

// Query implements Backend.
func (c *Client) Query(ctx context.Context, q backend.Query) (*backend.QueryResult, error) {
	if q.Where+q.Columns+q.Sort+q.CountBy == "" && !q.Reverse { // every server has this route, and it is paged
		entities, err := c.Entities(ctx, q.EntityFilter)
		return &backend.QueryResult{Entities: entities}, err
	}
	return get[*backend.QueryResult](ctx, c, c.inEnv("/query"), filterQuery(q.EntityFilter,
		"columns", q.Columns, "sort", q.Sort, "countBy", q.CountBy, "reverse", strconv.FormatBool(q.Reverse)))
}

// Impact implements Backend.
func (c *Client) Impact(ctx context.Context, entityType, nameOrID string) ([]backend.Impacted, error) {
	return get[[]backend.Impacted](ctx, c, c.inEnv("/entities", nameOrID, "impact"), query("entityType", entityType))
}

// Audit implements Backend.
func (c *Client) Audit(ctx context.Context) (*planner.Audit, error) {
	return get[*planner.Audit](ctx, c, c.inEnv("/audit"), nil)
}

// Definitions implements Backend.
func (c *Client) Definitions(ctx context.Context, kind kinds.Kind) ([]value.Value, error) {
	return get[[]value.Value](ctx, c, c.inProject("/"+strings.ReplaceAll(kind.Block(), "_", "-")+"s"), nil)
}

// DiffEnvironments implements Backend.
func (c *Client) DiffEnvironments(ctx context.Context, from, to string) (*backend.EnvironmentDiff, error) {
	return get[*backend.EnvironmentDiff](ctx, c, c.inProject("/envs", from, "diff"), query("to", to))
}

// ExportVariables implements Backend.
func (c *Client) ExportVariables(ctx context.Context, entityType, where string) (backend.Variables, error) {
	return get[backend.Variables](ctx, c, c.inEnv("/export"),
		query("format", "tfvars", "entityType", entityType, "where", where))
}
