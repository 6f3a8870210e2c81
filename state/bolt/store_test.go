package bolt

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"terrantula/config/kinds"
	"terrantula/state"
	"terrantula/state/storetest"
)

func newStore(t testing.TB) *Store {
	return New(filepath.Join(t.TempDir(), ".terrantula", "catalog.db"), Options{})
}

// filledStore returns a store with revision 1 and count entities.
func filledStore(t testing.TB, count int) *Store {
	store := newStore(t)
	must(t, tryWrite(t, store, fleet(1, count, 0, 1)))
	return store
}

func tryWrite(t testing.TB, store *Store, batches ...*state.Batch) error {
	return store.Update(t.Context(), state.DefaultProject, func(tx state.Tx) error {
		for _, batch := range batches {
			if err := tx.Write(batch); err != nil {
				return err
			}
		}
		return nil
	})
}

func tryList(t testing.TB, store *Store) (all []*state.Entity, err error) {
	err = store.View(t.Context(), state.DefaultProject, func(r state.Reader) error {
		all, err = state.Collect(r.Entities(state.EntityQuery{Env: kinds.Default}))
		return err
	})
	return all, err
}

// wantEntities also checks the file.
func wantEntities(t testing.TB, store *Store, want int) {
	t.Helper()
	all, err := tryList(t, store)
	if err != nil || len(all) != want {
		t.Fatalf("got %d entities and error %v, want %d", len(all), err, want)
	}
	must(t, store.Check(t.Context()))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Fatalf("got error %v, want one with %q", err, phrase)
		}
	}
}

func contents(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) state.Store { return newStore(t) })
}

func TestUpdateThatKeepsNothingLeavesTheBytes(t *testing.T) {
	store := filledStore(t, 3)
	before := contents(t, store.path)
	must(t, tryWrite(t, store))
	must(t,
		tryWrite(t, store, &state.Batch{Entities: state.Writes[state.Entity]{Delete: fleet(2, 1, 9, 1).Entities.Put}}))
	wantError(t, store.Update(t.Context(), state.DefaultProject, func(tx state.Tx) error {
		must(t, tx.Write(fleet(2, 500, 9, 1)))
		return errors.New("refused")
	}), "refused")
	if string(contents(t, store.path)) != string(before) {
		t.Error("the file changed")
	}
}

func TestBadBatchIsRefusedEvenIfTheErrorIsIgnored(t *testing.T) {
	for phrase, corrupt := range map[string]func(*state.Batch){
		"another id has that key":  func(b *state.Batch) { b.Entities.Put[0].Name = "tenant-000000" },
		"twice in one batch":       func(b *state.Batch) { b.Entities.Put[0].ID = b.Entities.Put[1].ID },
		"already has a revision 1": func(b *state.Batch) { b.Revision.Number = 1 },
		"without their revision":   func(b *state.Batch) { b.Revision = nil },
		"in a transaction on":      func(b *state.Batch) { b.Project.Name = "other" },
		"must be UTF-8":            func(b *state.Batch) { b.Entities.Put[0].Name = "\xff" },
		"at most 32768 bytes":      func(b *state.Batch) { b.Entities.Put[0].Owner = strings.Repeat("x", 40_000) },
	} {
		t.Run(phrase, func(t *testing.T) {
			store, batch := filledStore(t, 1), fleet(2, 2, 5, 1)
			corrupt(batch)
			wantError(t, store.Update(t.Context(), state.DefaultProject, func(tx state.Tx) error {
				_ = tx.Write(batch)
				return nil
			}), phrase)
			wantEntities(t, store, 1)
		})
	}
}

func TestCallersPanicIsNotRecovered(t *testing.T) {
	store := filledStore(t, 3)
	func() {
		defer func() {
			if cause := recover(); cause != "mine" {
				t.Errorf("recovered %v", cause)
			}
		}()
		err := store.Update(t.Context(), state.DefaultProject, func(tx state.Tx) error {
			must(t, tx.Write(fleet(2, 1, 9, 1)))
			for _, err := range tx.Entities(state.EntityQuery{Env: kinds.Default}) {
				must(t, err)
				panic("mine")
			}
			return nil
		})
		t.Errorf("Update returned %v", err)
	}()
	must(t, tryWrite(t, New(store.path, Options{})))
	wantEntities(t, store, 3)
}

func TestReaderStopsWithItsContextAndItsCallback(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var kept state.Reader
	err := filledStore(t, 100).View(ctx, state.DefaultProject, func(r state.Reader) (last error) {
		kept = r
		for _, err := range r.Entities(state.EntityQuery{Env: kinds.Default}) {
			cancel()
			last = err
		}
		return last
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled list ended with %v", err)
	}
	if _, err := kept.Project(); !errors.Is(err, errEnded) {
		t.Errorf("a read after the view returned %v", err)
	}
}
