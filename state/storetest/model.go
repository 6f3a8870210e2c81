package storetest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"terrantula/state"
)

// model is what a store should hold, kept in the plainest way: by identity.
type model struct {
	definitions     map[string]*state.Definition
	entities        map[string]*state.Entity
	relationships   map[string]*state.Relationship
	events          map[string]*state.Event
	terraformReads  map[string]*state.TerraformRead
	lastSeen        map[string]*state.LastSeen
	tokens          map[string]*state.Token
	secretValues    map[string]*state.SecretValue
	runs            map[string]*state.Run
	sourceHealth    map[string]*state.SourceHealth
	unmanaged       map[string]*state.Unmanaged
	notifications   map[string]*state.Notification
	deletedEntities map[string]*state.DeletedEntity
}

func newModel() *model { return &model{} }

func definitionIdentity(d *state.Definition) string     { return d.Env + " " + d.Address.String() }
func entityIdentity(e *state.Entity) string             { return e.ID }
func relationshipIdentity(r *state.Relationship) string { return r.ID }
func eventIdentity(e *state.Event) string               { return e.ID }
func lastSeenIdentity(s *state.LastSeen) string         { return s.Env + " " + s.EntityID }
func tokenIdentity(t *state.Token) string               { return t.ID }
func secretValueIdentity(v *state.SecretValue) string   { return v.Env + " " + v.Name }
func runIdentity(r *state.Run) string                   { return r.ID }
func sourceHealthIdentity(h *state.SourceHealth) string { return h.Env + " " + h.Source }
func unmanagedIdentity(u *state.Unmanaged) string       { return u.Env + " " + u.Source }
func notificationIdentity(n *state.Notification) string { return n.Env + " " + n.ID }
func deletedEntityIdentity(d *state.DeletedEntity) string {
	return d.Env + " " + d.Key().Address().String()
}

func terraformReadIdentity(r *state.TerraformRead) string {
	return fmt.Sprintf("%q", []string{r.Env, r.Tag, r.Lineage})
}

// write replaces the model's maps, so a copy of the model is a snapshot.
func (m *model) write(batch *state.Batch) {
	m.definitions = applyWrites(m.definitions, batch.Definitions, definitionIdentity)
	m.entities = applyWrites(m.entities, batch.Entities, entityIdentity)
	m.relationships = applyWrites(m.relationships, batch.Relationships, relationshipIdentity)
	m.events = applyWrites(m.events, batch.Events, eventIdentity)
	m.terraformReads = applyWrites(m.terraformReads, batch.TerraformReads, terraformReadIdentity)
	m.lastSeen = applyWrites(m.lastSeen, batch.LastSeen, lastSeenIdentity)
	m.tokens = applyWrites(m.tokens, batch.Tokens, tokenIdentity)
	m.secretValues = applyWrites(m.secretValues, batch.SecretValues, secretValueIdentity)
	m.runs = applyWrites(m.runs, batch.Runs, runIdentity)
	m.sourceHealth = applyWrites(m.sourceHealth, batch.SourceHealth, sourceHealthIdentity)
	m.unmanaged = applyWrites(m.unmanaged, batch.Unmanaged, unmanagedIdentity)
	m.notifications = applyWrites(m.notifications, batch.Notifications, notificationIdentity)
	m.deletedEntities = applyWrites(m.deletedEntities, batch.DeletedEntities, deletedEntityIdentity)
}

func applyWrites[R any](before map[string]*R, writes state.Writes[R], identity func(*R) string) map[string]*R {
	after := map[string]*R{}
	maps.Copy(after, before)
	for _, record := range writes.Delete {
		delete(after, identity(record))
	}
	for _, record := range writes.Put {
		after[identity(record)] = record
	}
	return after
}

func where[R any](records []*R, keep func(*R) bool) []*R {
	return slices.DeleteFunc(slices.Clone(records), func(record *R) bool { return !keep(record) })
}

func firstWhere[R any](records []*R, keep func(*R) bool) *R {
	return cmp.Or(where(records, keep)...)
}

// sortedBy orders records by a tuple of their fields.
func sortedBy[R any](records map[string]*R, fields func(*R) []string) []*R {
	return slices.SortedFunc(maps.Values(records), func(a, b *R) int { return slices.Compare(fields(a), fields(b)) })
}

// lookupIDs are out of order, and hold a repeat and an id that nothing has.
var lookupIDs = []string{id(4), id(1), id(99), id(3), id(1), id(2)}

// compare calls every method of the reader, and fails if a result differs from the model's.
func (m *model) compare(f *fixture, r state.Reader) {
	f.equal("Definitions", got(r.Definitions()),
		want(slices.SortedFunc(maps.Values(m.definitions), func(a, b *state.Definition) int {
			return cmp.Or(strings.Compare(a.Env, b.Env), a.Address.Compare(b.Address))
		})))
	definitions, _ := r.Definitions() // they are compared above
	f.equal("DefinitionsFor", got(r.DefinitionsFor(prod)), want(state.OnlyFor(prod, definitions)))
	var entities []*state.Entity
	for _, lookupID := range lookupIDs {
		entities = append(entities, m.entities[lookupID])
		f.equal("RelationshipByID", got(r.RelationshipByID(lookupID)), want(m.relationships[lookupID]))
	}
	f.equal("EntitiesByID", got(r.EntitiesByID(lookupIDs)), want(entities))
	events := sortedBy(m.events, func(e *state.Event) []string { return []string{e.EntityID, e.ID} })
	f.equal("EventsOf", got(r.EventsOf(lookupIDs)), want(where(events, func(e *state.Event) bool {
		return slices.Contains(lookupIDs, e.EntityID)
	})))
	f.equal("EventsOf none", got(r.EventsOf(nil)), wantList[*state.Event]())
	for _, env := range environments {
		m.compareEntities(f, r, env)
		m.compareRelationships(f, r, env)
		m.compareEvents(f, r, env)
		m.compareScans(f, r, env)
		m.compareSources(f, r, env)
		m.compareRuns(f, r, env)
		m.compareDeletedEntities(f, r, env)
	}
	runs := sortedBy(m.runs, func(r *state.Run) []string { return []string{r.ID} })
	slices.SortStableFunc(runs, func(a, b *state.Run) int {
		return cmp.Or(strings.Compare(a.Env, b.Env), b.CreatedAt.Compare(a.CreatedAt))
	})
	f.equal("UnfinishedRuns", got(r.UnfinishedRuns()),
		want(where(runs, func(r *state.Run) bool { return !r.IsFinished() })))
	m.compareCredentials(f, r)
}

func (m *model) compareEntities(f *fixture, r state.Reader, env string) {
	inEnv := where(sortedBy(m.entities, func(e *state.Entity) []string { return []string{e.Type, e.Name} }),
		func(e *state.Entity) bool { return e.Env == env })
	var keys []state.EntityKey
	var byKey []*state.Entity
	for _, name := range entityNames {
		for _, entityType := range entityTypes {
			key := state.EntityKey{Type: entityType, Name: name}
			keys = append(keys, key)
			byKey = append(byKey, firstWhere(inEnv, func(e *state.Entity) bool { return e.Key() == key }))
		}
	}
	f.equal("EntitiesByKey", got(r.EntitiesByKey(env, keys)), want(byKey))

	for _, entityType := range append([]string{""}, entityTypes...) {
		for _, cell := range append([]string{""}, cells...) {
			for _, after := range []state.EntityKey{{}, keys[0], keys[1], {Type: entityTypes[1]}} {
				query := state.EntityQuery{Env: env, Type: entityType, Cell: cell, After: after}
				selected := where(inEnv, func(e *state.Entity) bool {
					return (entityType == "" || e.Type == entityType) &&
						(cell == "" || slices.Contains(e.Cells, cell)) && e.Key().Compare(after) > 0
				})
				f.equal(fmt.Sprintf("Entities(%+v)", query), all(r.Entities(query)), want(selected))
				if cell == "" {
					var firstKeys []state.EntityKey
					for _, entity := range selected[:min(2, len(selected))] {
						firstKeys = append(firstKeys, entity.Key())
					}
					f.equal(fmt.Sprintf("EntityKeys(%+v)", query), got(r.EntityKeys(env, entityType, after, 2)),
						want(firstKeys))
				}
			}
		}
	}
	counts, owned := map[string]int{}, map[string][]state.EntityKey{}
	for _, entity := range inEnv {
		counts[entity.Type]++
		owned[entity.Owner] = append(owned[entity.Owner], entity.Key())
	}
	f.equal("CountEntities", got(r.CountEntities(env)), want(counts))
	for _, owner := range owners {
		f.equal("OwnedEntities", got(r.OwnedEntities(env, owner)), want(owned[owner]))
	}
}

func (m *model) compareRelationships(f *fixture, r state.Reader, env string) {
	forward := func(e *state.Relationship) []string { return []string{e.Type, e.FromID, e.ToID} }
	inEnv := where(sortedBy(m.relationships, forward), func(e *state.Relationship) bool { return e.Env == env })
	backward := sortedBy(m.relationships, func(e *state.Relationship) []string { return []string{e.ToID, e.FromID} })
	for _, edgeType := range relationshipTypes {
		f.equal("RelationshipsFrom", got(r.RelationshipsFrom(env, edgeType, lookupIDs)),
			want(where(inEnv, func(e *state.Relationship) bool {
				return e.Type == edgeType && slices.Contains(lookupIDs, e.FromID)
			})))
		incoming := where(backward, func(e *state.Relationship) bool {
			return e.Env == env && e.Type == edgeType && slices.Contains(lookupIDs, e.ToID)
		})
		f.equal("RelationshipsInto", got(r.RelationshipsInto(env, edgeType, lookupIDs)), want(incoming))
		counts := make([]map[string]int, len(lookupIDs))
		for i, lookupID := range lookupIDs {
			counts[i] = map[string]int{}
			for _, edge := range where(incoming, func(e *state.Relationship) bool { return e.ToID == lookupID }) {
				counts[i][edge.State]++
			}
		}
		f.equal("CountRelationshipsInto", got(r.CountRelationshipsInto(env, edgeType, lookupIDs)), want(counts))
	}
	cursors, owned := []state.RelationshipKey{{}}, map[string][]state.RelationshipKey{}
	for _, edge := range inEnv {
		cursors = append(cursors, edge.Key())
		owned[edge.Owner] = append(owned[edge.Owner], edge.Key())
	}
	for _, edgeType := range append([]string{""}, relationshipTypes...) {
		for i, after := range cursors {
			query := state.RelationshipQuery{Env: env, Type: edgeType, After: after}
			f.equal(fmt.Sprintf("Relationships(%+v)", query), all(r.Relationships(query)),
				want(where(inEnv[i:], func(e *state.Relationship) bool {
					return edgeType == "" || e.Type == edgeType
				})))
		}
	}
	for _, owner := range owners {
		f.equal("OwnedRelationships", got(r.OwnedRelationships(env, owner)), want(owned[owner]))
	}
}

func (m *model) compareEvents(f *fixture, r state.Reader, env string) {
	inEnv := where(sortedBy(m.events, func(e *state.Event) []string { return []string{e.ID} }),
		func(e *state.Event) bool { return e.Env == env })
	for _, prefix := range []string{"", "0000000", "0000001", id(5), "%", "_"} {
		matching := where(inEnv, func(e *state.Event) bool { return strings.HasPrefix(e.ID, prefix) })
		f.equal("EventsByPrefix "+prefix, got(r.EventsByPrefix(env, prefix, 2)), want(matching[:min(2, len(matching))]))
	}
	for _, after := range []string{"", id(5)} {
		f.equal("EventsByID "+after, all(r.EventsByID(env, after)),
			want(where(inEnv, func(e *state.Event) bool { return e.ID > after })))
	}
	slices.SortStableFunc(inEnv, func(a, b *state.Event) int { return b.DetectedAt.Compare(a.DetectedAt) })
	cursors := []state.EventCursor{{}}
	for _, event := range inEnv {
		cursors = append(cursors, event.Cursor())
	}
	for i, after := range cursors {
		for _, query := range []state.EventQuery{{}, {Live: true}, {Since: epoch},
			{Live: true, Since: epoch.Add(time.Microsecond)}} {
			query.Env, query.After = env, after
			f.equal(fmt.Sprintf("Events(%+v)", query), all(r.Events(query)),
				want(where(inEnv[i:], func(e *state.Event) bool {
					return (!query.Live || e.IsLive()) && !e.DetectedAt.Before(query.Since)
				})))
		}
	}
	for _, now := range times {
		open := where(inEnv, func(e *state.Event) bool { return e.StatusAt(now) == state.Open })
		f.equal(fmt.Sprint("CountOpenEvents at ", now), got(r.CountOpenEvents(env, now)), want(len(open)))
	}
}

func (m *model) compareScans(f *fixture, r state.Reader, env string) {
	reads := sortedBy(m.terraformReads, func(s *state.TerraformRead) []string { return []string{s.Tag, s.Lineage} })
	f.equal("TerraformReads", got(r.TerraformReads(env)), want(where(reads, func(s *state.TerraformRead) bool {
		return s.Env == env
	})))
	inEnv := where(sortedBy(m.lastSeen, func(s *state.LastSeen) []string { return []string{s.EntityID} }),
		func(s *state.LastSeen) bool { return s.Env == env })
	f.equal("AllLastSeen", all(r.AllLastSeen(env)), want(inEnv))
	var missing []string
	for _, lastSeen := range where(inEnv, func(s *state.LastSeen) bool { return s.Missing }) {
		missing = append(missing, lastSeen.EntityID)
	}
	f.equal("MissingEntities", got(r.MissingEntities(env)), want(missing))
	var unwatched []string
	for _, lastSeen := range where(inEnv, func(s *state.LastSeen) bool { return s.Unwatched }) {
		unwatched = append(unwatched, lastSeen.EntityID)
	}
	f.equal("UnwatchedEntities", got(r.UnwatchedEntities(env)), want(unwatched))
	var byID []*state.LastSeen
	for _, lookupID := range lookupIDs {
		byID = append(byID, firstWhere(inEnv, func(s *state.LastSeen) bool { return s.EntityID == lookupID }))
	}
	f.equal("LastSeenOf", got(r.LastSeenOf(env, lookupIDs)), want(byID))
}

func (m *model) compareSources(f *fixture, r state.Reader, env string) {
	health := sortedBy(m.sourceHealth, func(h *state.SourceHealth) []string { return []string{h.Source} })
	f.equal("SourceHealth", got(r.SourceHealth(env)),
		want(where(health, func(h *state.SourceHealth) bool { return h.Env == env })))
	unmanaged := sortedBy(m.unmanaged, func(u *state.Unmanaged) []string { return []string{u.Source} })
	f.equal("Unmanaged", got(r.Unmanaged(env)),
		want(where(unmanaged, func(u *state.Unmanaged) bool { return u.Env == env })))
	waiting := sortedBy(m.notifications, func(n *state.Notification) []string { return []string{n.ID} })
	slices.SortStableFunc(waiting, func(a, b *state.Notification) int { return a.CreatedAt.Compare(b.CreatedAt) })
	f.equal("Notifications", got(r.Notifications(env)),
		want(where(waiting, func(n *state.Notification) bool { return n.Env == env })))
}

func (m *model) compareDeletedEntities(f *fixture, r state.Reader, env string) {
	sorted := sortedBy(m.deletedEntities, func(d *state.DeletedEntity) []string { return []string{d.Type, d.Name} })
	inEnv := where(sorted, func(d *state.DeletedEntity) bool { return d.Env == env })
	f.equal("DeletedEntities", all(r.DeletedEntities(env)), want(inEnv))
	var keys []state.EntityKey
	var byKey []*state.DeletedEntity
	for _, name := range entityNames {
		for _, entityType := range entityTypes {
			key := state.EntityKey{Type: entityType, Name: name}
			keys = append(keys, key)
			byKey = append(byKey, firstWhere(inEnv, func(d *state.DeletedEntity) bool { return d.Key() == key }))
		}
	}
	f.equal("DeletedEntitiesByKey", got(r.DeletedEntitiesByKey(env, keys)), want(byKey))
}

func (m *model) compareRuns(f *fixture, r state.Reader, env string) {
	inEnv := where(sortedBy(m.runs, func(r *state.Run) []string { return []string{r.ID} }), func(r *state.Run) bool {
		return r.Env == env
	})
	for _, prefix := range []string{"", "0000001", id(5), "%"} {
		matching := where(inEnv, func(r *state.Run) bool { return strings.HasPrefix(r.ID, prefix) })
		f.equal("RunsByPrefix "+prefix, got(r.RunsByPrefix(env, prefix, 2)), want(matching[:min(2, len(matching))]))
	}
	slices.SortStableFunc(inEnv, func(a, b *state.Run) int { return b.CreatedAt.Compare(a.CreatedAt) })
	cursors := []state.RunCursor{{}}
	for _, run := range inEnv {
		cursors = append(cursors, state.RunCursor{CreatedAt: run.CreatedAt, ID: run.ID})
	}
	for i, after := range cursors {
		for _, unfinished := range []bool{false, true} {
			query := state.RunQuery{Env: env, Unfinished: unfinished, After: after}
			f.equal(fmt.Sprintf("Runs(%+v)", query), all(r.Runs(query)),
				want(where(inEnv[i:], func(r *state.Run) bool { return !unfinished || !r.IsFinished() })))
		}
	}
}

func (m *model) compareCredentials(f *fixture, r state.Reader) {
	tokens := sortedBy(m.tokens, func(t *state.Token) []string { return []string{t.ID} })
	f.equal("Tokens", got(r.Tokens()), want(tokens))
	for _, lookupID := range lookupIDs {
		for _, hash := range []string{lookupID, lookupID + "a"} {
			f.equal("TokenByHash", got(r.TokenByHash(hash)), want(firstWhere(tokens, func(t *state.Token) bool {
				return t.Hash == hash
			})))
		}
	}
	f.equal("SecretValues", got(r.SecretValues()), want(sortedBy(m.secretValues, func(v *state.SecretValue) []string {
		return []string{v.Env, v.Name}
	})))
}
