//go:build integration

package command_test

import (
	"testing"

	"terrantula/state"
	"terrantula/state/postgres"
	"terrantula/state/postgres/pgtest"
)

func TestIntegrationFrozenDatabases(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	testFrozenCatalogs(t, func(t *testing.T, f frozen) restored {
		url := server.Database(t)
		if err := pgtest.Exec(url, f.read(t, "postgres.sql")); err != nil {
			t.Fatal(err)
		}
		store, err := postgres.New(url, postgres.Options{})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = store.Close() })
		return restored{
			location: url,
			store:    func() state.Store { return store },
			content: func() string {
				dump, err := server.Dump(url)
				if err != nil {
					t.Fatal(err)
				}
				return dump
			},
		}
	})
}
