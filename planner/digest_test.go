package planner

import (
	"fmt"
	"path/filepath"
	"testing"

	"terrantula/config/kinds"
	"terrantula/state"
	"terrantula/state/bolt"
)

// If this test fails, plans saved by a released version would be refused as stale. Mend the code, not the test.
func TestDigestNeverChanges(t *testing.T) {
	store := bolt.New(filepath.Join(t.TempDir(), "catalog.db"), bolt.Options{})
	inScratchCatalog(t, store, func(tx state.Tx) {
		// The secret has more values than the warning lists, so the end of a shortened list is pinned too.
		values := &state.Batch{}
		for i := range 22 {
			setup := inputOf(t, true, wire{"kind": "Secret", "name": "token"}, wire{"kind": "EntityType", "name": "T"})
			setup.Env = fmt.Sprintf("env%02d", i)
			previewAndApply(t, tx, setup)
			secret := &state.SecretValue{Env: setup.Env, Name: "token", Sealed: []byte("sealed")}
			values.SecretValues.Put = append(values.SecretValues.Put, secret)
		}
		must(t, tx.Write(values))

		input := inputOf(t, true, wire{"kind": "Entity", "entityType": "T", "name": "e", "properties": wire{"n": 1}})
		input.Deletions = []kinds.Deletion{{Address: kinds.Named(kinds.KindSecret, "token")}}
		plan, err := Preview(tx, input)
		must(t, err)
		const want = "sha256:f61dad5ece4f14144b6aebccf5c3e74a1fe1c707f8fb8b0a1bc9696fa3cb8b4a" + // the entity
			".4a33705ca67be6ef143c64e3" + // the deletion of the secret
			".306b1cd8673b87db5d0216ac" // the warning about its values
		if got := plan.Digest(); got != want {
			t.Errorf("the digest is %s, want %s\nfindings: %+v", got, want, []kinds.Finding(plan.Findings))
		}
	})
}
