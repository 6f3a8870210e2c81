package views

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"terrantula/command/backend"
	"terrantula/config/kinds"
	"terrantula/state"
)

// maxCell is the width at which a value in a table is clipped.
const maxCell = 48

// Entities writes a table of entities.
func (t *Text) Entities(entities []backend.Entity) {
	if len(entities) == 0 {
		t.Linef("No entities.")
		return
	}
	rows := make([][]string, len(entities))
	for i, e := range entities {
		rows[i] = []string{e.EntityType, e.Name, e.State, strings.Join(e.Cells, ", "), pairs(e.Labels), pairs(e.Metrics)}
	}
	t.Table([]string{"TYPE", "NAME", "STATE", "CELLS", "LABELS", "METRICS"}, rows)
}

func pairs(object kinds.Value) string {
	var parts []string
	for key, value := range object.Members() {
		if value.Shape() == kinds.TextShape {
			parts = append(parts, key+"="+value.Scalar())
		} else {
			parts = append(parts, key+"="+value.String())
		}
	}
	return kinds.Clip(strings.Join(parts, ", "), maxCell)
}

// Entity writes one entity in the manner of a blueprint.
func (t *Text) Entity(e backend.Entity) {
	item := kinds.Entity{
		Type: e.EntityType, Name: e.Name, State: e.State, Properties: e.Properties,
		Labels: e.Labels, Cells: e.Cells, PreventDestroy: e.PreventDestroy,
	}
	b := blockOf(e.Address(), item.Wire().With("id", kinds.Text(e.ID)).With("metrics", e.Metrics), false)
	differ{Text: t, flush: true}.whole(0, unchanged, b.header+" ", b.attributes, "")
}

// Relationships writes a table of relationships.
func (t *Text) Relationships(relationships []backend.Relationship) {
	if len(relationships) == 0 {
		t.Linef("No relationships.")
		return
	}
	rows := make([][]string, len(relationships))
	for i, r := range relationships {
		rows[i] = []string{r.RelationshipType, r.From, r.To, r.State, pairs(r.Properties)}
	}
	t.Table([]string{"TYPE", "FROM", "TO", "STATE", "PROPERTIES"}, rows)
}

// Environments writes a table of environments.
func (t *Text) Environments(envs []*state.Environment) {
	rows := make([][]string, len(envs))
	for i, env := range envs {
		rows[i] = []string{env.Name, timestamp(env.CreatedAt)}
	}
	t.Table([]string{"NAME", "CREATED"}, rows)
}

func timestamp(at time.Time) string { return at.UTC().Format("2006-01-02 15:04 UTC") }

// Cells writes a table of cells with their members and the capacity used.
func (t *Text) Cells(cells []backend.Cell) {
	if len(cells) == 0 {
		t.Linef("No cells.")
		return
	}
	rows := make([][]string, len(cells))
	for i, cell := range cells {
		var capacity []string
		for _, c := range cell.Capacity {
			used := cmp.Or(c.Used.Scalar(), "?")
			capacity = append(capacity, fmt.Sprintf("%s of %s: %s/%s", c.Aggregate, c.Metric, used, c.Max))
		}
		rows[i] = []string{cell.Name, cell.EntityType, cell.PlacementPolicy, kinds.Some(cell.Members, 4), strings.Join(capacity, ", ")}
	}
	t.Table([]string{"NAME", "TYPE", "POLICY", "MEMBERS", "CAPACITY"}, rows)
}

// Projects writes a table of projects.
func (t *Text) Projects(projects []*state.Project) {
	rows := make([][]string, len(projects))
	for i, project := range projects {
		rows[i] = []string{project.Org, project.Name, strconv.FormatUint(project.Revision, 10), timestamp(project.CreatedAt)}
	}
	t.Table([]string{"ORG", "NAME", "REVISION", "CREATED"}, rows)
}

// Tokens writes a table of tokens.
func (t *Text) Tokens(tokens []backend.Token) {
	if len(tokens) == 0 {
		t.Linef("No tokens.")
		return
	}
	rows := make([][]string, len(tokens))
	for i, token := range tokens {
		role, env, expires := token.Role, "all", "never"
		if token.PlanOnly {
			role += ", plan only"
		}
		if token.OnlyEnv != nil {
			env = *token.OnlyEnv
		}
		if token.ExpiresAt != nil {
			expires = timestamp(*token.ExpiresAt)
		}
		rows[i] = []string{token.ID[:min(8, len(token.ID))], token.Name, role, env, timestamp(token.CreatedAt), expires}
	}
	t.Table([]string{"ID", "NAME", "ROLE", "ENV", "CREATED", "EXPIRES"}, rows)
}
