//go:build integration

package postgres

import (
	"errors"
	"strings"
	"testing"
	"time"

	"terrantula/state"
	"terrantula/state/postgres/pgtest"
	"terrantula/state/storetest"
)

// requireSQL returns a statement that fails unless a condition holds.
func requireSQL(condition string) string { return "DO $$ BEGIN ASSERT " + condition + "; END $$" }

func TestIntegrationPgBouncer(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	for _, mode := range []string{"session", "transaction"} {
		t.Run(mode, func(t *testing.T) {
			pooler := server.StartPooler(t, mode, 40)
			for name, test := range map[string]func(t *testing.T, url string){
				"only a write creates tables":      testNothingIsCreated,
				"processes take turns":             testTurns,
				"a wait ends, and holds up nobody": testWaiting,
				"one process holds the sweep lock": testTryLock,
				"one of many writers migrates":     testRacingMigrations,
			} {
				t.Run(name, func(t *testing.T) { test(t, pooler.URL(server.Database(t))) })
			}
		})
	}
	t.Run("the next client finds its session untouched", func(t *testing.T) {
		url := server.StartPooler(t, "transaction", 1).URL(server.Database(t))
		for revision := range uint64(2) { // the second store gets the session of the first
			store := open(t, url, time.Minute)
			must(t, errors.Join(tryAdvance(t.Context(), store), store.Check(t.Context()), store.Shrink(t.Context())))
			wantRevision(t, store, revision+1)
			release, _, err := store.TryLock(t.Context(), state.DefaultProject)
			release()
			must(t, err)
		}
		// PgBouncer itself sets the two that are left out, for each client.
		must(t, pgtest.Exec(url, requireSQL(`NOT EXISTS (SELECT FROM pg_settings
			WHERE source = 'session' AND name NOT IN ('application_name', 'client_encoding'))`)))
		must(t, pgtest.Exec(url, requireSQL("NOT EXISTS (SELECT FROM pg_prepared_statements)")))
		must(t, pgtest.Exec(url, requireSQL(
			"NOT EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid())")))
	})
	t.Run("statement mode is refused by name", func(t *testing.T) {
		store := open(t, server.StartPooler(t, "statement", 1).URL(server.Database(t)), 0)
		wantError(t, tryAdvance(t.Context(), store), "pool_mode")
	})
}

func TestIntegrationConnections(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	authority, err := server.EnableTLS(storetest.Certificate(t))
	must(t, err)
	plain := server.Database(t)
	secured := strings.Replace(plain, "sslmode=disable", "sslmode=verify-full", 1)
	wantError(t, tryAdvance(t.Context(), open(t, secured, 0)), "sslrootcert")
	secured += "&sslrootcert=" + authority

	for parameters, version := range map[string]string{
		"keepalives=1&keepalives_idle=30&keepalives_interval=5&keepalives_count=3": "TLSv1.3",
		"keepalives=0&gssencmode=disable&sslcompression=0&tcp_user_timeout=9000":   "TLSv1.3",
		"host=localhost&hostaddr=127.0.0.1&ssl_max_protocol_version=TLSv1.2":       "TLSv1.2",
	} {
		store := open(t, secured+"&fallback_application_name=secured&"+parameters, 0)
		must(t, tryAdvance(t.Context(), store))
		must(t, pgtest.Exec(plain, requireSQL(`EXISTS (SELECT FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)
			WHERE application_name = 'secured' AND version = '`+version+`')`)))
	}

	store := open(t, plain+"&application_name=sweeper", 0)
	release, _, err := store.TryLock(t.Context(), state.DefaultProject)
	must(t, err)
	must(t, pgtest.Exec(plain, requireSQL( // a snapshot would hold up VACUUM
		"EXISTS (SELECT FROM pg_stat_activity WHERE application_name = 'sweeper' AND backend_xmin IS NULL)")))
	release()

	err = store.View(t.Context(), state.DefaultProject, func(r state.Reader) error {
		must(t, server.Stop())
		return errorOf(r.Environments())
	})
	for _, err := range []error{err, tryAdvance(t.Context(), store)} {
		if !errors.Is(err, state.ErrUnavailable) {
			t.Errorf("a database that is down gave %v", err)
		}
	}
}
