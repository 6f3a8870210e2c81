package postgres

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"terrantula/state"
)

// reader implements state.Reader, for one goroutine at a time.
type reader struct {
	*transaction
	key    state.ProjectKey
	number int32  // identifies the project in every table; 0 if it does not exist
	record []byte // the project's record, as JSON
}

func (r *reader) CatalogID() string { return r.catalogID }

func (r *reader) Project() (*state.Project, error) {
	if err := r.usable(); err != nil || r.number == 0 {
		return nil, err
	}
	project, err := decode[state.Project](r.record)
	return project, r.fail(err)
}

func (r *reader) Environments() ([]*state.Environment, error) {
	return queryAll[state.Environment](r, "SELECT record FROM environments WHERE project = $1 ORDER BY name")
}

func (r *reader) Environment(name string) (*state.Environment, error) {
	return queryOne[state.Environment](r, "SELECT record FROM environments WHERE project = $1 AND name = $2", name)
}

func (r *reader) DefinitionsFor(env string) ([]*state.Definition, error) {
	found, err := queryAll[state.Definition](r,
		"SELECT record FROM definitions WHERE project = $1 AND env IN ('', $2)", env)
	slices.SortFunc(found, (*state.Definition).Compare)
	return found, err
}

func (r *reader) Definitions() ([]*state.Definition, error) {
	found, err := queryAll[state.Definition](r, "SELECT record FROM definitions WHERE project = $1")
	slices.SortFunc(found, (*state.Definition).Compare)
	return found, err
}

func (r *reader) EntitiesByKey(env string, keys []state.EntityKey) ([]*state.Entity, error) {
	return byEntityKey(r, entities, env, keys)
}

func (r *reader) EntitiesByID(ids []string) ([]*state.Entity, error) {
	return recordsByPosition[state.Entity](r, len(ids),
		forEachKey("$2", "SELECT record FROM entities WHERE id = key AND "+inProject), ids)
}

// entitiesAfter returns the SQL condition for the entities that follow a cursor, and the key to pass as $3 and $4. An
// entityType of "" selects all types. The condition is "" if no entity can follow the cursor.
func entitiesAfter(entityType string, after state.EntityKey) (condition string, start state.EntityKey) {
	switch {
	case entityType == "":
		return "(type, name) > ($3, $4)", after
	case after.Type > entityType:
		return "", after
	case after.Type < entityType:
		after = state.EntityKey{Type: entityType}
	}
	return "type = $3 AND name > $4", after
}

func (r *reader) Entities(query state.EntityQuery) iter.Seq2[*state.Entity, error] {
	condition, start := entitiesAfter(query.Type, query.After)
	if condition == "" {
		return state.Empty.Entities(query)
	}
	sql := "SELECT record FROM entities WHERE project = $1 AND env = $2 AND " + condition +
		" ORDER BY type, name LIMIT $5"
	var cell []any
	if query.Cell != "" {
		cell = []any{digest(query.Cell)}
		sql = `
			SELECT record FROM memberships AS member,
			LATERAL (SELECT record FROM entities
				WHERE project = $1 AND env = $2 AND type = member.type AND name = member.name OFFSET 0) AS found
			WHERE project = $1 AND env = $2 AND cell_digest = $5 AND ` + condition + " ORDER BY type, name LIMIT $6"
	}
	return paged(r, sql, func(last *state.Entity) []any {
		after := start
		if last != nil {
			after = last.Key()
		}
		return append([]any{query.Env, after.Type, after.Name}, cell...)
	})
}

func (r *reader) EntityKeys(env, entityType string, after state.EntityKey, limit int) ([]state.EntityKey, error) {
	condition, start := entitiesAfter(entityType, after)
	if condition == "" {
		return nil, r.usable()
	}
	return r.entityKeys("project = $1 AND env = $2 AND "+condition+" ORDER BY type, name LIMIT $5", env, start.Type,
		start.Name, limit)
}

func (r *reader) entityKeys(where string, arguments ...any) (keys []state.EntityKey, err error) {
	err = r.query("SELECT type, name FROM entities WHERE "+where, arguments, func(rows pgx.Rows) error {
		keys = append(keys, state.EntityKey{Type: scanText(rows, 0), Name: scanText(rows, 1)})
		return nil
	})
	return keys, err
}

func (r *reader) CountEntities(env string) (map[string]int, error) {
	counts := map[string]int{}
	const sql = "SELECT type, count FROM entity_counts WHERE project = $1 AND env = $2"
	return counts, r.query(sql, []any{env}, func(rows pgx.Rows) error {
		var entityType string
		var count int
		err := rows.Scan(&entityType, &count)
		counts[unescape(entityType)] = count
		return err
	})
}

func (r *reader) OwnedEntities(env, owner string) ([]state.EntityKey, error) {
	keys, err := r.entityKeys(ownedBy, env, owner)
	slices.SortFunc(keys, state.EntityKey.Compare)
	return keys, err
}

func scanText(rows pgx.Rows, column int) string { return unescape(string(rows.RawValues()[column])) }

func (r *reader) RelationshipByID(id string) (*state.Relationship, error) {
	return queryOne[state.Relationship](r, "SELECT record FROM relationships WHERE id = $2 AND "+inProject, id)
}

func (r *reader) RelationshipsFrom(env, relationshipType string, entityIDs []string) ([]*state.Relationship, error) {
	order := func(a, b *state.Relationship) int { return compareKeys(a.Key(), b.Key()) }
	const sql = "SELECT record FROM relationships WHERE project = $1 AND env = $2 AND type = $3 AND from_id = key"
	return recordsForIDs(r, entityIDs, order, sql, env, relationshipType)
}

func (r *reader) RelationshipsInto(env, relationshipType string, entityIDs []string) ([]*state.Relationship, error) {
	order := func(a, b *state.Relationship) int {
		return cmp.Or(strings.Compare(a.ToID, b.ToID), strings.Compare(a.FromID, b.FromID))
	}
	return recordsForIDs(r, entityIDs, order,
		"SELECT record FROM relationships WHERE to_id = key AND type = $3 AND "+inEnv, env, relationshipType)
}

func compareKeys(a, b state.RelationshipKey) int {
	return cmp.Or(strings.Compare(a.Type, b.Type), strings.Compare(a.FromID, b.FromID), strings.Compare(a.ToID, b.ToID))
}

func (r *reader) CountRelationshipsInto(env, relationshipType string, entityIDs []string) ([]map[string]int, error) {
	counts := make([]map[string]int, len(entityIDs))
	if len(entityIDs) == 0 {
		return counts, r.usable()
	}
	for i := range counts {
		counts[i] = map[string]int{}
	}
	sql := forEachKey("$4",
		"SELECT state, count FROM arrival_counts WHERE project = $1 AND env = $2 AND type = $3 AND to_id = key")
	return counts, r.query(sql, []any{env, relationshipType, entityIDs}, func(rows pgx.Rows) error {
		var position, count int
		if err := rows.Scan(&position, nil, &count); err != nil {
			return err
		}
		counts[position-1][scanText(rows, 1)] = count
		return nil
	})
}

func (r *reader) Relationships(query state.RelationshipQuery) iter.Seq2[*state.Relationship, error] {
	start := query.After
	condition := "(type, from_id, to_id) > ($3, $4, $5)"
	if query.Type != "" {
		if start.Type > query.Type {
			return state.Empty.Relationships(query)
		} else if start.Type < query.Type {
			start = state.RelationshipKey{Type: query.Type}
		}
		condition = "type = $3 AND (from_id, to_id) > ($4, $5)"
	}
	sql := "SELECT record FROM relationships WHERE project = $1 AND env = $2 AND " + condition +
		" ORDER BY type, from_id, to_id LIMIT $6"
	return paged(r, sql, func(last *state.Relationship) []any {
		after := start
		if last != nil {
			after = last.Key()
		}
		return []any{query.Env, after.Type, after.FromID, after.ToID}
	})
}

func (r *reader) OwnedRelationships(env, owner string) (keys []state.RelationshipKey, err error) {
	const sql = "SELECT type, from_id, to_id FROM relationships WHERE " + ownedBy
	err = r.query(sql, []any{env, owner}, func(rows pgx.Rows) error {
		keys = append(keys,
			state.RelationshipKey{Type: scanText(rows, 0), FromID: scanText(rows, 1), ToID: scanText(rows, 2)})
		return nil
	})
	slices.SortFunc(keys, compareKeys)
	return keys, err
}

func (r *reader) EventsByPrefix(env, prefix string, limit int) ([]*state.Event, error) {
	return byPrefix(r, events, env, prefix, limit)
}

func (r *reader) EventsByID(env, after string) iter.Seq2[*state.Event, error] {
	const sql = "SELECT record FROM events WHERE " + inEnv + " AND id > $3 ORDER BY id LIMIT $4"
	return paged(r, sql, func(last *state.Event) []any {
		if last == nil {
			return []any{env, after}
		}
		return []any{env, last.ID}
	})
}

func (r *reader) EventsOf(entityIDs []string) ([]*state.Event, error) {
	order := func(a, b *state.Event) int {
		return cmp.Or(strings.Compare(a.EntityID, b.EntityID), strings.Compare(a.ID, b.ID))
	}
	return recordsForIDs(r, entityIDs, order, "SELECT record FROM events WHERE entity_id = key AND "+inProject)
}

func (r *reader) Events(query state.EventQuery) iter.Seq2[*state.Event, error] {
	return paged(r, newestFirst(events.name, query.Live), func(last *state.Event) []any {
		after := query.After
		if last != nil {
			after = last.Cursor()
		}
		return []any{query.Env, recency(query.Since), cursorRecency(after.DetectedAt, after.ID), after.ID}
	})
}

// cursorRecency puts the zero cursor before all records.
func cursorRecency(t time.Time, id string) int64 {
	if id == "" && t.IsZero() {
		return math.MinInt64
	}
	return recency(t)
}

func (r *reader) CountOpenEvents(env string, now time.Time) (open int, err error) {
	const sql = "SELECT coalesce(sum(count), 0)::bigint FROM opening_counts " +
		"WHERE project = $1 AND env = $2 AND opens <= $3"
	err = r.query(sql, []any{env, now.UnixMicro()}, func(rows pgx.Rows) error { return rows.Scan(&open) })
	return open, err
}

func (r *reader) TerraformReads(env string) ([]*state.TerraformRead, error) {
	const sql = "SELECT record FROM terraform_reads WHERE project = $1 AND env = $2"
	reads, err := queryAll[state.TerraformRead](r, sql, env)
	slices.SortFunc(reads, func(a, b *state.TerraformRead) int {
		return cmp.Or(strings.Compare(a.Tag, b.Tag), strings.Compare(a.Lineage, b.Lineage))
	})
	return reads, err
}

func (r *reader) AllLastSeen(env string) iter.Seq2[*state.LastSeen, error] {
	const sql = "SELECT record FROM sightings WHERE project = $1 AND env = $2 AND entity_id > $3 " +
		"ORDER BY entity_id LIMIT $4"
	return paged(r, sql, func(last *state.LastSeen) []any {
		if last == nil {
			return []any{env, ""}
		}
		return []any{env, last.EntityID}
	})
}

func (r *reader) LastSeenOf(env string, entityIDs []string) ([]*state.LastSeen, error) {
	sql := forEachKey("$3", "SELECT record FROM sightings WHERE project = $1 AND env = $2 AND entity_id = key")
	return recordsByPosition[state.LastSeen](r, len(entityIDs), sql, env, entityIDs)
}

func (r *reader) MissingEntities(env string) ([]string, error) {
	return r.entityIDs(missingEntities.layout, env)
}

func (r *reader) UnwatchedEntities(env string) ([]string, error) {
	return r.entityIDs(unwatchedEntities.layout, env)
}

func (r *reader) entityIDs(from layout, env string) (ids []string, err error) {
	if !r.has(from) {
		return nil, r.usable()
	}
	sql := "SELECT entity_id FROM " + from.name + " WHERE project = $1 AND env = $2 ORDER BY entity_id"
	err = r.query(sql, []any{env}, func(rows pgx.Rows) error {
		ids = append(ids, scanText(rows, 0))
		return nil
	})
	return ids, err
}

func (r *reader) SourceHealth(env string) ([]*state.SourceHealth, error) {
	return allInEnv(r, sourceHealth, env)
}

func (r *reader) Unmanaged(env string) ([]*state.Unmanaged, error) {
	return allInEnv(r, unmanaged, env)
}

func (r *reader) Notifications(env string) ([]*state.Notification, error) {
	found, err := allInEnv(r, notifications, env)
	slices.SortFunc(found, (*state.Notification).Compare)
	return found, err
}

func (r *reader) Revisions(before uint64) iter.Seq2[*state.Revision, error] {
	const sql = "SELECT record FROM revisions WHERE project = $1 AND revision < $2 ORDER BY revision DESC LIMIT $3"
	return paged(r, sql, func(last *state.Revision) []any {
		if last == nil {
			return []any{toBigint(cmp.Or(before, math.MaxUint64))}
		}
		return []any{toBigint(last.Number)}
	})
}

func (r *reader) Edits(revision uint64) iter.Seq2[*state.Edit, error] {
	const sql = "SELECT record FROM edits WHERE project = $1 AND revision = $2 AND position > $3 " +
		"ORDER BY position LIMIT $4"
	storedEdits := paged(r, sql, func(last *storedEdit) []any {
		if last == nil {
			return []any{toBigint(revision), -1}
		}
		return []any{toBigint(revision), last.Position}
	})
	return func(yield func(*state.Edit, error) bool) {
		for stored, err := range storedEdits {
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(&stored.Edit, nil) {
				return
			}
		}
	}
}

func (r *reader) RevisionsOf(entityID string) (numbers []uint64, err error) {
	const sql = "SELECT revision FROM edits WHERE entity_id = $2 AND entity_id <> '' AND " + inProject
	err = r.query(sql, []any{entityID}, func(rows pgx.Rows) error {
		numbers = append(numbers, 0)
		return rows.Scan(&numbers[len(numbers)-1])
	})
	slices.Sort(numbers)
	slices.Reverse(numbers)
	return slices.Compact(numbers), err
}

func (r *reader) Tokens() ([]*state.Token, error) {
	return queryAll[state.Token](r, "SELECT record FROM tokens WHERE project = $1 ORDER BY id")
}

func (r *reader) TokenByHash(hash string) (*state.Token, error) {
	return queryOne[state.Token](r, "SELECT record FROM tokens WHERE hash = $2 AND "+inProject, hash)
}

func (r *reader) SecretValues() ([]*state.SecretValue, error) {
	return queryAll[state.SecretValue](r, "SELECT record FROM secret_values WHERE project = $1 ORDER BY env, name")
}

func (r *reader) RunsByPrefix(env, prefix string, limit int) ([]*state.Run, error) {
	return byPrefix(r, runs, env, prefix, limit)
}

func (r *reader) Runs(query state.RunQuery) iter.Seq2[*state.Run, error] {
	return paged(r, newestFirst(runs.name, query.Unfinished), func(last *state.Run) []any {
		after := query.After
		if last != nil {
			after = state.RunCursor{CreatedAt: last.CreatedAt, ID: last.ID}
		}
		return []any{query.Env, int64(math.MaxInt64), cursorRecency(after.CreatedAt, after.ID), after.ID}
	})
}

func (r *reader) UnfinishedRuns() ([]*state.Run, error) {
	return queryAll[state.Run](r, "SELECT record FROM runs WHERE live AND project = $1 ORDER BY env, recency, id")
}

func (r *reader) DeletedEntitiesByKey(env string, keys []state.EntityKey) ([]*state.DeletedEntity, error) {
	return byEntityKey(r, deletedEntities, env, keys)
}

func (r *reader) DeletedEntities(env string) iter.Seq2[*state.DeletedEntity, error] {
	if !r.has(deletedEntities.layout) {
		return state.Empty.DeletedEntities(env)
	}
	const sql = "SELECT record FROM deleted_entities WHERE project = $1 AND env = $2 AND (type, name) > ($3, $4) " +
		"ORDER BY type, name LIMIT $5"
	return paged(r, sql, func(last *state.DeletedEntity) []any {
		if last == nil {
			return []any{env, "", ""}
		}
		return []any{env, last.Type, last.Name}
	})
}
