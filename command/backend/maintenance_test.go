package backend_test

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/uuid"

	"terrantula/command/backend"
	"terrantula/config"
	"terrantula/config/kinds"
	"terrantula/state"
	"terrantula/state/bolt"
)

// fullStore has room to change every project but one, and none to shrink.
type fullStore struct {
	state.Store
	project string
}

var errFull = errors.New("the disk is full")

func (fullStore) Shrink(context.Context) error { return errFull }

func (s fullStore) Update(ctx context.Context, project state.ProjectKey, change func(state.Tx) error) error {
	return s.Store.Update(ctx, project, func(tx state.Tx) error {
		if err := change(tx); err != nil || project.Name != s.project {
			return err
		}
		return errFull
	})
}

func TestFailedCompactionSaysWhatIsGone(t *testing.T) {
	const rest = ", 0 closed events and 0 finished runs were dropped permanently, and then "
	for failing, want := range map[string]string{
		"a": "the disk is full",
		"b": "1 revision" + rest + "compacting project acme/b failed: the disk is full",
		"":  "2 revisions" + rest + "shrinking the catalog failed: the disk is full",
	} {
		store := bolt.New(filepath.Join(t.TempDir(), "catalog.db"), bolt.Options{})
		catalog := &backend.Local{Store: store, Now: time.Now, NewID: uuid.NewString}
		for _, name := range []string{"a", "b"} {
			catalog.Scope = backend.Scope{Project: state.ProjectKey{Org: "acme", Name: name}, Env: kinds.Default}
			request := config.Load(t.Context(), config.Options{Paths: []string{"../../fixtures/fleet"}})
			if _, err := catalog.Apply(t.Context(), request); err != nil {
				t.Fatal(err)
			}
		}
		catalog.Store = fullStore{store, failing}
		if _, err := catalog.Compact(t.Context(), time.Now().Add(time.Hour)); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
