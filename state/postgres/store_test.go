//go:build integration

package postgres

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"terrantula/state"
	"terrantula/state/bolt"
	"terrantula/state/postgres/pgtest"
	"terrantula/state/storetest"
)

var otherProject = state.ProjectKey{Org: "acme", Name: "other"}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want %q", err, part)
	}
}

func open(t testing.TB, url string, lockTimeout time.Duration) *Store {
	t.Helper()
	store, err := New(url, Options{LockTimeout: lockTimeout})
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	return store
}

// advance returns a change that increments a project's revision.
func advance(key state.ProjectKey) func(state.Tx) error {
	return func(tx state.Tx) error {
		project, err := tx.Project()
		if err != nil {
			return err
		} else if project == nil {
			project = &state.Project{Org: key.Org, Name: key.Name}
		}
		project.Revision++
		return tx.Write(&state.Batch{Project: project})
	}
}

func tryAdvance(ctx context.Context, store state.Store) error {
	return store.Update(ctx, state.DefaultProject, advance(state.DefaultProject))
}

func wantRevision(t *testing.T, store *Store, want uint64) {
	t.Helper()
	must(t, store.View(t.Context(), state.DefaultProject, func(r state.Reader) error {
		project, err := r.Project()
		if err == nil && (project == nil || project.Revision != want) {
			t.Errorf("got %+v, want revision %d", project, want)
		}
		return err
	}))
}

func write(t testing.TB, store state.Store, batch *state.Batch) error {
	return store.Update(t.Context(), batch.Project.Key(), func(tx state.Tx) error { return tx.Write(batch) })
}

// TestIntegrationStore shares one server among cases that each have their own database.
func TestIntegrationStore(t *testing.T) {
	server := pgtest.Start(t)
	t.Run("conformance", func(t *testing.T) {
		storetest.Run(t, func(t *testing.T) state.Store { return open(t, server.Database(t), time.Minute) })
	})
	for name, test := range map[string]func(t *testing.T, url string){
		"only a write creates tables":          testNothingIsCreated,
		"processes take turns":                 testTurns,
		"a wait ends, and holds up nobody":     testWaiting,
		"one process holds the sweep lock":     testTryLock,
		"formats are migrated or refused":      testFormats,
		"a failed migration leaves format 1":   testFailedMigration,
		"one of many writers migrates":         testRacingMigrations,
		"grants outlive a migration":           testMigratedGrants,
		"a field has one live event":           testOneLiveEvent,
		"a check finds what was tampered with": testCheck,
		"a role needs only its schema":         testPrivileges,
		"a failed copy leaves nothing":         testFailedCopy,
		"no query scans":                       testNoScans,
	} {
		t.Run(name, func(t *testing.T) { test(t, server.Database(t)) })
	}
	t.Run("a wrong password is not shown", func(t *testing.T) {
		url := strings.NewReplacer(server.Password(), "canary", "sslmode=disable",
			"sslmode=prefer").Replace(server.Database(t))
		_, err := open(t, url, 0).Projects(t.Context())
		wantError(t, err, "password authentication failed")
		wantError(t, err, "PGPASSWORD")
		if strings.Contains(fmt.Sprint(err), "canary") || strings.Contains(fmt.Sprint(err), "TLS") {
			t.Error(err)
		}
	})
	t.Run("a missing database is named", func(t *testing.T) {
		_, err := open(t, strings.Replace(server.Database(t), "/catalog", "/missing", 1), 0).Projects(t.Context())
		wantError(t, err, "check its name, or create it")
	})
}

func wantNoSchema(t *testing.T, url string) {
	t.Helper()
	wantError(t, pgtest.Exec(url, "SELECT 'terrantula'::regnamespace"), "does not exist")
}

func testNothingIsCreated(t *testing.T, url string) {
	store, ctx := open(t, url, 0), t.Context()
	must(t, errors.Join(
		store.View(ctx, state.DefaultProject, state.Verify), store.Check(ctx), store.Shrink(ctx),
		store.Update(ctx, state.DefaultProject, func(tx state.Tx) error { return tx.Write(&state.Batch{}) }),
	))
	wantError(t, store.Update(ctx, state.DefaultProject, func(tx state.Tx) error {
		return errors.Join(advance(state.DefaultProject)(tx), errors.New("abandoned"))
	}), "abandoned")
	wantNoSchema(t, url)
}

func testTurns(t *testing.T, url string) {
	stores := []*Store{open(t, url, time.Minute), open(t, url, time.Minute), open(t, url, time.Minute)}
	var group errgroup.Group
	for i := range 96 {
		key := []state.ProjectKey{state.DefaultProject, otherProject}[i%2]
		group.Go(func() error { return stores[i%3].Update(t.Context(), key, advance(key)) })
	}
	must(t, group.Wait())
	wantRevision(t, stores[0], 48)
}

func testWaiting(t *testing.T, url string) {
	holder, rival, ctx := open(t, url+"&pool_max_conns=2", time.Minute), open(t, url, 20*time.Millisecond), t.Context()
	must(t, tryAdvance(ctx, holder))
	var queued errgroup.Group
	must(t, holder.Update(ctx, state.DefaultProject, func(tx state.Tx) error {
		for range 32 {
			queued.Go(func() error { return tryAdvance(ctx, holder) })
		}
		err := tryAdvance(ctx, rival)
		wantError(t, err, "project default/default is still locked by another process after 20ms")
		if !errors.Is(err, ErrLocked) {
			t.Errorf("%v is not ErrLocked", err)
		}
		for _, store := range []*Store{holder, open(t, url, time.Hour)} {
			brief, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
			if err := tryAdvance(brief, store); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("got %v, want the context's error", err)
			}
			cancel()
		}
		wantRevision(t, holder, 1)
		return errors.Join(rival.Update(ctx, otherProject, advance(otherProject)), advance(state.DefaultProject)(tx))
	}))
	must(t, queued.Wait())
	wantRevision(t, holder, 34)
}

func testTryLock(t *testing.T, url string) {
	first, second := open(t, url+"&application_name=first", 0), open(t, url, 0)
	try := func(store *Store, project state.ProjectKey, want bool) func() {
		t.Helper()
		release, held, err := store.TryLock(t.Context(), project)
		t.Cleanup(release)
		if err != nil || held != want {
			t.Fatalf("got %v and %v, want %v", held, err, want)
		}
		return release
	}
	release := try(first, state.DefaultProject, true)
	try(first, state.DefaultProject, false)
	try(second, state.DefaultProject, false)
	try(second, otherProject, true)
	must(t, tryAdvance(t.Context(), second))
	release()
	try(second, state.DefaultProject, true)()

	try(first, state.DefaultProject, true)
	must(t, pgtest.Exec(url, "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity "+
		"WHERE application_name = 'first' AND state = 'idle in transaction'"))
	try(second, state.DefaultProject, true)
}

func testFormats(t *testing.T, url string) {
	old := open(t, url, time.Minute)
	must(t, tryAdvance(t.Context(), old))
	newer := func(migration string) *Store {
		store := open(t, url, time.Minute)
		store.migrations = append(slices.Clone(migrations), migration)
		return store
	}
	wantError(t, tryAdvance(t.Context(), newer("CREATE TABLE more (); SELECT 1/0")), "division by zero")
	wantRevision(t, old, 1)

	var group errgroup.Group
	for range 4 {
		store := newer("CREATE TABLE more ()")
		group.Go(func() error { return tryAdvance(t.Context(), store) })
	}
	must(t, group.Wait())
	for _, store := range []*Store{old, open(t, url, 0)} {
		wantError(t, tryAdvance(t.Context(), store), "upgrade Terrantula")
		wantError(t, store.View(t.Context(), state.DefaultProject, state.Verify), "upgrade Terrantula")
	}
	wantRevision(t, newer("CREATE TABLE more ()"), 5)
}

func testOneLiveEvent(t *testing.T, url string) {
	store, batch := open(t, url, 0), fleet(state.DefaultProject, 1, 1)
	must(t, write(t, store, batch))
	first, second := *batch.Events.Put[0], *batch.Events.Put[0]
	second.ID, second.Status = "second", state.Snoozed
	err := store.Update(t.Context(), state.DefaultProject, func(tx state.Tx) error {
		_ = tx.Write(&state.Batch{Events: state.Writes[state.Event]{Put: []*state.Event{&second}}}) // ignoring it must not commit
		return nil
	})
	wantError(t, err, "events_one_live_per_field")
	first.Status = state.Accepted
	must(t, write(t, store,
		&state.Batch{Project: batch.Project, Events: state.Writes[state.Event]{Put: []*state.Event{&second, &first}}}))
}

func testCheck(t *testing.T, url string) {
	store := open(t, url, 0)
	for tampering, want := range map[string]string{
		"UPDATE terrantula.entity_counts SET count = 7":      "entity_counts counts 7",
		"DELETE FROM terrantula.memberships":                 "memberships lacks",
		"DELETE FROM terrantula.relationships":               "arrival_counts counts",
		"UPDATE terrantula.events SET live = false":          "a row of events has the columns",
		"UPDATE terrantula.edits SET record = '{'":           "cannot be read",
		"UPDATE terrantula.revisions SET project = 9":        "belongs to no project",
		"DELETE FROM terrantula.catalog":                     "format version cannot be read",
		"UPDATE terrantula.projects SET name = 'substitute'": "a row of projects",
	} {
		must(t, write(t, store, fleet(state.DefaultProject, 1, 3)))
		must(t, errors.Join(store.Shrink(t.Context()), store.Check(t.Context()), pgtest.Exec(url, tampering)))
		wantError(t, store.Check(t.Context()), want)
		must(t, pgtest.Exec(url, "DROP SCHEMA terrantula CASCADE"))
	}
}

func testPrivileges(t *testing.T, url string) {
	must(t, pgtest.Exec(url, "CREATE ROLE modest LOGIN PASSWORD 'modest'"))
	_, address, _ := strings.Cut(url, "@")
	store := open(t, "postgres://modest:modest@"+address, 0)
	wantError(t, tryAdvance(t.Context(), store), `must own the schema "terrantula"`)
	must(t, pgtest.Exec(url, "CREATE SCHEMA terrantula AUTHORIZATION modest"))
	must(t, errors.Join(tryAdvance(t.Context(), store), store.Shrink(t.Context())))
}

func testFailedCopy(t *testing.T, url string) {
	original, spoiled := bolt.New(filepath.Join(t.TempDir(), "catalog.db"), bolt.Options{}),
		fleet(state.DefaultProject, 1, 2)
	spoiled.Events.Put[1].EntityID = spoiled.Events.Put[0].EntityID
	must(t, errors.Join(write(t, original, fleet(otherProject, 1, 2)), write(t, original, spoiled)))
	wantError(t, open(t, url, 0).CopyFrom(t.Context(), original), "events_one_live_per_field")
	wantNoSchema(t, url)
}

func TestIntegrationRestart(t *testing.T) {
	server := pgtest.Start(t)
	store, ctx := open(t, server.Database(t), 0), t.Context()
	must(t, tryAdvance(ctx, store))
	var fill func(connections int) error
	fill = func(connections int) error {
		if connections == 0 {
			return nil
		}
		return store.View(ctx, state.DefaultProject, func(state.Reader) error { return fill(connections - 1) })
	}
	must(t, errors.Join(fill(2*maxAttempts), server.Restart()))
	wantRevision(t, store, 1)

	runs := 0
	must(t, store.Update(ctx, state.DefaultProject, func(tx state.Tx) error {
		err := advance(state.DefaultProject)(tx)
		runs++
		if runs == 1 {
			must(t, errors.Join(err, server.Restart()))
			_, err = tx.Environments()
		}
		return err
	}))
	wantRevision(t, store, 2)

	err := store.Update(ctx, state.DefaultProject, func(tx state.Tx) error {
		return errors.Join(advance(state.DefaultProject)(tx), server.Restart())
	})
	if !errors.Is(err, state.ErrOutcomeUnknown) || errors.Is(err, state.ErrUnavailable) {
		t.Errorf("a commit that got no response returned %v", err)
	}
	wantRevision(t, store, 2)
}
