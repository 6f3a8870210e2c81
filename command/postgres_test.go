//go:build integration

package command_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"terrantula/config/kinds"
	"terrantula/state"
	"terrantula/state/bolt"
	"terrantula/state/postgres/pgtest"
)

func TestIntegrationPostgresFollowsTheModel(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	rapid.Check(t, func(rt *rapid.T) {
		w := newWorkspace(t, rt)
		w.env = map[string]string{"TERRANTULA_CATALOG": server.Database(t)}
		followModel(rt, w)
		w.run("catalog", "compact", "-before", "2999-01-01")
		w.run("catalog", "check")
	})
}

func TestIntegrationBatchesInPostgres(t *testing.T) {
	t.Parallel()
	testBatchesIn(t, restored{location: pgtest.Start(t).Database(t)})
}

func TestIntegrationPostgresCopiesBothWays(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	w, original := plainWorkspace(t)
	blueprint := w.write("main.hcl", `
		secret "key" {}
		entity_type "T" {}
		relationship_type "r" {
			from = "T"
			to   = "T"
		}
		entity "T" "a" { properties = { size = 1, text = "\u0000" } }
		relationship "r" {
			from = "a"
			to   = "a"
		}`)
	terraform := w.write("terraform.tfstate",
		`{"version":4,"resources":[{"mode":"managed","type":"t","name":"a","instances":[{"attributes":{"size":2}}]}]}`)
	scopes := [][]string{{"-env", "prod"}, {"-env", "staging"}, {"-project", "other"}}
	for _, scope := range scopes {
		w.run(append([]string{"apply", "-auto-approve", blueprint}, scope...)...)
		w.run(append([]string{"drift", "scan", "-state", terraform, "-map", "t=T"}, scope...)...)
	}
	unlisted := writeUnlistedRecords(t, original)
	saved := filepath.Join(w.dir, "saved.plan")
	w.run("plan", "-out", saved, w.write("more.hcl", `entity "T" "b" {}`))

	first, second, backup := server.Database(t), server.Database(t), filepath.Join(w.dir, "backup.db")
	w.env = map[string]string{"TERRANTULA_LOG": "trace"}
	copyTo := func(from, to string, wantCode int, want string) {
		t.Helper()
		stdout, stderr, code := w.try("catalog", "copy", to, "-catalog", from)
		if all := stdout + stderr; code != wantCode || !strings.Contains(all, want) ||
			strings.Contains(all, server.Password()) {
			t.Fatalf("exit code %d, want %d and %q, with no password:\n%s", code, wantCode, want, all)
		}
	}
	copyTo(first, backup, 1, "there is no catalog")
	copyTo(original, first, 0, "Copied 2 projects")
	copyTo(original, first, 1, "never overwrites")
	copyTo(first, second, 0, "Copied 2 projects")
	copyTo(second, backup, 0, "Copied 2 projects")
	copyTo(second, backup, 1, "never overwrites")

	for _, catalog := range []string{first, backup} {
		for _, scope := range scopes {
			for _, listing := range []string{
				"export", "entities list", "relationships list", "drift list", "history", "history 1",
			} {
				args := append(strings.Fields(listing), scope...)
				if want, got := w.json(args...), w.json(append(args, "-catalog", catalog)...); !got.Equal(want) {
					t.Errorf("%v gave\n%s\nand gives\n%s", args, want, got)
				}
			}
		}
		w.run("apply", saved, "-catalog", catalog) // which needs the same identity
		w.run("catalog", "check", "-catalog", catalog)
	}
	if diff := cmp.Diff(unlisted, readUnlistedRecords(t, backup)); diff != "" {
		t.Errorf("(-original +backup):\n%s", diff)
	}
}

// writeUnlistedRecords adds records that no command prints whole, and returns all such records.
func writeUnlistedRecords(t *testing.T, path string) *state.Batch {
	now := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	var batch state.Batch
	batch.Tokens.Put = []*state.Token{{ID: "token", Name: "ci", Hash: "hash", Role: "admin", CreatedAt: now}}
	batch.SecretValues.Put = []*state.SecretValue{{Env: "prod", Name: "key", Sealed: []byte{0, 0xff}, UpdatedAt: now}}
	batch.Runs.Put = []*state.Run{{ID: "run", Env: "prod", Action: kinds.Default, Status: state.Failed, CreatedAt: now}}
	if err := bolt.New(path, bolt.Options{}).Update(t.Context(), state.DefaultProject,
		func(tx state.Tx) error { return tx.Write(&batch) }); err != nil {
		t.Fatal(err)
	}
	return readUnlistedRecords(t, path)
}

func readUnlistedRecords(t *testing.T, path string) *state.Batch {
	var found state.Batch
	err := bolt.New(path, bolt.Options{}).View(t.Context(), state.DefaultProject, func(r state.Reader) error {
		var errs [5]error
		found.Tokens.Put, errs[0] = r.Tokens()
		found.SecretValues.Put, errs[1] = r.SecretValues()
		found.Runs.Put, errs[2] = state.Collect(r.Runs(state.RunQuery{Env: "prod"}))
		found.LastSeen.Put, errs[3] = state.Collect(r.AllLastSeen("prod"))
		found.TerraformReads.Put, errs[4] = r.TerraformReads("prod")
		return errors.Join(errs[:]...)
	})
	if err != nil {
		t.Fatal(err)
	}
	return &found
}
