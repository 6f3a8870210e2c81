// Package storetest is the conformance suite for implementations of state.Store,
// and the consistency check that ends every test which writes a catalog.
//
// Like the planner, the suite gives a store only times in UTC with microsecond
// precision, and ids that are lower-case UUID text.
package storetest

import (
	"context"
	"testing"

	"terrantula/state"
)

// Run checks the promises of state.Store. Each call of open must return a store
// whose catalog does not exist yet; Run closes it.
func Run(t *testing.T, open func(t *testing.T) state.Store) {
	for _, c := range []struct {
		name string
		test func(*fixture)
	}{
		{"a missing catalog is empty", testMissingCatalog},
		{"the catalog keeps its id", testCatalogID},
		{"the first write holds the project", testFirstWrite},
		{"projects are listed in byte order", testProjectOrder},
		{"projects are isolated", testProjectIsolation},
		{"a failed update keeps nothing", testRollback},
		{"a view is one snapshot", testSnapshot},
		{"updates are serial", testSerialUpdates},
		{"records come back exactly", testRoundTrip},
		{"results belong to the caller", testOwnership},
		{"names are in byte order", testNameOrder},
		{"names can be long", testLongNames},
		{"any text can be looked up", testOddLookups},
		{"a project can be copied", testCopy},
		{"entities can be renamed and swapped", testRenames},
		{"long lists can be resumed, left and nested", testLongLists},
		{"history is kept and forgotten", testHistory},
		{"every read agrees with a model", testAgainstModel},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := &fixture{T: t, store: open(t), project: state.DefaultProject}
			t.Cleanup(func() { f.must(f.store.Close()) })
			c.test(f)
			f.must(check(f.store))
		})
	}
}

// Verify fails the test unless every project passes state.Verify, and the store
// passes its own Check if it has one. It may be called from t.Cleanup.
func Verify(t testing.TB, store state.Store) {
	t.Helper()
	ctx := context.WithoutCancel(t.Context())
	if err := check(store); err != nil {
		t.Errorf("the store fails its check: %v", err)
	}
	projects, err := store.Projects(ctx)
	if err != nil {
		t.Errorf("cannot list the projects: %v", err)
	}
	for _, project := range projects {
		if err := store.View(ctx, project.Key(), state.Verify); err != nil {
			t.Errorf("project %s is inconsistent:\n%v", project.Key(), err)
		}
	}
}

func check(store state.Store) error {
	if checker, ok := store.(interface{ Check(context.Context) error }); ok {
		return checker.Check(context.Background())
	}
	return nil
}
