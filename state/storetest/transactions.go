package storetest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"terrantula/state"
)

func (f *fixture) catalogID() (id string) {
	f.view(func(r state.Reader) { id = r.CatalogID() })
	return id
}

// wantEmpty fails unless the project reads as one that does not exist.
func (f *fixture) wantEmpty() {
	f.view(func(r state.Reader) {
		f.equal("Project", got(r.Project()), want[*state.Project](nil))
		f.equal("Environments", got(r.Environments()), wantList[*state.Environment]())
		f.equal("Revisions", all(r.Revisions(0)), wantList[*state.Revision]())
		f.equal("Edits", all(r.Edits(1)), wantList[*state.Edit]())
		f.equal("RevisionsOf", got(r.RevisionsOf(id(1))), wantList[uint64]())
		newModel().compare(f, r)
	})
}

func testMissingCatalog(f *fixture) {
	f.wantEmpty()
	f.write()
	f.write(&state.Batch{})
	f.wantEmpty()
	f.equal("Projects", got(f.store.Projects(f.Context())), wantList[*state.Project]())
	f.equal("CatalogID", f.catalogID(), "")
}

func testCatalogID(f *fixture) {
	var before, after string
	f.must(f.store.Update(f.Context(), f.project, func(tx state.Tx) error {
		before = tx.CatalogID()
		err := tx.Write(f.firstBatch())
		after = tx.CatalogID()
		return err
	}))
	if before != "" || after == "" {
		f.Fatalf("the id was %q before the first write and %q after it", before, after)
	}
	other := f.inProject("acme", "other")
	f.equal("the id, seen from a missing project", other.catalogID(), after)
	other.write(other.firstBatch())
	f.equal("the id after another write", f.catalogID(), after)
}

func testFirstWrite(f *fixture) {
	err := f.store.Update(f.Context(), f.project, func(tx state.Tx) error {
		return tx.Write(putEntities(newEntity(1, "T", "a")))
	})
	if err == nil {
		f.Fatal("a write to a project that does not exist succeeded")
	}
	f.wantEmpty()
}

func testProjectOrder(f *fixture) {
	ordered := []*fixture{
		f.inProject("a", "b"), f.inProject("a", "b-c"), f.inProject("a", "b0"), f.inProject("a", "z"),
		f.inProject("a0", "a"), f.inProject("b", "a"),
	}
	projects := make([]*state.Project, len(ordered))
	for _, i := range []int{3, 5, 0, 4, 2, 1} {
		projects[i] = ordered[i].firstBatch().Project
		ordered[i].write(ordered[i].firstBatch())
	}
	f.equal("Projects", got(f.store.Projects(f.Context())), want(projects))
}

func testProjectIsolation(f *fixture) {
	first, second := f.inProject("a", "bc"), f.inProject("ab", "c")
	first.write(first.firstBatch(), oneOfEach(first))
	second.wantEmpty()
	f.inProject("a", "b").wantEmpty()
	f.inProject("b", "bc").wantEmpty()

	sameName := newEntity(9, "T", "a")
	second.write(second.firstBatch(), putEntities(sameName), &state.Batch{
		Entities:            state.Writes[state.Entity]{Delete: oneOfEach(first).Entities.Put},
		DropRevisionsBefore: 2,
	})
	second.view(func(r state.Reader) {
		f.equal("Entities", all(r.Entities(state.EntityQuery{Env: prod})), wantList(sameName))
	})
	first.view(first.wantOneOfEach)
}

func testRollback(f *fixture) {
	refusal := errors.New("refused")
	failAfter := func(batches ...*state.Batch) {
		for _, wanted := range []error{refusal, context.Canceled} {
			ctx, cancel := context.WithCancel(f.Context())
			err := f.store.Update(ctx, f.project, func(tx state.Tx) error {
				for _, batch := range batches {
					f.must(tx.Write(batch))
				}
				if errors.Is(wanted, refusal) {
					return refusal
				}
				cancel()
				return nil
			})
			cancel()
			if !errors.Is(err, wanted) {
				f.Fatalf("Update returned %v, want %v", err, wanted)
			}
		}
	}
	failAfter(f.firstBatch(), oneOfEach(f))
	f.wantEmpty()
	f.equal("CatalogID", f.catalogID(), "")

	f.write(f.firstBatch(), oneOfEach(f))
	failAfter(putEntities(newEntity(1, "T", "renamed"), newEntity(7, "T", "new")), &state.Batch{DropRevisionsBefore: 2})
	f.view(f.wantOneOfEach)

	if err := f.store.View(f.Context(), f.project, func(state.Reader) error { return refusal }); !errors.Is(err,
		refusal) {
		f.Fatalf("View returned %v, want its callback's error", err)
	}
}

func testSnapshot(f *fixture) {
	old := newEntity(1, "T", "a")
	f.write(f.firstBatch(), putEntities(old))
	updated := make(chan error, 1)
	f.view(func(r state.Reader) {
		f.equal("Entities", all(r.Entities(state.EntityQuery{Env: prod})), wantList(old))
		go func() {
			updated <- f.store.Update(f.Context(), f.project, func(tx state.Tx) error {
				return tx.Write(putEntities(newEntity(2, "T", "b")))
			})
		}()
		// A store may let the update pass or make it wait; the view must not change either way.
		select {
		case err := <-updated:
			updated <- err
		case <-time.After(100 * time.Millisecond):
		}
		f.equal("Entities during an update", all(r.Entities(state.EntityQuery{Env: prod})), wantList(old))
		f.equal("CountEntities during an update", got(r.CountEntities(prod)), want(map[string]int{"T": 1}))
	})
	f.must(<-updated)
	f.view(func(r state.Reader) {
		f.equal("CountEntities", got(r.CountEntities(prod)), want(map[string]int{"T": 2}))
	})
}

// testSerialUpdates lets goroutines race to create a project and to count in it.
func testSerialUpdates(f *fixture) {
	const goroutines, rounds = 8, 4
	increment := func(tx state.Tx) error {
		batch := f.firstBatch()
		project, err := tx.Project()
		if err != nil {
			return err
		} else if project != nil {
			batch.Project = project
		}
		batch.Project.Revision++
		batch.Entities = put(newEntity(int(batch.Project.Revision), "T", fmt.Sprint(batch.Project.Revision)))
		return tx.Write(batch)
	}
	agrees := func(r state.Reader) error {
		project, err := r.Project()
		if err != nil {
			return err
		}
		counts, err := r.CountEntities(prod)
		if err == nil && counts["T"] != int(project.Revision) {
			return fmt.Errorf("a view has %d entities at revision %d", counts["T"], project.Revision)
		}
		return err
	}
	var group errgroup.Group
	for range goroutines {
		group.Go(func() (err error) {
			for i := 0; err == nil && i < rounds; i++ {
				if err = f.store.Update(f.Context(), f.project, increment); err == nil {
					err = f.store.View(f.Context(), f.project, agrees)
				}
			}
			return err
		})
	}
	f.must(group.Wait())
	f.view(func(r state.Reader) {
		f.equal("CountEntities", got(r.CountEntities(prod)), want(map[string]int{"T": goroutines * rounds}))
	})
}
