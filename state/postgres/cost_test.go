//go:build integration

package postgres

import (
	"errors"
	"fmt"
	"iter"
	"testing"
	"time"

	"github.com/google/uuid"

	"terrantula/config/kinds"
	"terrantula/state"
	"terrantula/state/postgres/pgtest"
)

const env = kinds.Default

var now = time.Date(2026, 1, 2, 3, 4, 5, 6000, time.UTC)

func tenantName(n int) string { return fmt.Sprintf("tenant-%06d", n) }

func idOf(kind string, n int) string {
	return uuid.NewSHA1(uuid.Nil, fmt.Append(nil, kind, n)).String()
}

// fleet returns a revision that puts tenants, each with an edge to the first, an event, a LastSeen and a run.
// All are from one moment, as a bulk write's are.
func fleet(key state.ProjectKey, revision uint64, count int) *state.Batch {
	batch := &state.Batch{
		Project:  &state.Project{Org: key.Org, Name: key.Name, Revision: revision},
		Revision: &state.Revision{Number: revision, Time: now},
	}
	for i := range count {
		content := state.Content{State: "active", Owner: fmt.Sprint(i / 10), CreatedAt: now, UpdatedAt: now}
		entity := &state.Entity{
			ID: idOf("entity", i), Env: env, Type: "Tenant", Name: tenantName(i), Cells: []string{"east"},
			Content: content,
		}
		batch.Entities.Put = append(batch.Entities.Put, entity)
		batch.Edits = append(batch.Edits,
			&state.Edit{Env: env, Address: entity.Address(), After: state.Record{Entity: entity}})
		batch.Relationships.Put = append(batch.Relationships.Put,
			&state.Relationship{
				ID: idOf("edge", i), Env: env, Type: "r", FromID: entity.ID, ToID: idOf("entity", 0), Content: content,
			})
		batch.Events.Put = append(batch.Events.Put,
			&state.Event{
				ID: idOf("event", i), Env: env, EntityID: entity.ID, Field: "seats", Status: state.Open,
				DetectedAt: now,
			})
		batch.LastSeen.Put = append(batch.LastSeen.Put, &state.LastSeen{Env: env, EntityID: entity.ID})
		batch.DeletedEntities.Put = append(batch.DeletedEntities.Put,
			&state.DeletedEntity{Env: env, Type: "Tenant", Name: tenantName(i)})
		batch.Runs.Put = append(batch.Runs.Put,
			&state.Run{ID: idOf("run", i), Env: env, Status: state.Succeeded, CreatedAt: now})
	}
	return batch
}

func errorOf[T any](_ T, err error) error { return err }

func page[R any](records iter.Seq2[*R, error]) error {
	read := 0
	for _, err := range records {
		read++
		if err != nil || read == 100 {
			return err
		}
	}
	return nil
}

// smallOperations are those whose cost must not follow the size of a fleet.
func smallOperations(key state.ProjectKey, size int) map[string]func(state.Tx) error {
	middle, revision := state.EntityKey{Type: "Tenant", Name: tenantName(size / 2)}, uint64(1)
	ids, midway := []string{idOf("entity", size/2)}, state.RelationshipKey{Type: "r", FromID: "8"}
	return map[string]func(state.Tx) error{
		"entity pages": func(r state.Tx) error {
			return errors.Join(
				page(r.Entities(state.EntityQuery{Env: env, After: middle})),
				page(r.Entities(state.EntityQuery{Env: env, Type: "Tenant", After: middle})),
				page(r.Entities(state.EntityQuery{Env: env, Cell: "east", After: middle})),
				page(r.Entities(state.EntityQuery{Env: env, Cell: "west"})),
				errorOf(r.EntityKeys(env, "", middle, 50)), errorOf(r.EntityKeys(env, "Tenant", middle, 50)))
		},
		"event pages": func(r state.Tx) error {
			after := state.EventCursor{DetectedAt: now, ID: "8"}
			return errors.Join(page(r.Events(state.EventQuery{Env: env, After: after})), page(r.EventsByID(env, "8")),
				page(r.Events(state.EventQuery{Env: env, Live: true, After: after})))
		},
		"other pages": func(r state.Tx) error {
			return errors.Join(
				page(r.Relationships(state.RelationshipQuery{Env: env, After: midway})),
				page(r.Relationships(state.RelationshipQuery{Env: env, Type: "r", After: midway})),
				page(r.Runs(state.RunQuery{Env: env})), page(r.Runs(state.RunQuery{Env: env, Unfinished: true})),
				page(r.AllLastSeen(env)), page(r.Edits(1)), page(r.DeletedEntities(env)))
		},
		"counts": func(r state.Tx) error {
			return errors.Join(errorOf(r.CountOpenEvents(env, now)), errorOf(r.CountEntities(env)),
				errorOf(r.CountRelationshipsInto(env, "r", []string{idOf("entity", 0)})))
		},
		"lookups": func(r state.Tx) error {
			return errors.Join(
				errorOf(r.EntitiesByKey(env, []state.EntityKey{middle})), errorOf(r.EntitiesByID(ids)),
				errorOf(r.OwnedEntities(env, "7")),
				errorOf(r.RelationshipByID(idOf("edge", 7))), errorOf(r.RelationshipsFrom(env, "r", ids)),
				errorOf(r.RelationshipsInto(env, "r", ids)),
				errorOf(r.OwnedRelationships(env, "7")), errorOf(r.EventsOf(ids)),
				errorOf(r.EventsByPrefix(env, "8a", 2)),
				errorOf(r.LastSeenOf(env, ids)), errorOf(r.MissingEntities(env)), errorOf(r.RevisionsOf(ids[0])),
				errorOf(r.RunsByPrefix(env, "8a", 2)), errorOf(r.DeletedEntitiesByKey(env, []state.EntityKey{middle})))
		},
		"write": func(tx state.Tx) error {
			revision++
			return tx.Write(fleet(key, revision, 1))
		},
	}
}

// blocksRead counts the pages of tables and indexes that the connection has touched and not yet reported.
func blocksRead(t *testing.T, tx state.Tx) (blocks int) {
	const sql = "SELECT sum(pg_stat_get_xact_blocks_fetched(oid))::bigint FROM pg_class WHERE relnamespace = " +
		"'terrantula'::regnamespace"
	must(t, tx.(*writer).conn.QueryRow(t.Context(), sql).Scan(&blocks))
	return blocks
}

// testNoScans counts pages instead of time. It measures with no statistics, with statistics from before the project
// existed, and with current ones.
func testNoScans(t *testing.T, url string) {
	store := open(t, url, 0)
	measure := func(key state.ProjectKey, size int, operations map[string]func(state.Tx) error) map[string]int {
		costs := map[string]int{}
		for name, operation := range operations {
			must(t, store.Update(t.Context(), key, func(tx state.Tx) error {
				err := operation(tx) // fills the caches
				before := blocksRead(t, tx)
				err = errors.Join(err, operation(tx))
				costs[name] = blocksRead(t, tx) - before
				return err
			}))
		}
		t.Log(key, size, costs)
		return costs
	}
	var small map[string]int
	for i, size := range []int{500, 10_000, 10_000} {
		key := state.ProjectKey{Org: "acme", Name: fmt.Sprint(i)}
		must(t, write(t, store, fleet(key, 1, size)))
		operations := smallOperations(key, size)
		if i == 0 {
			small = measure(key, size, operations)
			continue
		}
		for range 2 {
			for name, cost := range measure(key, size, operations) {
				if cost > 2*small[name] {
					t.Errorf("%s touched %d pages of project %s, but %d of a small one", name, cost, key, small[name])
				}
			}
			must(t, pgtest.Exec(url, "ANALYZE"))
		}
	}
}

func BenchmarkSmallOperations(b *testing.B) {
	server := pgtest.Start(b)
	for _, size := range []int{10_000, 100_000} {
		store := open(b, server.Database(b), 0)
		must(b, write(b, store, fleet(state.DefaultProject, 1, size)))
		for name, operation := range smallOperations(state.DefaultProject, size) {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				for b.Loop() {
					must(b, store.Update(b.Context(), state.DefaultProject, operation))
				}
			})
		}
	}
}
