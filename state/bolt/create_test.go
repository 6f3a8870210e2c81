package bolt

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"terrantula/config/value"
	"terrantula/state"
)

func wantFiles(t *testing.T, directory string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(directory)
	must(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if !slices.Equal(names, want) {
		t.Fatalf("the directory holds %q, want %q", names, want)
	}
}

func withAndWithoutLinks(t *testing.T, test func(*testing.T)) {
	t.Run("with hard links", test)
	t.Run("without", func(t *testing.T) {
		link = func(_, _ string) error { return errors.ErrUnsupported }
		defer func() { link = os.Link }()
		test(t)
	})
}

func TestOnlyAWriteCreates(t *testing.T) {
	root := t.TempDir()
	store := New(filepath.Join(root, "a", ".terrantula", "catalog.db"), Options{NewID: func() string {
		return "given"
	}})
	wantEntities(t, store, 0)
	must(t, tryWrite(t, store))
	wantError(t, tryWrite(t, store, fleet(1, 1, 0, 1), fleet(1, 1, 0, 1)), "already has")
	wantFiles(t, root)

	must(t, tryWrite(t, store, fleet(1, 1, 0, 1)))
	directory := filepath.Dir(store.path)
	wantFiles(t, directory, ".gitignore", "catalog.db")
	if ignored := string(contents(t, filepath.Join(directory, ".gitignore"))); ignored != "*\n" {
		t.Errorf(".gitignore holds %q", ignored)
	}
	wantFiles(t, filepath.Join(root, "a"), ".terrantula")
	must(t, New(store.path, Options{}).View(t.Context(), state.DefaultProject, func(r state.Reader) error {
		if r.CatalogID() != "given" {
			t.Errorf("the id is %q", r.CatalogID())
		}
		return nil
	}))
}

func TestLoserOfTheRaceStartsAgain(t *testing.T) {
	withAndWithoutLinks(t, func(t *testing.T) {
		store := newStore(t)
		var sawCatalog []bool
		must(t, store.Update(t.Context(), state.DefaultProject, func(tx state.Tx) error {
			sawCatalog = append(sawCatalog, tx.CatalogID() != "")
			if len(sawCatalog) == 1 {
				must(t, tryWrite(t, New(store.path, Options{}), fleet(1, 1, 0, 1)))
			}
			return tx.Write(fleet(2, 1, 1, 1))
		}))
		if !slices.Equal(sawCatalog, []bool{false, true}) {
			t.Errorf("the calls saw a catalog: %v", sawCatalog)
		}
		wantEntities(t, store, 2)
		wantFiles(t, filepath.Dir(store.path), ".gitignore", "catalog.db")
	})
}

func TestConcurrentCreatorsLoseNothing(t *testing.T) {
	withAndWithoutLinks(t, func(t *testing.T) {
		store := newStore(t)
		var group errgroup.Group
		for i := range 8 {
			group.Go(func() error {
				return tryWrite(t, New(store.path, Options{LockTimeout: time.Minute}), fleet(uint64(i+1), 1, i, 1))
			})
		}
		must(t, group.Wait())
		wantEntities(t, store, 8)
		wantFiles(t, filepath.Dir(store.path), ".gitignore", "catalog.db")
	})
}

func TestStaleDraftsAreRemoved(t *testing.T) {
	directory := t.TempDir()
	must(t, os.WriteFile(filepath.Join(directory, "catalog.db.backup"), nil, 0o600))
	for revision := uint64(1); revision <= 2; revision++ { // by a creation, and by a later write
		must(t, os.WriteFile(filepath.Join(directory, ".catalog.db.creating-123"), nil, 0o600))
		must(t, tryWrite(t, New(filepath.Join(directory, "catalog.db"), Options{}), fleet(revision, 1, 0, 1)))
		wantFiles(t, directory, "catalog.db", "catalog.db.backup")
	}
}

func TestNewCatalogOfSeveralCommitsIsWhole(t *testing.T) {
	const count = 40
	batch := fleet(1, count, 0, 1)
	for _, entity := range batch.Entities.Put {
		entity.Labels = value.Object().With("filler", value.Text(strings.Repeat("x", bytesPerDraftCommit/15)))
	}
	store := newStore(t)
	must(t, tryWrite(t, store, batch))
	wantEntities(t, store, count)
}
