package storetest

import (
	"errors"
	"slices"
	"time"

	"pgregory.net/rapid"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/state"
)

// Random batches draw from few values, so that writes collide. Some names are prefixes of others, which a store must
// not confuse.
var (
	environments      = []string{prod, prodEU}
	entityTypes       = []string{"T", "Ta"}
	entityNames       = []string{"ab", "b", "a", "c"}
	relationshipTypes = []string{"r", "r2"}
	cells             = []string{"x", "xy"}
	owners            = []string{"fleet", "fleet2"}
	times             = []time.Time{
		epoch.AddDate(-60, 0, 0), epoch.Add(-time.Microsecond), epoch, epoch.Add(time.Microsecond),
	}
)

// testAgainstModel writes random batches, several to a transaction, and rolls
// some transactions back. The batches depend on their seeds alone.
func testAgainstModel(f *fixture) {
	const transactions = 24
	abandon := errors.New("abandoned")
	f.write(f.firstBatch())
	committed := *newModel()
	for i := range transactions {
		var m model
		err := f.store.Update(f.Context(), f.project, func(tx state.Tx) error {
			m = committed
			for j := range 1 + i%3 {
				batch := rapid.Custom(m.drawBatch).Example(3*i + j)
				f.must(tx.Write(batch))
				m.write(batch)
			}
			m.compare(f, tx)
			if i%5 == 4 {
				return abandon
			}
			return nil
		})
		if !errors.Is(err, abandon) {
			f.must(err)
			committed = m
		}
		f.view(func(r state.Reader) { committed.compare(f, r) })
	}
}

func pick[T any](t *rapid.T, choices ...T) T { return rapid.SampledFrom(choices).Draw(t, "") }

func drawID(t *rapid.T) string { return id(rapid.IntRange(1, 6).Draw(t, "id")) }

func drawContent(t *rapid.T) state.Content {
	return content(pick(t, "active", "active2"), pick(t, "", owners[0], owners[1]))
}

func drawWrites[R any](t *rapid.T, identity func(*R) string, draw func(*rapid.T) *R) state.Writes[R] {
	return state.Writes[R]{
		Put:    rapid.SliceOfNDistinct(rapid.Custom(draw), 0, 4, identity).Draw(t, "put"),
		Delete: rapid.SliceOfNDistinct(rapid.Custom(draw), 0, 1, identity).Draw(t, "delete"),
	}
}

// drawBatch draws a batch that keeps the rules of state.Batch, though not the references between records.
func (m *model) drawBatch(t *rapid.T) *state.Batch {
	batch := &state.Batch{
		Definitions: drawWrites(t, definitionIdentity, func(t *rapid.T) *state.Definition {
			kind := pick(t, kinds.KindEntityType, kinds.KindCell, kinds.KindAction, kinds.KindDriftSource,
				kinds.KindBlueprint)
			env := ""
			if !kind.IsSchema() {
				env = pick(t, environments...)
			}
			return &state.Definition{
				Env: env, Address: kinds.Named(kind, pick(t, "a", "ab")), Spec: value.Text(drawID(t)),
			}
		}),
		Entities: drawWrites(t, entityIdentity, func(t *rapid.T) *state.Entity {
			n := rapid.IntRange(1, 8).Draw(t, "id")
			return &state.Entity{
				ID: id(n), Env: environments[n%2], Type: entityTypes[n/2%2], Name: pick(t, entityNames...),
				Cells: pick(t, nil, cells[:1], cells[1:], cells), Content: drawContent(t),
			}
		}),
		Relationships: drawWrites(t, relationshipIdentity, func(t *rapid.T) *state.Relationship {
			n := rapid.IntRange(0, 23).Draw(t, "id") // the key follows from the id, so it never changes
			return &state.Relationship{
				ID: id(n), Env: environments[n%2], Type: relationshipTypes[n/2%2], FromID: id(1 + n/4%3*2),
				ToID:    id(2 - n/12),
				Content: drawContent(t),
			}
		}),
		Events: drawWrites(t, eventIdentity, func(t *rapid.T) *state.Event {
			n := pick(t, 1, 2, 3, 5, 7, 16, 17, 18)
			return &state.Event{ // no two have the same subject and field, since only one of them could be live
				ID: id(n), Env: environments[n%2], EntityID: drawID(t), DetectedAt: pick(t, times...),
				Field: id(n % 15), Subject: []state.Subject{"", state.RelationshipSubject}[n/15],
				Status:       pick(t, state.Snoozed, state.Open, state.Accepted, state.Reapplied),
				SnoozedUntil: pick(t, times...),
			}
		}),
		TerraformReads: drawWrites(t, terraformReadIdentity, func(t *rapid.T) *state.TerraformRead {
			key := state.TerraformKey{Tag: pick(t, "a", "ab"), Lineage: pick(t, "", "b")}
			return &state.TerraformRead{Env: pick(t, environments...), TerraformKey: key, ReadAt: pick(t, times...)}
		}),
		LastSeen: drawWrites(t, lastSeenIdentity, func(t *rapid.T) *state.LastSeen {
			return &state.LastSeen{
				Env: pick(t, environments...), EntityID: drawID(t),
				Missing: pick(t, false, true), Unwatched: pick(t, false, true),
			}
		}),
		SourceHealth: drawWrites(t, sourceHealthIdentity, func(t *rapid.T) *state.SourceHealth {
			return &state.SourceHealth{
				Env: pick(t, environments...), Source: pick(t, entityNames...), LastSuccessAt: pick(t, times...),
			}
		}),
		Unmanaged: drawWrites(t, unmanagedIdentity, func(t *rapid.T) *state.Unmanaged {
			return &state.Unmanaged{
				Env: pick(t, environments...), Source: pick(t, entityNames...),
				Entities: []state.UnmanagedEntity{{Address: kinds.EntityAddress("T", pick(t, entityNames...))}},
			}
		}),
		Notifications: drawWrites(t, notificationIdentity, func(t *rapid.T) *state.Notification {
			return &state.Notification{ID: drawID(t), Env: pick(t, environments...), CreatedAt: pick(t, times...)}
		}),
		DeletedEntities: drawWrites(t, deletedEntityIdentity, func(t *rapid.T) *state.DeletedEntity {
			return &state.DeletedEntity{
				Env: pick(t, environments...), Type: pick(t, entityTypes...), Name: pick(t, entityNames...),
				RunID: drawID(t),
			}
		}),
		Tokens: drawWrites(t, tokenIdentity, func(t *rapid.T) *state.Token {
			tokenID := drawID(t)
			return &state.Token{ID: tokenID, Hash: tokenID + pick(t, "", "a"), Role: pick(t, "viewer", "admin")}
		}),
		SecretValues: drawWrites(t, secretValueIdentity, func(t *rapid.T) *state.SecretValue {
			return &state.SecretValue{
				Env: pick(t, environments...), Name: pick(t, entityNames...), Sealed: []byte(drawID(t)),
			}
		}),
		Runs: drawWrites(t, runIdentity, func(t *rapid.T) *state.Run {
			n := pick(t, 1, 2, 3, 5, 7, 16, 17, 18)
			return &state.Run{
				ID: id(n), Env: environments[n%2], CreatedAt: pick(t, times...),
				Status: pick(t, state.Pending, state.Running, state.Succeeded, state.Failed, state.Cancelled),
			}
		}),
	}
	m.dropNameClashes(&batch.Entities)
	return batch
}

// dropNameClashes removes puts until no two entities would end with one name.
func (m *model) dropNameClashes(writes *state.Writes[state.Entity]) {
	for {
		after := applyWrites(m.entities, *writes, entityIdentity)
		clash := slices.IndexFunc(writes.Put, func(e *state.Entity) bool {
			for _, other := range after {
				if other.ID != e.ID && other.Env == e.Env && other.Key() == e.Key() {
					return true
				}
			}
			return false
		})
		if clash < 0 {
			return
		}
		writes.Put = slices.Delete(writes.Put, clash, clash+1)
	}
}
