package storetest

import (
	"fmt"
	"iter"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/google/uuid"

	"terrantula/config/kinds"
	"terrantula/state"
)

// One name is a prefix of the other, which a store must not confuse.
const (
	prod   = "prod"
	prodEU = "prod-eu"
)

var epoch = time.Date(2026, 3, 4, 5, 6, 7, 123456000, time.UTC)

// fixture is one project of the store under test.
type fixture struct {
	*testing.T
	store   state.Store
	project state.ProjectKey
}

func (f *fixture) inProject(org, name string) *fixture {
	return &fixture{T: f.T, store: f.store, project: state.ProjectKey{Org: org, Name: name}}
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// equal compares a result with what is wanted. An empty list may be nil.
func (f *fixture) equal(what string, got, want any) {
	f.Helper()
	if difference := cmp.Diff(want, got, cmpopts.EquateEmpty()); difference != "" {
		f.Fatalf("%s (-want +got):\n%s", what, difference)
	}
}

// firstBatch returns the batch that creates the project and its environments.
func (f *fixture) firstBatch() *state.Batch {
	id := func(n int) string { return idIn(f.project.String(), n) }
	return &state.Batch{
		Project: &state.Project{ID: id(0), Org: f.project.Org, Name: f.project.Name, CreatedAt: epoch},
		Environments: []*state.Environment{
			{ID: id(2), Name: prodEU, CreatedAt: epoch},
			{ID: id(1), Name: prod, CreatedAt: epoch},
		},
	}
}

// write commits the batches in one transaction.
func (f *fixture) write(batches ...*state.Batch) {
	f.Helper()
	f.must(f.store.Update(f.Context(), f.project, func(tx state.Tx) error {
		for _, batch := range batches {
			if err := tx.Write(batch); err != nil {
				return err
			}
		}
		return nil
	}))
}

func (f *fixture) view(read func(state.Reader)) {
	f.Helper()
	f.must(f.store.View(f.Context(), f.project, func(r state.Reader) error {
		read(r)
		return nil
	}))
}

// result lets one comparison cover both a value and its error.
type result[T any] struct {
	Value T
	Error string
}

func got[T any](value T, err error) result[T] {
	if err != nil {
		return result[T]{Error: err.Error()}
	}
	return result[T]{Value: value}
}

func all[R any](records iter.Seq2[*R, error]) result[[]*R] { return got(state.Collect(records)) }

func want[T any](value T) result[T] { return result[T]{Value: value} }

func wantList[T any](values ...T) result[[]T] { return want(values) }

// id returns a UUID that sorts as n does.
func id(n int) string { return fmt.Sprintf("%08x-0000-4000-8000-000000000000", n) }

// idIn returns a UUID that no other scope has.
func idIn(scope string, n int) string {
	return uuid.NewSHA1(uuid.Nil, fmt.Appendf(nil, "%s %d", scope, n)).String()
}

func newEntity(n int, entityType, name string) *state.Entity {
	return &state.Entity{ID: id(n), Env: prod, Type: entityType, Name: name, Content: content(kinds.StateActive, "")}
}

func content(itemState, owner string) state.Content {
	return state.Content{State: itemState, Owner: owner, CreatedAt: epoch, UpdatedAt: epoch}
}

func putEntities(entities ...*state.Entity) *state.Batch {
	return &state.Batch{Entities: put(entities...)}
}

func put[R any](records ...*R) state.Writes[R] { return state.Writes[R]{Put: records} }
