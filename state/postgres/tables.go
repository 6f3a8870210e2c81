package postgres

import (
	"math"

	"terrantula/state"
)

// table describes how one type of record is kept: as JSON, beside the project and
// the columns that are derived from it.
type table[R any] struct {
	layout
	values   func(*R) row
	counters []*counterTable[R]
}

// counterTable is a table that counts, for each key, the records that have it. A row whose count reaches zero is
// deleted.
type counterTable[R any] struct {
	layout
	keys func(*R) []row
}

// layout names a table and its derived columns.
type layout struct {
	name     string
	identity []column // with the project, the primary key
	others   []column
	// idFirst is set if the project is the last column of the primary key instead of the first.
	idFirst bool
	// addedIn is the format that added the table, or 0 if every format has it.
	addedIn int
}

type column struct{ name, sqlType string }

// row holds a string, an int64 or a bool for each derived column, and then nils.
type row [6]any

func texts(names ...string) (columns []column) {
	for _, name := range names {
		columns = append(columns, column{name, "text"})
	}
	return columns
}

func bigint(name string) column  { return column{name, "bigint"} }
func boolean(name string) column { return column{name, "boolean"} }

// tables are all the tables of records.
var tables = []checkable{
	projects, environments, definitions, entities, relationships, events, terraformReads, lastSeen,
	revisions, edits, tokens, secretValues, runs, sourceHealth, unmanaged, notifications, deletedEntities,
}

var projects = &table[state.Project]{
	layout: layout{name: "projects", identity: texts("org", "name")},
	values: func(p *state.Project) row { return row{p.Org, p.Name} },
}

var environments = &table[state.Environment]{
	layout: layout{name: "environments", identity: texts("name")},
	values: func(e *state.Environment) row { return row{e.Name} },
}

var definitions = &table[state.Definition]{
	layout: layout{name: "definitions", identity: texts("env", "kind", "name")},
	values: func(d *state.Definition) row { return row{d.Env, d.Address.Kind.String(), d.Address.Name} },
}

var entities = &table[state.Entity]{
	layout: layout{
		name: "entities", identity: texts("id"), idFirst: true, others: texts("env", "type", "name", "owner"),
	},
	values: func(e *state.Entity) row { return row{e.ID, e.Env, e.Type, e.Name, e.Owner} },
	counters: []*counterTable[state.Entity]{{
		layout{name: "entity_counts", identity: texts("env", "type")},
		func(e *state.Entity) []row { return []row{{e.Env, e.Type}} },
	}, {
		layout{name: "memberships", identity: texts("env", "cell_digest", "type", "name")},
		func(e *state.Entity) (keys []row) {
			for _, cell := range e.Cells {
				keys = append(keys, row{e.Env, digest(cell), e.Type, e.Name})
			}
			return keys
		},
	}},
}

var relationships = &table[state.Relationship]{
	layout: layout{
		name: "relationships", identity: texts("id"), idFirst: true,
		others: texts("env", "type", "from_id", "to_id", "owner"),
	},
	values: func(r *state.Relationship) row { return row{r.ID, r.Env, r.Type, r.FromID, r.ToID, r.Owner} },
	counters: []*counterTable[state.Relationship]{{
		layout{name: "arrival_counts", identity: texts("env", "type", "to_id", "state")},
		func(r *state.Relationship) []row { return []row{{r.Env, r.Type, r.ToID, r.State}} },
	}},
}

var events = &table[state.Event]{
	layout: layout{
		name: "events", identity: texts("id"), idFirst: true,
		others: append(texts("env", "entity_id", "field_digest"), boolean("live"), bigint("recency")),
	},
	values: func(e *state.Event) row {
		return row{e.ID, e.Env, e.EntityID, fieldDigest(e), e.IsLive(), recency(e.DetectedAt)}
	},
	counters: []*counterTable[state.Event]{{
		// Live events, by the microsecond from which they are open.
		layout{name: "opening_counts", identity: append(texts("env"), bigint("opens"))},
		func(e *state.Event) []row {
			switch e.Status {
			case state.Open:
				return []row{{e.Env, int64(math.MinInt64)}}
			case state.Snoozed:
				return []row{{e.Env, e.SnoozedUntil.UnixMicro()}}
			}
			return nil
		},
	}},
}

// fieldDigest tells a relationship type from a property of the same name.
func fieldDigest(e *state.Event) string {
	if e.IsAboutRelationship() {
		return "r" + digest(e.Field)
	}
	return digest(e.Field)
}

var terraformReads = &table[state.TerraformRead]{
	layout: layout{name: "terraform_reads", identity: texts("env", "tag_digest", "lineage_digest")},
	values: func(r *state.TerraformRead) row { return row{r.Env, digest(r.Tag), digest(r.Lineage)} },
}

var lastSeen = &table[state.LastSeen]{
	layout:   layout{name: "sightings", identity: texts("env", "entity_id")},
	values:   func(s *state.LastSeen) row { return row{s.Env, s.EntityID} },
	counters: []*counterTable[state.LastSeen]{missingEntities, unwatchedEntities},
}

var missingEntities = &counterTable[state.LastSeen]{
	layout{name: "missing_entities", identity: texts("env", "entity_id")},
	func(s *state.LastSeen) []row { return oneRowIf(s.Missing, row{s.Env, s.EntityID}) },
}

var unwatchedEntities = &counterTable[state.LastSeen]{
	layout{name: "unwatched_entities", identity: texts("env", "entity_id"), addedIn: 2},
	func(s *state.LastSeen) []row { return oneRowIf(s.Unwatched, row{s.Env, s.EntityID}) },
}

func oneRowIf(listed bool, key row) []row {
	if !listed {
		return nil
	}
	return []row{key}
}

var sourceHealth = &table[state.SourceHealth]{
	layout: layout{name: "source_health", identity: texts("env", "source"), addedIn: 2},
	values: func(h *state.SourceHealth) row { return row{h.Env, h.Source} },
}

var unmanaged = &table[state.Unmanaged]{
	layout: layout{name: "unmanaged", identity: texts("env", "source"), addedIn: 2},
	values: func(u *state.Unmanaged) row { return row{u.Env, u.Source} },
}

var notifications = &table[state.Notification]{
	layout: layout{name: "notifications", identity: texts("env", "id"), addedIn: 2},
	values: func(n *state.Notification) row { return row{n.Env, n.ID} },
}

var deletedEntities = &table[state.DeletedEntity]{
	layout: layout{name: "deleted_entities", identity: texts("env", "type", "name"), addedIn: 2},
	values: func(d *state.DeletedEntity) row { return row{d.Env, d.Type, d.Name} },
}

var revisions = &table[state.Revision]{
	layout: layout{name: "revisions", identity: []column{bigint("revision")}},
	values: func(r *state.Revision) row { return row{toBigint(r.Number)} },
}

// storedEdit is an edit together with its revision and its position in that revision.
type storedEdit struct {
	Revision uint64     `json:"revision"`
	Position int64      `json:"position"`
	Edit     state.Edit `json:"edit"`
}

var edits = &table[storedEdit]{
	layout: layout{
		name: "edits", identity: []column{bigint("revision"), bigint("position")}, others: texts("entity_id"),
	},
	values: func(e *storedEdit) row { return row{toBigint(e.Revision), e.Position, e.Edit.EntityID()} },
}

var tokens = &table[state.Token]{
	layout: layout{name: "tokens", identity: texts("id"), others: texts("hash")},
	values: func(t *state.Token) row { return row{t.ID, t.Hash} },
}

var secretValues = &table[state.SecretValue]{
	layout: layout{name: "secret_values", identity: texts("env", "name")},
	values: func(v *state.SecretValue) row { return row{v.Env, v.Name} },
}

var runs = &table[state.Run]{
	layout: layout{
		name: "runs", identity: texts("id"), idFirst: true,
		others: append(texts("env"), boolean("live"), bigint("recency")),
	},
	values: func(r *state.Run) row { return row{r.ID, r.Env, !r.IsFinished(), recency(r.CreatedAt)} },
}
