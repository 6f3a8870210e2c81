//go:build integration

package postgres

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"terrantula/state"
	"terrantula/state/postgres/pgtest"
)

func TestIntegrationEachFormatHasOneMigration(t *testing.T) {
	if len(migrations) != state.FormatVersion {
		t.Errorf("there are %d migrations for format %d", len(migrations), state.FormatVersion)
	}
}

// createFormat1 creates a catalog at revision 1, and returns the store, which knows only format 1.
func createFormat1(t *testing.T, url string) *Store {
	old := open(t, url, time.Minute)
	old.migrations = migrations[:1]
	must(t, tryAdvance(t.Context(), old))
	return old
}

// openCounting returns a store that counts the migrations that it reports.
func openCounting(t *testing.T, url string, reported *atomic.Int32) *Store {
	store := open(t, url, time.Minute)
	store.options.OnMigration = func(state.Migration) { reported.Add(1) }
	return store
}

func testFailedMigration(t *testing.T, url string) {
	var reported atomic.Int32
	old, store, ctx := createFormat1(t, url), openCounting(t, url+"&application_name=doomed", &reported), t.Context()
	wantFormat1 := func() {
		t.Helper()
		wantRevision(t, old, 1)
		wantError(t, pgtest.Exec(url, "TABLE terrantula.source_health"), "does not exist")
		must(t, errors.Join(store.Check(ctx), store.View(ctx, state.DefaultProject, state.Verify)))
	}

	// To the server, a killed process is a connection that ends before its commit.
	runs := 0
	wantError(t, store.Update(ctx, state.DefaultProject, func(tx state.Tx) error {
		runs++
		if runs > 1 {
			return errors.New("killed")
		}
		must(t, advance(state.DefaultProject)(tx))
		wantRevision(t, old, 1) // a reader does not wait for the migration
		must(t, pgtest.Exec(url,
			"SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE application_name = 'doomed'"))
		return errorOf(tx.Environments())
	}), "killed")
	wantFormat1()

	// The disk fills at the migration's last statement.
	must(t, pgtest.Exec(url, `
		CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
		CREATE TRIGGER fail BEFORE UPDATE ON terrantula.catalog EXECUTE FUNCTION fail()`))
	wantError(t, tryAdvance(ctx, store), "from format 1 to 2, which failed and changed nothing: ERROR: disk_full")
	wantFormat1()

	must(t, pgtest.Exec(url, "DROP FUNCTION fail CASCADE"))
	must(t, tryAdvance(ctx, store))
	wantRevision(t, store, 2)
	if reported.Load() != 1 {
		t.Errorf("%d migrations were reported, want only the one that was committed", reported.Load())
	}
}

func testRacingMigrations(t *testing.T, url string) {
	var reported atomic.Int32
	old, running, ctx := createFormat1(t, url), openCounting(t, url, &reported), t.Context()
	wantHealth := func(want int) {
		t.Helper()
		must(t, running.View(ctx, state.DefaultProject, func(r state.Reader) error {
			health, err := r.SourceHealth(env)
			if len(health) != want {
				t.Errorf("got %d health records, want %d", len(health), want)
			}
			return err
		}))
	}
	wantHealth(0)

	var group errgroup.Group
	for i := range 8 {
		store, key := openCounting(t, url, &reported), []state.ProjectKey{state.DefaultProject, otherProject}[i%2]
		group.Go(func() error {
			return store.Update(ctx, key, func(tx state.Tx) error {
				batch := &state.Batch{}
				batch.SourceHealth.Put = []*state.SourceHealth{{Env: env, Source: "s"}}
				return errors.Join(advance(key)(tx), tx.Write(batch))
			})
		})
	}
	must(t, group.Wait())
	wantHealth(1)
	wantError(t, tryAdvance(ctx, old), "upgrade Terrantula")
	must(t, tryAdvance(ctx, running))
	wantRevision(t, running, 6)
	if reported.Load() != 1 {
		t.Errorf("%d migrations were reported, want 1", reported.Load())
	}
}

// testMigratedGrants migrates as a superuser, and as a role that owns nothing but may create tables.
func testMigratedGrants(t *testing.T, url string) {
	_, address, _ := strings.Cut(url, "@")
	as := func(role string) string { return "postgres://" + role + ":dummy@" + address }
	must(t, pgtest.Exec(url, `
		CREATE ROLE keeper LOGIN PASSWORD 'dummy';
		CREATE ROLE deployer LOGIN PASSWORD 'dummy';
		CREATE ROLE "Plan-Only" LOGIN PASSWORD 'dummy'`))
	for i, migrator := range []string{url, as("deployer")} {
		must(t, pgtest.Exec(url, "CREATE SCHEMA terrantula AUTHORIZATION keeper"))
		createFormat1(t, as("keeper"))
		must(t, pgtest.Exec(url, `
			GRANT USAGE ON SCHEMA terrantula TO deployer, "Plan-Only";
			GRANT SELECT ON ALL TABLES IN SCHEMA terrantula TO "Plan-Only";
			GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA terrantula TO deployer`))
		readOnly := open(t, as("Plan-Only"), 0)
		must(t, errors.Join(readOnly.Check(t.Context()), readOnly.View(t.Context(), state.DefaultProject, state.Verify)))
		writeNothing := func(tx state.Tx) error { return tx.Write(&state.Batch{}) }
		must(t, readOnly.Update(t.Context(), state.DefaultProject, writeNothing))
		wantError(t, tryAdvance(t.Context(), open(t, as("deployer"), 0)), "a write must first migrate it")

		must(t, pgtest.Exec(url, "GRANT CREATE ON SCHEMA terrantula TO deployer"))
		must(t, tryAdvance(t.Context(), open(t, migrator, 0)))
		must(t, readOnly.Check(t.Context()))
		wantError(t, pgtest.Exec(as("Plan-Only"), "DELETE FROM terrantula.unmanaged"), "permission denied")
		must(t, write(t, open(t, as("keeper"), 0), fleet(state.DefaultProject, 3, 1)))
		must(t, write(t, open(t, as("deployer"), 0), fleet(state.DefaultProject, 4, 1)))
		if i == 0 { // only its owner may do this
			must(t, pgtest.Exec(as("keeper"), "COMMENT ON TABLE terrantula.unmanaged IS 'mine'"))
		}
		must(t, pgtest.Exec(url, "DROP SCHEMA terrantula CASCADE"))
	}
}
