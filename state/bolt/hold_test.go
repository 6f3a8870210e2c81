package bolt

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"testing/synctest"

	"go.etcd.io/bbolt"

	"terrantula/config/kinds"
	"terrantula/state"
	"terrantula/state/storetest"
)

const serverAddress = "http://127.0.0.1:8420"

func hold(t testing.TB, store *Store) *Store {
	t.Helper()
	must(t, store.Hold(t.Context(), serverAddress))
	t.Cleanup(func() { must(t, store.Close()) })
	return store
}

func needsUnix(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be replaced or cut, and its map has no headroom")
	}
}

// heldOnceItExists is a Store that is held from its first write on, since the
// conformance suite starts without a catalog.
type heldOnceItExists struct{ *Store }

func (s heldOnceItExists) Update(ctx context.Context, project state.ProjectKey, change func(state.Tx) error) error {
	err := s.Store.Update(ctx, project, change)
	if s.held.Load() == nil && exists(s.path) {
		if failure := s.Hold(context.WithoutCancel(ctx), serverAddress); s.held.Load() == nil {
			return failure
		}
	}
	return err
}

func TestConformanceWhenHeld(t *testing.T) {
	storetest.Run(t, func(t *testing.T) state.Store {
		store := newStore(t)
		t.Cleanup(func() { must(t, store.Close()) })
		return heldOnceItExists{store}
	})
}

func TestHoldNamesTheServerToOthers(t *testing.T) {
	wantError(t, newStore(t).Hold(t.Context(), serverAddress), "there is no catalog")

	store := hold(t, filledStore(t, 1))
	wantError(t, store.Hold(t.Context(), serverAddress), "held already")
	alias := filepath.Join(t.TempDir(), "alias.db")
	must(t, os.Symlink(store.path, alias))
	for _, path := range []string{store.path, alias} {
		_, err := tryList(t, New(path, Options{}))
		wantError(t, err, path, "locked by a server at "+serverAddress, "use that address as the catalog")
		wantError(t, New(path, Options{}).Hold(t.Context(), "second"), serverAddress)
	}

	must(t, store.Close())
	wantEntities(t, New(store.path, Options{}), 1)
	if exists(serverFilePath(store.path)) {
		t.Error("the note outlived the hold")
	}
}

func TestServerFileOfAKilledServerIsIgnored(t *testing.T) {
	store := filledStore(t, 1)
	other := New(store.path, Options{})
	must(t, os.WriteFile(serverFilePath(store.path), []byte("http://gone\n"), 0o600))
	must(t, store.Update(t.Context(), state.DefaultProject, func(state.Tx) error {
		wantError(t, tryWrite(t, other), "locked by another process")
		return nil
	}))
	hold(t, store)
	wantError(t, tryWrite(t, other), serverAddress)
}

func TestHeldReaderKeepsItsSnapshotBesideAWriter(t *testing.T) {
	needsUnix(t)
	store := hold(t, filledStore(t, 3))
	must(t, store.View(t.Context(), state.DefaultProject, func(r state.Reader) error {
		must(t, tryWrite(t, store, fleet(2, 500, 9, 1)))
		all, err := state.Collect(r.Entities(state.EntityQuery{Env: kinds.Default}))
		if len(all) != 3 {
			t.Errorf("the snapshot has %d entities, want 3", len(all))
		}
		return err
	}))
	wantEntities(t, store, 503)
}

func TestHeldFileOutgrowsItsMapAmongReaders(t *testing.T) {
	store := hold(t, filledStore(t, 1))
	// Open it again without headroom, so that small writes make bbolt map it anew.
	open := store.held.Load().open
	must(t, open.db.Close())
	var err error
	open.db, err = bbolt.Open(store.path, 0,
		&bbolt.Options{OpenFile: func(path string, flag int, _ os.FileMode) (*os.File, error) {
			open.handle, err = os.OpenFile(path, flag, 0)
			return open.handle, err
		}})
	must(t, err)

	const batches, size = 8, 200
	failures := make(chan error)
	for range 2 {
		go func() {
			for {
				all, err := tryList(t, store)
				if err == nil && len(all)%size != 1 {
					err = errors.New("a reader saw part of a write")
				}
				if err != nil || len(all) > batches*size {
					failures <- err
					return
				}
			}
		}()
	}
	for i := range batches {
		must(t, tryWrite(t, store, fleet(uint64(2+i), size, 1+i*size, 1)))
	}
	must(t, errors.Join(<-failures, <-failures))
	wantEntities(t, store, 1+batches*size)
}

func TestCloseWaitsForHeldTransactions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := hold(t, filledStore(t, 1))
		closed := make(chan error, 1)
		must(t, store.Update(t.Context(), state.DefaultProject, func(tx state.Tx) error {
			go func() { closed <- store.Close() }()
			synctest.Wait()
			if len(closed) > 0 {
				t.Error("Close did not wait")
			}
			return tx.Write(fleet(2, 1, 9, 1))
		}))
		must(t, <-closed)
		wantEntities(t, New(store.path, Options{}), 2)
	})
}

func TestHoldSurvivesShrinkAndCopy(t *testing.T) {
	needsUnix(t)
	store := hold(t, filledStore(t, 3))
	must(t, store.Shrink(t.Context()))
	wantError(t, tryWrite(t, New(store.path, Options{})), serverAddress)
	must(t, tryWrite(t, store, fleet(2, 1, 9, 1)))
	copied := newStore(t)
	must(t, store.CopyTo(t.Context(), copied.path))
	must(t, store.Close())
	wantEntities(t, store, 4)
	wantEntities(t, copied, 4)
}

func TestHeldFileThatIsTamperedWith(t *testing.T) {
	needsUnix(t)
	removed := hold(t, filledStore(t, 1))
	must(t, os.Remove(removed.path))
	wantError(t, tryWrite(t, removed, fleet(2, 1, 9, 1)), "removed while it was served")

	emptied := hold(t, filledStore(t, 1))
	must(t, os.Truncate(emptied.path, 0))
	for range 2 {
		_, err := tryList(t, emptied)
		wantError(t, err, "is damaged")
	}
}
