package server

import (
	"cmp"
	"strings"

	"terrantula/command/backend"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/planner"
	"terrantula/state"
)

func (c *call) entityFilter() backend.EntityFilter {
	filter := backend.EntityFilter{
		EntityType: c.text("entityType"), State: c.text("state"), Cell: c.text("cell"), Labels: map[string]string{},
		Where: c.expression("where"),
	}
	for _, label := range c.URL.Query()["label"] {
		key, value, ok := strings.Cut(label, "=")
		filter.Labels[key] = value
		if !ok {
			c.inputErr = kinds.Refuse(kinds.Malformed, "the parameter label must be KEY=VALUE")
		}
	}
	return filter
}

func listEntities(c *call) ([]backend.Entity, error) {
	filter := c.entityFilter()
	return page(c, func(after entityPosition, limit int) ([]backend.Entity, error) {
		filter.After = state.EntityKey(after)
		filter.Limit = limit
		return c.catalog.Entities(c.ctx, filter)
	}, func(e backend.Entity) entityPosition { return entityPosition{e.EntityType, e.Name} })
}

func queryEntities(c *call) (*backend.QueryResult, error) {
	query := backend.Query{
		EntityFilter: c.entityFilter(), Reverse: c.flag("reverse"),
		Columns: c.expression("columns"), Sort: c.expression("sort"), CountBy: c.expression("countBy"),
	}
	if c.inputErr != nil {
		return nil, c.inputErr
	}
	return c.catalog.Query(c.ctx, query)
}

func getImpact(c *call) ([]backend.Impacted, error) {
	return c.catalog.Impact(c.ctx, c.text("entityType"), c.PathValue("name"))
}

func audit(c *call) (*planner.Audit, error) { return c.catalog.Audit(c.ctx) }

func diffEnvironments(c *call) (*backend.EnvironmentDiff, error) {
	return c.catalog.DiffEnvironments(c.ctx, c.catalog.Scope.Env, cmp.Or(c.text("to"), c.catalog.OnlyEnv, kinds.Default))
}

func getEntity(c *call) (backend.Entity, error) {
	return c.catalog.Entity(c.ctx, c.text("entityType"), c.PathValue("name"))
}

func listRelationships(c *call) ([]backend.Relationship, error) {
	return page(c, func(after relationshipPosition, limit int) ([]backend.Relationship, error) {
		return c.catalog.Relationships(c.ctx, backend.RelationshipFilter{
			RelationshipType: c.text("relationshipType"), From: c.text("from"), To: c.text("to"),
			After: state.RelationshipKey(after), Limit: limit,
		})
	}, func(r backend.Relationship) relationshipPosition {
		return relationshipPosition{r.RelationshipType, r.FromID, r.ToID}
	})
}

func listCells(c *call) ([]backend.Cell, error) { return c.catalog.Cells(c.ctx) }

// exportReply is a backend.ExportBody or, with format=tfvars, backend.Variables.
type exportReply struct {
	Items []value.Value `json:"items,omitzero"`
	Fleet value.Value   `json:"fleet,omitzero"`
}

func export(c *call) (exportReply, error) {
	asVariables := parameter(c, "format", "json or tfvars", false, func(text string) (bool, bool) {
		return text == "tfvars", text == "tfvars" || text == "json"
	})
	entityType, where := c.text("entityType"), c.expression("where")
	switch {
	case c.inputErr != nil:
		return exportReply{}, c.inputErr
	case asVariables:
		variables, err := c.catalog.ExportVariables(c.ctx, entityType, where)
		return exportReply{Fleet: variables.Fleet}, err
	case entityType != "" || where != "":
		return exportReply{}, kinds.Refuse(kinds.Malformed, "the parameters entityType and where go with format=tfvars")
	}
	items, err := c.catalog.Export(c.ctx)
	if items == nil { // an empty list is still sent
		items = []value.Value{}
	}
	return exportReply{Items: items}, err
}
