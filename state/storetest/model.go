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
	definitions    map[string]*state.Definition
	entities       map[string]*state.Entity
	relationships  map[string]*state.Relationship
	events         map[string]*state.Event
	terraformReads map[string]*state.TerraformRead
	sightings      map[string]*state.LastSeen
	tokens         map[string]*state.Token
	secretValues   map[string]*state.SecretValue
	runs           map[string]*state.Run
}

func newModel() *model { return &model{} }

func definitionIdentity(d *state.Definition) string     { return d.Env + " " + d.Address.String() }
func entityIdentity(e *state.Entity) string             { return e.ID }
func relationshipIdentity(r *state.Relationship) string { return r.ID }
func eventIdentity(e *state.Event) string               { return e.ID }
func sightingIdentity(s *state.LastSeen) string         { return s.Env + " " + s.EntityID }
func tokenIdentity(t *state.Token) string               { return t.ID }
func secretValueIdentity(v *state.SecretValue) string   { return v.Env + " " + v.Name }
func runIdentity(r *state.Run) string                   { return r.ID }
func terraformReadIdentity(r *state.TerraformRead) string {
	return fmt.Sprintf("%q", []string{r.Env, r.Tag, r.Lineage})
}

// write replaces the model's maps, so a copy of the model is a snapshot.
func (m *model) write(batch *state.Batch) {
	m.definitions = written(m.definitions, batch.Definitions, definitionIdentity)
	m.entities = written(m.entities, batch.Entities, entityIdentity)
	m.relationships = written(m.relationships, batch.Relationships, relationshipIdentity)
	m.events = written(m.events, batch.Events, eventIdentity)
	m.terraformReads = written(m.terraformReads, batch.TerraformReads, terraformReadIdentity)
	m.sightings = written(m.sightings, batch.LastSeen, sightingIdentity)
	m.tokens = written(m.tokens, batch.Tokens, tokenIdentity)
	m.secretValues = written(m.secretValues, batch.SecretValues, secretValueIdentity)
	m.runs = written(m.runs, batch.Runs, runIdentity)
}

func written[R any](before map[string]*R, writes state.Writes[R], identity func(*R) string) map[string]*R {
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

// askedIDs are out of order, and hold a repeat and an id that nothing has.
var askedIDs = []string{id(4), id(1), id(99), id(3), id(1), id(2)}

// compare asks the reader every kind of question, and fails on an answer that is not the model's.
func (m *model) compare(f *fixture, r state.Reader) {
	f.same("Definitions", got(r.Definitions()), want(slices.SortedFunc(maps.Values(m.definitions), func(a, b *state.Definition) int {
		return cmp.Or(strings.Compare(a.Env, b.Env), a.Address.Compare(b.Address))
	})))
	var entities []*state.Entity
	for _, asked := range askedIDs {
		entities = append(entities, m.entities[asked])
		f.same("RelationshipByID", got(r.RelationshipByID(asked)), want(m.relationships[asked]))
	}
	f.same("EntitiesByID", got(r.EntitiesByID(askedIDs)), want(entities))
	events := sortedBy(m.events, func(e *state.Event) []string { return []string{e.EntityID, e.ID} })
	f.same("EventsOf", got(r.EventsOf(askedIDs)), want(where(events, func(e *state.Event) bool { return slices.Contains(askedIDs, e.EntityID) })))
	f.same("EventsOf none", got(r.EventsOf(nil)), wantList[*state.Event]())
	for _, env := range environments {
		m.compareEntities(f, r, env)
		m.compareRelationships(f, r, env)
		m.compareEvents(f, r, env)
		m.compareScans(f, r, env)
		m.compareRuns(f, r, env)
	}
	m.compareCredentials(f, r)
}

func (m *model) compareEntities(f *fixture, r state.Reader, env string) {
	here := where(sortedBy(m.entities, func(e *state.Entity) []string { return []string{e.Type, e.Name} }),
		func(e *state.Entity) bool { return e.Env == env })
	var keys []state.EntityKey
	var byKey []*state.Entity
	for _, name := range entityNames {
		for _, entityType := range entityTypes {
			key := state.EntityKey{Type: entityType, Name: name}
			keys, byKey = append(keys, key), append(byKey, firstWhere(here, func(e *state.Entity) bool { return e.Key() == key }))
		}
	}
	f.same("EntitiesByKey", got(r.EntitiesByKey(env, keys)), want(byKey))

	for _, entityType := range append([]string{""}, entityTypes...) {
		for _, cell := range append([]string{""}, cells...) {
			for _, after := range []state.EntityKey{{}, keys[0], keys[1], {Type: entityTypes[1]}} {
				query := state.EntityQuery{Env: env, Type: entityType, Cell: cell, After: after}
				selected := where(here, func(e *state.Entity) bool {
					return (entityType == "" || e.Type == entityType) && (cell == "" || slices.Contains(e.Cells, cell)) && e.Key().Compare(after) > 0
				})
				if f.same(fmt.Sprintf("Entities(%+v)", query), all(r.Entities(query)), want(selected)); cell == "" {
					var firstKeys []state.EntityKey
					for _, entity := range selected[:min(2, len(selected))] {
						firstKeys = append(firstKeys, entity.Key())
					}
					f.same(fmt.Sprintf("EntityKeys(%+v)", query), got(r.EntityKeys(env, entityType, after, 2)), want(firstKeys))
				}
			}
		}
	}
	counts, owned := map[string]int{}, map[string][]state.EntityKey{}
	for _, entity := range here {
		counts[entity.Type]++
		owned[entity.Owner] = append(owned[entity.Owner], entity.Key())
	}
	f.same("CountEntities", got(r.CountEntities(env)), want(counts))
	for _, owner := range owners {
		f.same("OwnedEntities", got(r.OwnedEntities(env, owner)), want(owned[owner]))
	}
}

func (m *model) compareRelationships(f *fixture, r state.Reader, env string) {
	forward := func(e *state.Relationship) []string { return []string{e.Type, e.FromID, e.ToID} }
	here := where(sortedBy(m.relationships, forward), func(e *state.Relationship) bool { return e.Env == env })
	backward := sortedBy(m.relationships, func(e *state.Relationship) []string { return []string{e.ToID, e.FromID} })
	for _, edgeType := range relationshipTypes {
		f.same("RelationshipsFrom", got(r.RelationshipsFrom(env, edgeType, askedIDs)), want(where(here, func(e *state.Relationship) bool {
			return e.Type == edgeType && slices.Contains(askedIDs, e.FromID)
		})))
		arriving := where(backward, func(e *state.Relationship) bool {
			return e.Env == env && e.Type == edgeType && slices.Contains(askedIDs, e.ToID)
		})
		f.same("RelationshipsInto", got(r.RelationshipsInto(env, edgeType, askedIDs)), want(arriving))
		counts := make([]map[string]int, len(askedIDs))
		for i, asked := range askedIDs {
			counts[i] = map[string]int{}
			for _, edge := range where(arriving, func(e *state.Relationship) bool { return e.ToID == asked }) {
				counts[i][edge.State]++
			}
		}
		f.same("CountRelationshipsInto", got(r.CountRelationshipsInto(env, edgeType, askedIDs)), want(counts))
	}
	cursors, owned := []state.RelationshipKey{{}}, map[string][]state.RelationshipKey{}
	for _, edge := range here {
		cursors, owned[edge.Owner] = append(cursors, edge.Key()), append(owned[edge.Owner], edge.Key())
	}
	for _, edgeType := range append([]string{""}, relationshipTypes...) {
		for i, after := range cursors {
			query := state.RelationshipQuery{Env: env, Type: edgeType, After: after}
			f.same(fmt.Sprintf("Relationships(%+v)", query), all(r.Relationships(query)),
				want(where(here[i:], func(e *state.Relationship) bool { return edgeType == "" || e.Type == edgeType })))
		}
	}
	for _, owner := range owners {
		f.same("OwnedRelationships", got(r.OwnedRelationships(env, owner)), want(owned[owner]))
	}
}

func (m *model) compareEvents(f *fixture, r state.Reader, env string) {
	here := where(sortedBy(m.events, func(e *state.Event) []string { return []string{e.ID} }), func(e *state.Event) bool { return e.Env == env })
	for _, prefix := range []string{"", "0000000", "0000001", id(5), "%", "_"} {
		matching := where(here, func(e *state.Event) bool { return strings.HasPrefix(e.ID, prefix) })
		f.same("EventsByPrefix "+prefix, got(r.EventsByPrefix(env, prefix, 2)), want(matching[:min(2, len(matching))]))
	}
	slices.SortStableFunc(here, func(a, b *state.Event) int { return b.DetectedAt.Compare(a.DetectedAt) })
	cursors := []state.EventCursor{{}}
	for _, event := range here {
		cursors = append(cursors, event.Cursor())
	}
	for i, after := range cursors {
		for _, query := range []state.EventQuery{{}, {Live: true}, {Since: epoch}, {Live: true, Since: epoch.Add(time.Microsecond)}} {
			query.Env, query.After = env, after
			f.same(fmt.Sprintf("Events(%+v)", query), all(r.Events(query)), want(where(here[i:], func(e *state.Event) bool {
				return (!query.Live || e.IsLive()) && !e.DetectedAt.Before(query.Since)
			})))
		}
	}
	for _, now := range times {
		open := where(here, func(e *state.Event) bool { return e.StatusAt(now) == state.Open })
		f.same(fmt.Sprint("CountOpenEvents at ", now), got(r.CountOpenEvents(env, now)), want(len(open)))
	}
}

func (m *model) compareScans(f *fixture, r state.Reader, env string) {
	reads := sortedBy(m.terraformReads, func(s *state.TerraformRead) []string { return []string{s.Tag, s.Lineage} })
	f.same("TerraformReads", got(r.TerraformReads(env)), want(where(reads, func(s *state.TerraformRead) bool { return s.Env == env })))
	here := where(sortedBy(m.sightings, func(s *state.LastSeen) []string { return []string{s.EntityID} }),
		func(s *state.LastSeen) bool { return s.Env == env })
	f.same("Sightings", all(r.AllLastSeen(env)), want(here))
	var missing []string
	for _, lastSeen := range where(here, func(s *state.LastSeen) bool { return s.Missing }) {
		missing = append(missing, lastSeen.EntityID)
	}
	f.same("MissingEntities", got(r.MissingEntities(env)), want(missing))
	var byID []*state.LastSeen
	for _, asked := range askedIDs {
		byID = append(byID, firstWhere(here, func(s *state.LastSeen) bool { return s.EntityID == asked }))
	}
	f.same("SightingsOf", got(r.LastSeenOf(env, askedIDs)), want(byID))
}

func (m *model) compareRuns(f *fixture, r state.Reader, env string) {
	here := where(sortedBy(m.runs, func(r *state.Run) []string { return []string{r.ID} }), func(r *state.Run) bool { return r.Env == env })
	for _, prefix := range []string{"", "0000001", id(5), "%"} {
		matching := where(here, func(r *state.Run) bool { return strings.HasPrefix(r.ID, prefix) })
		f.same("RunsByPrefix "+prefix, got(r.RunsByPrefix(env, prefix, 2)), want(matching[:min(2, len(matching))]))
	}
	slices.SortStableFunc(here, func(a, b *state.Run) int { return b.CreatedAt.Compare(a.CreatedAt) })
	cursors := []state.RunCursor{{}}
	for _, run := range here {
		cursors = append(cursors, state.RunCursor{CreatedAt: run.CreatedAt, ID: run.ID})
	}
	for i, after := range cursors {
		for _, unfinished := range []bool{false, true} {
			query := state.RunQuery{Env: env, Unfinished: unfinished, After: after}
			f.same(fmt.Sprintf("Runs(%+v)", query), all(r.Runs(query)),
				want(where(here[i:], func(r *state.Run) bool { return !unfinished || !r.IsFinished() })))
		}
	}
}

func (m *model) compareCredentials(f *fixture, r state.Reader) {
	tokens := sortedBy(m.tokens, func(t *state.Token) []string { return []string{t.ID} })
	f.same("Tokens", got(r.Tokens()), want(tokens))
	for _, asked := range askedIDs {
		for _, hash := range []string{asked, asked + "a"} {
			f.same("TokenByHash", got(r.TokenByHash(hash)), want(firstWhere(tokens, func(t *state.Token) bool { return t.Hash == hash })))
		}
	}
	f.same("SecretValues", got(r.SecretValues()), want(sortedBy(m.secretValues, func(v *state.SecretValue) []string { return []string{v.Env, v.Name} })))
}
