package bolt

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/google/uuid"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/state"
)

const fleetSize = 100_000

// fleet returns a revision that creates the tenants numbered from, from+step and so on.
func fleet(revision uint64, count, from, step int) *state.Batch {
	now := time.Date(2026, 1, 2, 3, 4, 5, 6000, time.UTC)
	batch := &state.Batch{
		Project:  &state.Project{Org: kinds.Default, Name: kinds.Default, Revision: revision},
		Revision: &state.Revision{Number: revision, Time: now},
	}
	for i := range count {
		name := fmt.Sprintf("tenant-%06d", from+i*step)
		entity := &state.Entity{
			ID: uuid.NewSHA1(uuid.Nil, []byte(name)).String(), Env: kinds.Default, Type: "Tenant", Name: name,
			Content: state.Content{State: "active", CreatedAt: now, UpdatedAt: now, Properties: value.Object(
				value.Member{Key: "plan", Value: value.Text("premium")},
				value.Member{Key: "region", Value: value.Text("eu-west-1")},
				value.Member{Key: "seats", Value: value.Int(i)},
			)},
		}
		batch.Entities.Put = append(batch.Entities.Put, entity)
		batch.Edits = append(batch.Edits, &state.Edit{
			Env: entity.Env, Address: entity.Address(), Cause: "declared", After: state.Record{Entity: entity},
		})
	}
	return batch
}

func BenchmarkWrite(b *testing.B) {
	whole := fleet(1, fleetSize, 0, 2)
	deletion := &state.Batch{Entities: state.Writes[state.Entity]{Delete: whole.Entities.Put}, DropRevisionsBefore: 2}
	for _, c := range []struct {
		name          string
		before, timed []*state.Batch
	}{
		{"create", nil, []*state.Batch{whole}},
		{"create twice interleaved", nil, []*state.Batch{whole, fleet(2, fleetSize, 1, 2)}},
		{"create and delete", nil, []*state.Batch{whole, deletion}},
		{"replace", []*state.Batch{whole}, []*state.Batch{fleet(2, fleetSize, 0, 2)}},
		{"delete", []*state.Batch{whole}, []*state.Batch{deletion}},
		{"add one", []*state.Batch{whole}, []*state.Batch{fleet(2, 1, 1, 1)}},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				store := newStore(b)
				must(b, tryWrite(b, store, c.before...))
				b.StartTimer()
				must(b, tryWrite(b, store, c.timed...))
				info, err := os.Stat(store.path)
				must(b, err)
				b.ReportMetric(float64(info.Size())/(1<<20), "file-MiB")
			}
		})
	}
}

func BenchmarkRead(b *testing.B) {
	store, batch := newStore(b), fleet(1, fleetSize, 0, 1)
	must(b, tryWrite(b, store, batch))
	var keys []state.EntityKey
	for _, entity := range batch.Entities.Put {
		keys = append(keys, entity.Key())
	}
	byKey := func(b *testing.B, store *Store, keys []state.EntityKey) {
		must(b, store.View(b.Context(), state.DefaultProject, func(r state.Reader) error {
			found, err := r.EntitiesByKey(kinds.Default, keys)
			if err == nil && found[len(keys)-1] == nil {
				b.Fatal("an entity is missing")
			}
			return err
		}))
	}
	for _, c := range []struct {
		name string
		read func(*testing.B)
	}{
		{"all by key", func(b *testing.B) { byKey(b, store, keys) }},
		{"one by key", func(b *testing.B) { byKey(b, store, keys[:1]) }},
		{"one by key in a new store", func(b *testing.B) { byKey(b, New(store.path, Options{}), keys[:1]) }},
		{"check", func(b *testing.B) { must(b, store.Check(b.Context())) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				c.read(b)
			}
		})
	}
}
