package views

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"terrantula/command/backend"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/state"
)

// maxCell is the width at which a value in a table is clipped.
const maxCell = 48

func formatPairs(object value.Value) string {
	var parts []string
	for key, val := range object.Members() {
		if val.Shape() == value.TextShape {
			parts = append(parts, key+"="+val.Scalar())
		} else {
			parts = append(parts, key+"="+val.String())
		}
	}
	return words.Clip(strings.Join(parts, ", "), maxCell)
}

// Relationships writes a table of relationships.
func (t *Text) Relationships(relationships []backend.Relationship) {
	header := []string{"TYPE", "FROM", "TO", "STATE", "PROPERTIES"}
	writeTable(t, relationships, "No relationships.", header, func(r backend.Relationship) []string {
		return []string{r.RelationshipType, r.From, r.To, r.State, formatPairs(r.Properties)}
	})
}

// Environments writes a table of environments.
func (t *Text) Environments(envs []*state.Environment) {
	header := []string{"NAME", "CREATED"}
	writeTable(t, envs, "No environments.", header, func(env *state.Environment) []string {
		return []string{env.Name, timestamp(env.CreatedAt)}
	})
}

func timestamp(at time.Time) string { return at.UTC().Format("2006-01-02 15:04 UTC") }

// Cells writes a table of cells with their members and the capacity used.
func (t *Text) Cells(cells []backend.Cell) {
	header := []string{"NAME", "TYPE", "POLICY", "MEMBERS", "CAPACITY"}
	writeTable(t, cells, "No cells.", header, func(cell backend.Cell) []string {
		var capacity []string
		for _, c := range cell.Capacity {
			used := cmp.Or(c.Used.Scalar(), "?")
			capacity = append(capacity, fmt.Sprintf("%s of %s: %s/%s", c.Aggregate, c.Metric, used, c.Max))
		}
		return []string{
			cell.Name, cell.EntityType, cell.PlacementPolicy, words.List(cell.Members, 4), strings.Join(capacity, ", "),
		}
	})
}

// Projects writes a table of projects.
func (t *Text) Projects(projects []*state.Project) {
	header := []string{"ORG", "NAME", "REVISION", "CREATED"}
	writeTable(t, projects, "No projects.", header, func(project *state.Project) []string {
		return []string{
			project.Org, project.Name, strconv.FormatUint(project.Revision, 10), timestamp(project.CreatedAt),
		}
	})
}

// Tokens writes a table of tokens.
func (t *Text) Tokens(tokens []backend.Token) {
	header := []string{"ID", "NAME", "ROLE", "ENV", "CREATED", "EXPIRES"}
	writeTable(t, tokens, "No tokens.", header, func(token backend.Token) []string {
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
		return []string{words.ShortID(token.ID), token.Name, role, env, timestamp(token.CreatedAt), expires}
	})
}
