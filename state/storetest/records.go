package storetest

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/state"
)

// oneOfEach returns a record of each type, with every field set and values that are easy to corrupt.
func oneOfEach(f *fixture) *state.Batch {
	deepest := strings.Repeat("[", value.MaxDepth-1) + strings.Repeat("]", value.MaxDepth-1)
	val, err := value.ParseJSON(`{"big": 123456789012345678901234567890, "odd": 9007199254740993, "tenth": 0.1,
		"tiny": -1e-400, "text": "\u0000\"<\u2028😀", "": [null, true, {}, [], "1"], "deep": ` + deepest + `}`)
	f.must(err)
	full := state.Content{
		State: "draining", Properties: val, Labels: value.Object(), Owner: "fleet",
		Provenance: state.Provenance{"properties/big": {By: state.ByAccept, Declared: true, Ref: id(5)}},
		CreatedAt:  epoch, UpdatedAt: epoch.Add(time.Microsecond),
	}
	entity := &state.Entity{
		ID: id(1), Env: prod, Type: "T", Name: "a", Cells: []string{"x", "y"}, PreventDestroy: true, Content: full,
	}
	edge := &state.Relationship{ID: id(2), Env: prod, Type: "r", FromID: id(1), ToID: id(1), Content: full}
	definition := &state.Definition{
		Env: prod, Address: kinds.Named(kinds.KindDriftSource, `a."b"`), Spec: val, Owner: "fleet",
		Range: kinds.Range{File: "main.hcl", Line: 3, Column: 4},
	}
	origin := state.Origin{
		TerraformKey: state.TerraformKey{Tag: "s3://b/k", Lineage: "l"}, Source: "s", ResourceAddress: `a.b["c"]`,
	}
	entityOrigin := state.EntityOrigin{
		Origin: origin, Map: "a", ResourceID: "1f", Fields: []string{"big", "relationship.r"}, Status: state.Left,
	}
	attempt := state.Attempt{At: epoch, Error: "a\x00\"é\"", States: 2}
	return &state.Batch{
		Definitions: put(definition), Entities: put(entity), Relationships: put(edge),
		Events: put(&state.Event{
			ID: id(5), Env: prod, EntityID: id(1), Field: "big", CatalogValue: val, ActualValue: value.Int(0),
			Differences: []state.Difference{{Pointer: "/a", ActualValue: val}}, Ignore: []string{"/b"}, Origin: origin,
			Status: state.Snoozed, SnoozedUntil: epoch.Add(time.Hour), SnoozedBy: "bob", ResolvedBy: "ann",
			DetectedAt: epoch, FirstDetectedAt: epoch.Add(-time.Hour), UpdatedAt: epoch.Add(time.Second),
		}, &state.Event{ // live too, and for a relationship type that has the property's name
			ID: id(6), Env: prod, EntityID: id(1), Subject: state.RelationshipSubject, Field: "big",
			Status: state.Open, DetectedAt: epoch,
		}),
		TerraformReads: put(&state.TerraformRead{
			Env: prod, TerraformKey: origin.TerraformKey, Serial: math.MaxUint64, ReadAt: epoch,
		}),
		LastSeen: put(&state.LastSeen{
			Env: prod, EntityID: id(1), EntityOrigin: entityOrigin, Others: []state.EntityOrigin{entityOrigin},
			Missing: true, Unwatched: true, LastSeenAt: epoch,
		}),
		SourceHealth: put(&state.SourceHealth{
			Env: prod, Source: "s", Latest: attempt, ByServer: attempt, LastSuccessAt: epoch, Unmanaged: 1,
			FailureNotified: true, Unnotified: []kinds.Address{kinds.EntityAddress("T", "a")},
		}),
		Unmanaged: put(&state.Unmanaged{Env: prod, Source: "s", Entities: []state.UnmanagedEntity{{
			Address: kinds.EntityAddress("T", `a."b"`), TerraformKey: origin.TerraformKey,
			ResourceAddress: origin.ResourceAddress, RenamedFrom: entity.Address(),
		}}}),
		Notifications: put(&state.Notification{
			ID: id(7), Env: prod, Source: "s", Notify: "team", Body: `{"text": "\u0000 é"}`, CreatedAt: epoch,
			Attempts: 2, LastError: attempt.Error, Lease: state.Lease{Holder: id(8), Until: epoch},
		}),
		DeletedEntities: put(&state.DeletedEntity{
			Env: prod, Type: "T", Name: "b", Action: "a", RunID: id(5), DeletedAt: epoch,
		}),
		Tokens: put(&state.Token{
			ID: id(3), Name: "ci", Hash: id(3), Role: "admin", OnlyEnv: prod, PlanOnly: true, CreatedAt: epoch,
			ExpiresAt: epoch.Add(time.Hour),
		}),
		SecretValues: put(&state.SecretValue{Env: prod, Name: "key", Sealed: []byte{0, 0xff, '"'}, UpdatedAt: epoch}),
		Runs: put(&state.Run{
			ID: id(5), Env: prod, Action: "a", Status: state.Running, EntityID: id(1), CreatedAt: epoch,
			UpdatedAt: epoch.Add(time.Second), Batch: id(9),
		}),
		Revision: &state.Revision{
			Number: 1, Time: epoch, Actor: "ann", Cause: "apply", Env: prod, Added: 1, Changed: 2, Destroyed: 3,
		},
		Edits: []*state.Edit{
			{
				Env: prod, Address: kinds.RelationshipAddress("r", "a", "a"), Cause: "cascade",
				Before: state.Record{Relationship: edge},
			},
			{
				Env: prod, Address: entity.Address(), Cause: "declared", Before: state.Record{Entity: entity},
				After: state.Record{Entity: entity},
			},
			{Env: prod, Address: definition.Address, Cause: "declared", After: state.Record{Definition: definition}},
		},
	}
}

func (f *fixture) wantOneOfEach(r state.Reader) {
	first, batch := f.firstBatch(), oneOfEach(f)
	f.equal("Project", got(r.Project()), want(first.Project))
	f.equal("Environments", got(r.Environments()), wantList(first.Environments[1], first.Environments[0]))
	f.equal("Environment", got(r.Environment(first.Environments[0].Name)), want(first.Environments[0]))
	f.equal("an absent Environment", got(r.Environment("absent")), want[*state.Environment](nil))
	f.equal("Revisions", all(r.Revisions(0)), wantList(batch.Revision))
	f.equal("Edits", all(r.Edits(1)), want(batch.Edits))
	m := newModel()
	m.write(batch)
	m.compare(f, r)
}

func testRoundTrip(f *fixture) {
	f.must(f.store.Update(f.Context(), f.project, func(tx state.Tx) error {
		f.must(tx.Write(f.firstBatch()))
		f.must(tx.Write(oneOfEach(f)))
		f.wantOneOfEach(tx)
		return nil
	}))
	f.view(f.wantOneOfEach)
}

func testOwnership(f *fixture) {
	corrupt := func(entity *state.Entity) {
		entity.Name, entity.Cells[0] = "spoiled", "spoiled"
		clear(entity.Provenance)
	}
	read := func(r state.Reader) *state.Entity {
		found, err := r.EntitiesByID([]string{id(1)})
		f.must(err)
		return found[0]
	}
	f.must(f.store.Update(f.Context(), f.project, func(tx state.Tx) error {
		f.must(tx.Write(f.firstBatch()))
		f.must(tx.Write(oneOfEach(f)))
		corrupt(read(tx))
		return nil
	}))
	var kept *state.Entity
	f.view(func(r state.Reader) {
		corrupt(read(r))
		kept = read(r)
	})
	f.view(f.wantOneOfEach)
	f.write(putEntities(newEntity(1, "T", "other")))
	f.equal("an entity kept past its view", kept, oneOfEach(f).Entities.Put[0])
}

// testNameOrder uses names that would expose a store's use of a collation, a separator or a pattern.
func testNameOrder(f *fixture) {
	names := []string{
		"%", "10", "9", "B", "_", "a", "a b", "a-b", "a.b", "a/b", `a\`, "ab", strings.Repeat("z", kinds.MaxNameBytes),
		"é", "ｚ", "😀",
	}
	var entities []*state.Entity
	var definitions []*state.Definition
	for _, entityType := range names {
		definitions = append(definitions,
			&state.Definition{Address: kinds.Named(kinds.KindEntityType, entityType), Spec: value.Object()})
		for _, name := range names {
			entities = append(entities, newEntity(1000-len(entities), entityType, name))
		}
	}
	batch := &state.Batch{Entities: put(slices.Clone(entities)...), Definitions: put(slices.Clone(definitions)...)}
	slices.Reverse(batch.Entities.Put)
	slices.Reverse(batch.Definitions.Put)
	f.write(f.firstBatch(), batch)
	f.view(func(r state.Reader) {
		f.equal("Definitions", got(r.Definitions()), want(definitions))
		f.equal("Entities", all(r.Entities(state.EntityQuery{Env: prod})), want(entities))
		for i, name := range names {
			ofType := entities[i*len(names):][:len(names)]
			f.equal("Entities of type "+name, all(r.Entities(state.EntityQuery{Env: prod, Type: name})), want(ofType))
			f.equal("Entities after "+name,
				all(r.Entities(state.EntityQuery{Env: prod, Type: name, After: ofType[i].Key()})), want(ofType[i+1:]))
		}
	})
}

// randomText returns a text that does not compress.
func randomText(seed string, length int) (text string) {
	for len(text) < length {
		text += idIn(seed, len(text))
	}
	return text[:length]
}

func testLongNames(f *fixture) {
	name := func(seed string) string { return randomText(seed, kinds.MaxNameBytes) }
	entity := newEntity(1, name("type"), name("entity"))
	entity.Cells, entity.Content = []string{name("cell")}, content(name("state"), name("owner"))
	edge := &state.Relationship{
		ID: id(2), Env: prod, Type: name("edge"), FromID: id(1), ToID: id(1), Content: entity.Content,
	}
	event := &state.Event{ID: id(3), Env: prod, EntityID: id(1), Field: randomText("field", 8000), Status: state.Open}
	read := &state.TerraformRead{
		Env: prod, TerraformKey: state.TerraformKey{
			Tag: randomText("tag", 8000), Lineage: "\x00" + randomText("lineage", 8000),
		},
	}
	health := &state.SourceHealth{Env: prod, Source: name("source")}
	deleted := &state.DeletedEntity{Env: prod, Type: entity.Type, Name: entity.Name}
	f.write(f.firstBatch(), &state.Batch{
		Entities: put(entity), Relationships: put(edge), Events: put(event), TerraformReads: put(read),
		SourceHealth: put(health), DeletedEntities: put(deleted),
	})
	f.view(func(r state.Reader) {
		f.equal("SourceHealth", got(r.SourceHealth(prod)), wantList(health))
		f.equal("DeletedEntities", all(r.DeletedEntities(prod)), wantList(deleted))
		f.equal("Entities", all(r.Entities(state.EntityQuery{Env: prod, Type: entity.Type, Cell: entity.Cells[0]})),
			wantList(entity))
		f.equal("OwnedEntities", got(r.OwnedEntities(prod, entity.Owner)), wantList(entity.Key()))
		f.equal("OwnedRelationships", got(r.OwnedRelationships(prod, edge.Owner)), wantList(edge.Key()))
		f.equal("CountRelationshipsInto", got(r.CountRelationshipsInto(prod, edge.Type, []string{id(1)})),
			wantList(map[string]int{edge.State: 1}))
		f.equal("EventsOf", got(r.EventsOf([]string{id(1)})), wantList(event))
		f.equal("TerraformReads", got(r.TerraformReads(prod)), wantList(read))
	})
}

// testOddLookups looks up text that can arrive in a URL but is not a valid name.
func testOddLookups(f *fixture) {
	f.write(f.firstBatch(), oneOfEach(f))
	for _, odd := range []string{"a\x00", "a\xff", "a'", randomText("odd", 40_000)} {
		f.view(func(r state.Reader) {
			f.equal("EntitiesByKey", got(r.EntitiesByKey(prod, []state.EntityKey{{Type: "T", Name: odd}})),
				wantList[*state.Entity](nil))
			f.equal("EntitiesByID", got(r.EntitiesByID([]string{odd})), wantList[*state.Entity](nil))
			f.equal("Entities", all(r.Entities(state.EntityQuery{Env: odd, Type: odd, Cell: odd})),
				wantList[*state.Entity]())
			f.equal("EventsByPrefix", got(r.EventsByPrefix(prod, odd, 2)), wantList[*state.Event]())
			f.equal("TokenByHash", got(r.TokenByHash(odd)), want[*state.Token](nil))
		})
		f.inProject(odd, odd).wantEmpty()
	}
}

// testCopy copies a project within the store.
func testCopy(f *fixture) {
	f.write(f.firstBatch(), oneOfEach(f))
	var copied recorder
	f.view(func(r state.Reader) { f.must(state.CopyProject(r, &copied)) })
	other := f.inProject("acme", "copy")
	f.equal("the copied project", copied.batches[0].Project, f.firstBatch().Project)
	copied.batches[0].Project = other.firstBatch().Project
	other.write(append(copied.batches, other.firstBatch())...)
	other.view(other.wantOneOfEach)
}

// recorder is a Tx that only records its writes.
type recorder struct {
	state.Reader
	batches []*state.Batch
}

func (r *recorder) Write(batch *state.Batch) error {
	r.batches = append(r.batches, batch)
	return nil
}

func testRenames(f *fixture) {
	named := func(n int, name string) *state.Entity {
		entity := newEntity(n, "T", name)
		entity.Cells, entity.Owner = []string{"x"}, "fleet"
		return entity
	}
	m := newModel()
	f.write(f.firstBatch())
	for _, writes := range []state.Writes[state.Entity]{
		put(named(1, "a"), named(2, "b")),
		put(named(1, "b"), named(2, "a")), // a swap
		put(named(3, "a"), named(2, "c")), // a name that the same batch frees
		{Put: []*state.Entity{named(4, "b")}, Delete: []*state.Entity{named(1, "b")}},
		{Put: []*state.Entity{named(4, "a")}, Delete: []*state.Entity{named(4, "b"), named(3, "a")}},
		{Delete: []*state.Entity{named(1, "a")}}, // gone already, and the name is another's
	} {
		batch := &state.Batch{Entities: writes}
		f.write(batch)
		m.write(batch)
		f.view(func(r state.Reader) { m.compare(f, r) })
	}
}

func testLongLists(f *fixture) {
	const count, pageSize = 1500, 400
	var entities []*state.Entity
	var keys []state.EntityKey
	var deleted []*state.DeletedEntity
	for i := range count {
		deleted = append(deleted, &state.DeletedEntity{Env: prod, Type: "T", Name: fmt.Sprintf("%04d", i)})
		entities = append(entities, newEntity(count-i, "T", fmt.Sprintf("%04d", i)))
		keys = append(keys, entities[i].Key())
	}
	f.write(f.firstBatch(), putEntities(entities...), &state.Batch{DeletedEntities: put(deleted...)})
	f.view(func(r state.Reader) {
		f.equal("DeletedEntities", all(r.DeletedEntities(prod)), want(deleted))
		f.equal("EntitiesByKey", got(r.EntitiesByKey(prod, keys)), want(entities))
		var paged []*state.Entity
		query := state.EntityQuery{Env: prod}
		for range count/pageSize + 1 {
			for entity, err := range r.Entities(query) {
				f.must(err)
				paged = append(paged, entity)
				query.After = entity.Key()
				if len(paged)%pageSize == 0 {
					break
				}
				if len(paged)%97 == 0 {
					f.equal("a read within a loop", got(r.EntitiesByID([]string{entity.ID})), wantList(entity))
				}
			}
		}
		f.equal("the pages", paged, entities)
	})
}

func testHistory(f *fixture) {
	const long = 1100 // past one byte, and past any store's likely page
	edit := func(n int) *state.Edit {
		entity := newEntity(n, "T", fmt.Sprint(n))
		return &state.Edit{Env: prod, Address: entity.Address(), Cause: "declared", After: state.Record{Entity: entity}}
	}
	made := map[uint64][]*state.Edit{2: {edit(2)}, 3: {edit(1), edit(1)}, 4: {edit(1)}}
	made[4][0].Before, made[4][0].After = made[4][0].After, state.Record{}
	for n := long; n > 0; n-- {
		made[1] = append(made[1], edit(n))
	}
	var revisions []*state.Revision // newest first
	f.write(f.firstBatch())
	for number := uint64(1); number <= 4; number++ {
		revisions = slices.Insert(revisions, 0, &state.Revision{Number: number, Time: epoch, Env: prod})
		f.write(&state.Batch{Revision: revisions[0], Edits: made[number]})
	}
	holds := func(oldest uint64, ofFirstEntity ...uint64) {
		kept := revisions[:5-oldest]
		f.view(func(r state.Reader) {
			f.equal("Revisions", all(r.Revisions(0)), want(kept))
			f.equal("Revisions below 99", all(r.Revisions(99)), want(kept))
			f.equal("Revisions below 4", all(r.Revisions(4)), want(kept[min(1, len(kept)):]))
			f.equal("Revisions below 1", all(r.Revisions(1)), wantList[*state.Revision]())
			f.equal("RevisionsOf", got(r.RevisionsOf(id(1))), want(ofFirstEntity))
			for number, edits := range made {
				if number < oldest {
					edits = nil
				}
				f.equal(fmt.Sprint("Edits of ", number), all(r.Edits(number)), want(edits))
			}
		})
	}
	holds(1, 4, 3, 1)
	f.write(&state.Batch{DropRevisionsBefore: 1})
	holds(1, 4, 3, 1)
	f.write(&state.Batch{DropRevisionsBefore: 3})
	holds(3, 4, 3)
	f.write(&state.Batch{DropRevisionsBefore: 5})
	holds(5)
}
