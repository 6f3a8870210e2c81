package storetest

import (
	"path/filepath"
	"strings"
	"testing"

	"terrantula/config/kinds"
	"terrantula/state"
	"terrantula/state/bolt"
)

func TestVerifyCoversTokensSecretValuesAndRuns(t *testing.T) {
	for want, corrupt := range map[string]func(*state.Batch){
		"": func(*state.Batch) {},
		`value of secret "key", which does not exist`: func(b *state.Batch) { b.Definitions.Put = nil },
		`has a value in environment "gone"`:           func(b *state.Batch) { b.SecretValues.Put[0].Env = "gone" },
		"is not found by its hash":                    func(b *state.Batch) { b.Tokens.Put[1].Hash = "a" },
		`unknown status "odd"`:                        func(b *state.Batch) { b.Runs.Put[0].Status = "odd" },
		`environment "default" does not exist`:        func(b *state.Batch) { b.Runs.Put[0].Env = kinds.Default },
	} {
		f := &fixture{
			T: t, store: bolt.New(filepath.Join(t.TempDir(), "catalog.db"), bolt.Options{}),
			project: state.DefaultProject,
		}
		batch, secret := f.firstBatch(), &kinds.Secret{Meta: kinds.Meta{Name: "key"}}
		batch.Definitions = put(&state.Definition{Address: secret.Address(), Spec: secret.Wire()})
		batch.SecretValues = put(&state.SecretValue{Env: prod, Name: "key"})
		batch.Tokens = put(&state.Token{ID: id(1), Hash: "a"}, &state.Token{ID: id(2), Hash: "b", OnlyEnv: "future"})
		batch.Runs = put(&state.Run{ID: id(3), Env: prod, Action: "gone", EntityID: id(9), Status: state.Running})
		corrupt(batch)
		f.write(batch)
		err := f.store.View(t.Context(), f.project, state.Verify)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
