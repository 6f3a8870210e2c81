package bolt

import (
	"slices"

	"terrantula/state"
)

// The top-level bucket "meta" holds the format's name, its version and the catalog's id. The bucket "projects" holds
// one bucket for each organisation and project, with a bucket for each table, index and counter. One that is absent is
// empty. A table's value is a record in JSON with its checksum, an index's is the record's key, and a counter's is a
// decimal number. Writes and `catalog check` follow from the declarations in this file.

// tables are all the tables of a project. Their names and keys are the file's
// format: see fixtures/formats/README.md before changing any.
var tables = []checkable{
	projects, environments, definitions, entities, relationships, events, terraformReads, lastSeen, revisions, edits,
	tokens, secretValues, runs, sourceHealth, unmanaged, notifications, deletedEntities,
}

// projectKey is the key of the only record in projects.
var projectKey = keyOf("project")

var (
	projects = &table[state.Project]{
		name: "project",
		key:  func(*state.Project) key { return projectKey },
	}
	environments = &table[state.Environment]{
		name: "environments",
		key:  func(e *state.Environment) key { return keyOf(e.Name) },
	}
	definitions = &table[state.Definition]{
		name: "definitions",
		key:  func(d *state.Definition) key { return keyOf(d.Env, d.Address.Kind.String(), d.Address.Name) },
	}
	terraformReads = &table[state.TerraformRead]{
		name: "terraform-reads",
		key:  func(r *state.TerraformRead) key { return keyOf(r.Env, r.Tag, r.Lineage) },
	}
	lastSeen = &table[state.LastSeen]{
		name:    "sightings",
		key:     func(s *state.LastSeen) key { return keyOf(s.Env, s.EntityID) },
		indexes: []*index[state.LastSeen]{missingEntities, unwatchedEntities},
	}
	missingEntities = &index[state.LastSeen]{"sightings.missing", func(s *state.LastSeen) []key {
		return oneKeyIf(s.Missing, s.Env, s.EntityID)
	}}
	unwatchedEntities = &index[state.LastSeen]{"sightings.unwatched", func(s *state.LastSeen) []key {
		return oneKeyIf(s.Unwatched, s.Env, s.EntityID)
	}}
	sourceHealth = &table[state.SourceHealth]{
		name: "source-health",
		key:  func(h *state.SourceHealth) key { return keyOf(h.Env, h.Source) },
	}
	unmanaged = &table[state.Unmanaged]{
		name: "unmanaged",
		key:  func(u *state.Unmanaged) key { return keyOf(u.Env, u.Source) },
	}
	notifications = &table[state.Notification]{
		name: "notifications",
		key:  func(n *state.Notification) key { return keyOf(n.Env, n.ID) },
	}
	deletedEntities = &table[state.DeletedEntity]{
		name: "deleted-entities",
		key:  func(d *state.DeletedEntity) key { return keyOf(d.Env, d.Type, d.Name) },
	}
)

// Entities are kept by name, not id, since that is how every plan asks for them.
var (
	entities = &table[state.Entity]{
		name:     "entities",
		key:      func(e *state.Entity) key { return keyOf(e.Env, e.Type, e.Name) },
		identity: entitiesByID,
		indexes:  []*index[state.Entity]{entitiesByID, entitiesByCell, entitiesByOwner},
		counters: []*index[state.Entity]{entityCounts},
	}
	entitiesByID   = &index[state.Entity]{"entities.id", func(e *state.Entity) []key { return oneKey(e.ID) }}
	entitiesByCell = &index[state.Entity]{"entities.cell", func(e *state.Entity) (keys []key) {
		for _, cell := range e.Cells {
			keys = append(keys, keyOf(e.Env, cell, e.Type, e.Name))
		}
		return slices.Compact(keys)
	}}
	entitiesByOwner = &index[state.Entity]{"entities.owner", func(e *state.Entity) []key {
		return oneKeyIf(e.Owner != "", e.Env, e.Owner, e.Type, e.Name)
	}}
	entityCounts = &index[state.Entity]{"entities.count", func(e *state.Entity) []key { return oneKey(e.Env, e.Type) }}
)

var (
	relationships = &table[state.Relationship]{
		name:     "relationships",
		key:      func(r *state.Relationship) key { return keyOf(r.Env, r.Type, r.FromID, r.ToID) },
		identity: relationshipsByID,
		indexes:  []*index[state.Relationship]{relationshipsByID, relationshipsByTarget, relationshipsByOwner},
		counters: []*index[state.Relationship]{incomingCounts},
	}
	relationshipsByID = &index[state.Relationship]{"relationships.id", func(r *state.Relationship) []key {
		return oneKey(r.ID)
	}}
	relationshipsByTarget = &index[state.Relationship]{"relationships.target", func(r *state.Relationship) []key {
		return oneKey(r.Env, r.Type, r.ToID, r.FromID)
	}}
	relationshipsByOwner = &index[state.Relationship]{"relationships.owner", func(r *state.Relationship) []key {
		return oneKeyIf(r.Owner != "", r.Env, r.Owner, r.Type, r.FromID, r.ToID)
	}}
	incomingCounts = &index[state.Relationship]{"relationships.count", func(r *state.Relationship) []key {
		return oneKey(r.Env, r.Type, r.ToID, r.State)
	}}
)

var (
	events = &table[state.Event]{
		name:     "events",
		key:      func(e *state.Event) key { return keyOf(e.ID) },
		indexes:  []*index[state.Event]{eventsByEnv, eventsByEntity, eventsByTime, liveEventsByTime},
		counters: []*index[state.Event]{openEventCounts},
	}
	eventsByEnv    = &index[state.Event]{"events.env", func(e *state.Event) []key { return oneKey(e.Env, e.ID) }}
	eventsByEntity = &index[state.Event]{"events.entity", func(e *state.Event) []key {
		return oneKey(e.EntityID, e.ID)
	}}
	eventsByTime = &index[state.Event]{"events.time", func(e *state.Event) []key {
		return oneKey(e.Env, descending(sortableTime(e.DetectedAt)), e.ID)
	}}
	liveEventsByTime = &index[state.Event]{"events.live", func(e *state.Event) []key {
		return oneKeyIf(e.IsLive(), e.Env, descending(sortableTime(e.DetectedAt)), e.ID)
	}}
	// openEventCounts counts live events by the time from which they are open: 0, or the end of their snooze.
	openEventCounts = &index[state.Event]{"events.count", func(e *state.Event) []key {
		var opens uint64
		if e.Status == state.Snoozed {
			opens = sortableTime(e.SnoozedUntil)
		}
		return oneKeyIf(e.IsLive(), e.Env, ascending(opens))
	}}
)

var (
	revisions = &table[state.Revision]{
		name: "revisions",
		key:  func(r *state.Revision) key { return keyOf(descending(r.Number)) },
	}
	edits = &table[editBlock]{
		name:    "edits",
		key:     func(b *editBlock) key { return keyOf(ascending(b.Revision), ascending(b.Position)) },
		indexes: []*index[editBlock]{editsByEntity},
	}
	editsByEntity = &index[editBlock]{"edits.entity", func(b *editBlock) []key {
		keys := make([]key, len(b.EntityIDs))
		place := keyOf(descending(b.Revision), ascending(b.Position))
		for i, id := range b.EntityIDs {
			keys[i] = keyOf(id) + place
		}
		return keys
	}}
)

var (
	tokens = &table[state.Token]{
		name:    "tokens",
		key:     func(t *state.Token) key { return keyOf(t.ID) },
		indexes: []*index[state.Token]{tokensByHash},
	}
	tokensByHash = &index[state.Token]{"tokens.hash", func(t *state.Token) []key { return oneKey(t.Hash) }}

	secretValues = &table[state.SecretValue]{
		name: "secret-values",
		key:  func(v *state.SecretValue) key { return keyOf(v.Env, v.Name) },
	}
)

var (
	runs = &table[state.Run]{
		name:    "runs",
		key:     func(r *state.Run) key { return keyOf(r.ID) },
		indexes: []*index[state.Run]{runsByEnv, runsByTime, unfinishedRunsByTime},
	}
	runsByEnv  = &index[state.Run]{"runs.env", func(r *state.Run) []key { return oneKey(r.Env, r.ID) }}
	runsByTime = &index[state.Run]{"runs.time", func(r *state.Run) []key {
		return oneKey(r.Env, descending(sortableTime(r.CreatedAt)), r.ID)
	}}
	unfinishedRunsByTime = &index[state.Run]{"runs.unfinished", func(r *state.Run) []key {
		return oneKeyIf(!r.IsFinished(), r.Env, descending(sortableTime(r.CreatedAt)), r.ID)
	}}
)

func oneKey(parts ...string) []key { return []key{keyOf(parts...)} }

func oneKeyIf(listed bool, parts ...string) []key {
	if !listed {
		return nil
	}
	return oneKey(parts...)
}
