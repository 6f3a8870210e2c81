//go:build integration

package planner

import (
	"testing"

	"terrantula/state/postgres"
	"terrantula/state/postgres/pgtest"
)

func TestIntegrationMovesLoseNothingInPostgres(t *testing.T) {
	store, err := postgres.New(pgtest.Start(t).Database(t), postgres.Options{})
	must(t, err)
	defer store.Close()
	testMovesLoseNothing(t, store)
}
