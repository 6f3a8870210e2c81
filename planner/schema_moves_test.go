package planner

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/state"
	"terrantula/state/bolt"
)

// namedFleet is a catalog in which everything that can be moved has a role, such as "Tenant.plan", and a name. It
// can list its records for any names, so what a move leaves is compared with a catalog that never had other names.
type namedFleet struct {
	names map[string]string
	seats int // a value that requests edit along with their moves
}

// movableRoles has, for each pattern of an address, the roles whose names must differ. %s is the type's name.
var movableRoles = []struct {
	pattern, owner string
	roles          []string
}{
	{"entity_type", "", []string{"Tenant", "Cluster"}},
	{"relationship_type", "", []string{"runs_on", "backs_up"}},
	{"cell", "", []string{"prod", "all"}},
	{"entity_type.%s.property", "Tenant", []string{"plan", "seats"}},
	{"entity_type.%s.property", "Cluster", []string{"region"}}, // Cluster is open, and does not declare it
	{"entity_type.%s.state", "Tenant", []string{"trial", "paying"}},
	{"relationship_type.%s.property", "runs_on", []string{"share"}},
	{"relationship_type.%s.state", "runs_on", []string{"pending", "bound"}},
}

// All kinds take their names from one pool, so that a move of one must leave its namesakes alone.
var namePool = []string{"a", "b", "c", "d.e", "f/g"}

var (
	movedEnvs = []string{kinds.Default, "staging"}
	testTime  = time.Unix(1e9, 0).UTC()
)

func (f namedFleet) schema() []wire {
	n := f.names
	counts := wire{"relationshipType": n["runs_on"], "states": []string{n["bound"]}}
	return []wire{
		{"kind": "EntityType", "name": n["Tenant"], "states": []string{n["trial"], n["paying"]}, "properties": []wire{
			{"name": n["plan"], "type": "string"}, {"name": n["seats"], "type": "integer"},
		}},
		{"kind": "EntityType", "name": n["Cluster"], "metrics": []wire{
			{"name": "load", "source": wire{"type": "derived", "derivedFrom": "relationship-count", "filter": counts}},
		}, "constraints": []wire{{"metric": "load", "max": 2}}},
		{
			"kind": "RelationshipType", "name": n["runs_on"], "from": n["Tenant"], "to": n["Cluster"],
			"states": []string{n["pending"], n["bound"]}, "properties": []wire{{"name": n["share"], "type": "integer"}},
		},
		{"kind": "RelationshipType", "name": n["backs_up"], "from": n["Cluster"], "to": n["Cluster"]},
		{"kind": "Cell", "name": n["all"], "entityType": n["Cluster"]},
		{"kind": "Cell", "name": n["prod"], "entityType": n["Cluster"], "parentCells": []string{n["all"]}},
	}
}

func (f namedFleet) source() wire {
	n := f.names
	return wire{"kind": "DriftSource", "name": "live", "state": "live.tfstate", "maps": []wire{{
		"resourceType": "tenant", "entityType": n["Tenant"], "ignore": []string{value.Pointer(n["plan"], "x")},
		"properties": wire{n["plan"]: "self.plan", n["seats"]: "self.seats"}, "normalize": wire{n["plan"]: "value"},
		"relationships": []wire{{"relationshipType": n["runs_on"], "to": "self.cluster"}},
	}, {
		"resourceType": "cluster", "entityType": n["Cluster"], "properties": wire{n["region"]: "self.region"},
	}}}
}

// edited returns the data that requests declare.
func (f namedFleet) edited() []wire {
	n := f.names
	return []wire{
		{"kind": "Entity", "entityType": n["Tenant"], "name": "edited", "properties": wire{n["seats"]: f.seats}},
		{
			"kind": "Relationship", "relationshipType": n["runs_on"], "from": "edited", "to": "east",
			"properties": wire{n["share"]: f.seats},
		},
	}
}

func (f namedFleet) data(t rapid.TB, env string) *state.Batch {
	n := f.names
	object := func(members wire) value.Value {
		parsed, err := value.ParseJSON(jsonOf(t, members))
		must(t, err)
		return parsed
	}
	content := func(itemState string, properties wire, marks state.Provenance) state.Content {
		return state.Content{
			State: itemState, Properties: object(properties), Provenance: marks,
			CreatedAt: testTime, UpdatedAt: testTime,
		}
	}
	seats := f.seats
	if env != kinds.Default {
		seats = 0
	}
	acme, edited, east := env+"-acme", env+"-edited", env+"-east"
	accepted := state.Mark{By: state.ByAccept, Ref: "event"}
	edges := state.RelationshipPath(n["runs_on"])
	read := state.TerraformKey{Tag: "bare-tf:live.tfstate"}
	origin := func(fields ...string) state.EntityOrigin {
		return state.EntityOrigin{Origin: state.Origin{TerraformKey: read, Source: "live"}, Map: "m", Fields: fields}
	}
	event := func(entity, role string, subject state.Subject, status state.EventStatus) *state.Event {
		e := &state.Event{
			ID: env + role, Env: env, EntityID: entity, Subject: subject, Field: n[role], Status: status,
			Differences: []state.Difference{{Pointer: value.Pointer(edges)}},
			DetectedAt:  testTime, SnoozedUntil: testTime,
		}
		if subject == "" {
			pointer := value.Pointer(n[role], "a")
			e.Differences[0].Pointer, e.Ignore, e.Excluded = pointer, []string{pointer}, []string{pointer}
			e.AlsoSets = object(wire{n[role]: 1})
		}
		return e
	}
	b := &state.Batch{}
	b.Entities.Put = []*state.Entity{
		{ID: acme, Env: env, Type: n["Tenant"], Name: "acme", Content: content(n["paying"],
			wire{n["plan"]: "premium"}, state.Provenance{
				state.PropertyPrefix + n["plan"]: accepted, state.PropertyPrefix + n["seats"]: {By: state.ByAction},
				state.RemovedEdgeKey(n["runs_on"], "gone"): accepted,
			})},
		{ID: edited, Env: env, Type: n["Tenant"], Name: "edited", Content: content(n["trial"],
			wire{n["seats"]: seats}, nil)},
		{
			ID: east, Env: env, Type: n["Cluster"], Name: "east",
			Cells: slices.Sorted(slices.Values([]string{n["prod"], n["all"]})),
			Content: content("active", wire{n["region"]: "us"},
				state.Provenance{state.CellPrefix + n["prod"]: accepted}),
		},
	}
	b.Relationships.Put = []*state.Relationship{
		{ID: env + "1", Env: env, Type: n["runs_on"], FromID: acme, ToID: east, Content: content(n["bound"],
			wire{n["share"]: 1}, state.Provenance{state.PropertyPrefix + n["share"]: accepted})},
		{ID: env + "2", Env: env, Type: n["runs_on"], FromID: edited, ToID: east, Content: content(n["pending"],
			wire{n["share"]: seats}, nil)},
		{ID: env + "3", Env: env, Type: n["backs_up"], FromID: east, ToID: east, Content: content("active", nil, nil)},
	}
	b.Events.Put = []*state.Event{
		event(acme, "plan", "", state.Open), event(acme, "seats", "", state.Snoozed),
		event(acme, "runs_on", state.RelationshipSubject, state.Open), event(east, "region", "", state.Accepted),
	}
	b.TerraformReads.Put = []*state.TerraformRead{{Env: env, TerraformKey: read, ReadAt: testTime}}
	b.LastSeen.Put = []*state.LastSeen{
		{
			Env: env, EntityID: acme, EntityOrigin: origin(n["plan"], edges),
			Others: []state.EntityOrigin{origin(n["seats"])},
		},
		{Env: env, EntityID: east, EntityOrigin: origin(n["region"])},
	}
	b.Runs.Put = []*state.Run{{
		ID: env, Env: env, Status: state.Running, EntityID: acme, EntityType: n["Tenant"], EntityName: "acme",
		Edge: &state.RunEdge{
			Type: n["runs_on"], FromID: acme, ToID: east, OnTrigger: n["pending"], OnSuccess: n["bound"],
		},
		Operation: object(wire{
			"onTrigger": n["trial"], "onSuccess": n["paying"], "onFailure": "failed",
			"properties": wire{n["plan"]: "x"},
			"createRelationship": wire{
				"relationshipType": n["runs_on"], "onSuccess": n["bound"], "properties": wire{n["share"]: 1},
			},
		}),
		CreatedAt: testTime,
	}}
	b.Unmanaged.Put = []*state.Unmanaged{{Env: env, Source: "live", Entities: []state.UnmanagedEntity{
		{Address: kinds.EntityAddress(n["Tenant"], "new"), RenamedFrom: kinds.EntityAddress(n["Tenant"], "old")},
	}}}
	b.DeletedEntities.Put = []*state.DeletedEntity{
		{Env: env, Type: n["Tenant"], Name: "x", RunID: "1"}, {Env: env, Type: n["Cluster"], Name: "x", RunID: "2"},
	}
	return b
}

func linesOf[R any](t rapid.TB, all []*R) []string {
	lines := make([]string, len(all))
	for i, record := range all {
		text, err := json.Marshal(record, state.Encoding)
		must(t, err)
		lines[i] = string(text)
	}
	return lines
}

func dataLines(t rapid.TB, b *state.Batch) []string {
	return slices.Concat(linesOf(t, b.Entities.Put), linesOf(t, b.Relationships.Put), linesOf(t, b.Events.Put),
		linesOf(t, b.LastSeen.Put), linesOf(t, b.Runs.Put), linesOf(t, b.Unmanaged.Put),
		linesOf(t, b.DeletedEntities.Put))
}

func collect[R any](t rapid.TB, stored iter.Seq2[*R, error]) []*R {
	all, err := state.Collect(stored)
	must(t, err)
	return all
}

func (f namedFleet) assertStored(t rapid.TB, tx state.Tx) {
	var want, got []string
	for _, declaration := range inputOf(t, true, f.schema()...).Items {
		want = append(want, " "+declaration.Item.Wire().String())
	}
	for _, env := range movedEnvs {
		want = append(want, env+" "+inputOf(t, true, f.source()).Items[0].Item.Wire().String())
		want = append(want, dataLines(t, f.data(t, env))...)
		var b state.Batch
		var err error
		b.Entities.Put = collect(t, tx.Entities(state.EntityQuery{Env: env}))
		b.Relationships.Put = collect(t, tx.Relationships(state.RelationshipQuery{Env: env}))
		b.Events.Put = collect(t, tx.Events(state.EventQuery{Env: env}))
		b.LastSeen.Put = collect(t, tx.AllLastSeen(env))
		b.Runs.Put = collect(t, tx.Runs(state.RunQuery{Env: env}))
		b.DeletedEntities.Put = collect(t, tx.DeletedEntities(env))
		b.Unmanaged.Put, err = tx.Unmanaged(env)
		must(t, err)
		got = append(got, dataLines(t, &b)...)
	}
	definitions, err := tx.Definitions()
	must(t, cmp.Or(err, state.Verify(tx)))
	for _, definition := range definitions {
		got = append(got, definition.Env+" "+definition.Spec.String())
	}
	slices.Sort(want)
	slices.Sort(got)
	assertEqual(t, "the catalog", want, got)
}

// drawNames gives some roles a name that no role of their kind has, before or after.
func (f namedFleet) drawNames(t *rapid.T) namedFleet {
	next := namedFleet{maps.Clone(f.names), rapid.IntRange(0, 2).Draw(t, "seats")}
	for _, group := range movableRoles {
		for _, role := range group.roles {
			free := slices.DeleteFunc(slices.Clone(namePool), func(name string) bool {
				return slices.ContainsFunc(group.roles, func(r string) bool {
					return f.names[r] == name || next.names[r] == name
				})
			})
			if f.names[role] == "" || rapid.IntRange(0, 2).Draw(t, "moves "+role) == 2 {
				next.names[role] = rapid.SampledFrom(free).Draw(t, role)
			}
		}
	}
	return next
}

// requestFor returns the request that leads from one fleet to the next. The old end of a move names its type by
// the old name.
func (f namedFleet) requestFor(t rapid.TB, next namedFleet) Input {
	input := inputOf(t, true, append(next.schema(), next.edited()...)...)
	for _, group := range movableRoles {
		address := func(fleet namedFleet, role string) (a kinds.MoveAddress) {
			start := strings.Replace(group.pattern, ".%s", fmt.Sprintf("[%q]", fleet.names[group.owner]), 1)
			must(t, a.UnmarshalText(fmt.Appendf(nil, "%s[%q]", start, fleet.names[role])))
			return a
		}
		for _, role := range group.roles {
			if f.names[role] != next.names[role] {
				input.Moves = append(input.Moves, kinds.Move{From: address(f, role), To: address(next, role)})
			}
		}
	}
	return input
}

func TestMovesLoseNothing(t *testing.T) {
	testMovesLoseNothing(t, bolt.New(filepath.Join(t.TempDir(), "catalog.db"), bolt.Options{}))
}

// testMovesLoseNothing moves the schema, moves it back, and rolls back across any number of both.
func testMovesLoseNothing(t *testing.T, store state.Store) {
	rapid.Check(t, func(t *rapid.T) {
		inScratchCatalog(t, store, func(tx state.Tx) {
			fleet := namedFleet{names: map[string]string{}}.drawNames(t)
			byRevision := map[uint64]namedFleet{}
			apply := func(input Input, next namedFleet) *Plan {
				plan := previewAndApply(t, tx, input)
				if !plan.Applied || plan.RequiresForce {
					t.Fatalf("refused: %+v", []kinds.Finding(plan.Findings))
				}
				fleet, byRevision[plan.Revision] = next, next
				return plan
			}
			for _, env := range movedEnvs {
				input := inputOf(t, true, append(fleet.schema(), fleet.source())...)
				input.Env = env
				clear(byRevision)
				apply(input, fleet)
				must(t, tx.Write(fleet.data(t, env)))
			}
			for range rapid.IntRange(1, 5).Draw(t, "rounds") {
				was := fleet
				choice := rapid.SampledFrom([]string{"move", "move and back", "rollback"}).Draw(t, "do")
				if choice == "rollback" {
					input := inputOf(t, true)
					input.RollbackTo = rapid.SampledFrom(slices.Sorted(maps.Keys(byRevision))).Draw(t, "revision")
					apply(input, byRevision[input.RollbackTo])
				} else {
					next := was.drawNames(t)
					apply(was.requestFor(t, next), next)
					again := apply(was.requestFor(t, next), next)
					assertEqual(t, "the changes of the same request again", nil, again.Changes)
					if choice == "move and back" {
						apply(next.requestFor(t, was), was)
					}
				}
				fleet.assertStored(t, tx)
			}
		})
	})
}
