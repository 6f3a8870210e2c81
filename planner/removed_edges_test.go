package planner

import (
	"path/filepath"
	"testing"

	"terrantula/config/kinds"
	"terrantula/state"
	"terrantula/state/bolt"
)

// TestWhenAnEdgeMarkGoes starts each case after an accept has removed the declared edge from acme to old.
func TestWhenAnEdgeMarkGoes(t *testing.T) {
	tenant := wire{"kind": "Entity", "entityType": "Tenant", "name": "acme"}
	cluster := func(name string) wire { return wire{"kind": "Entity", "entityType": "Cluster", "name": name} }
	edge := func(to string) wire {
		return wire{"kind": "Relationship", "relationshipType": "runs_on", "from": "acme", "to": to}
	}
	runsOn := func(to string) wire {
		return wire{"kind": "RelationshipType", "name": "runs_on", "from": "Tenant", "to": to}
	}
	for name, test := range map[string]struct {
		items []wire
		edit  func(*Input)
		stays bool
	}{
		"its target is deleted": {
			edit: func(in *Input) { in.Destroy = []kinds.Address{kinds.EntityAddress("Cluster", "old")} },
		},
		"another cluster is deleted": {
			edit: func(in *Input) { in.Destroy = []kinds.Address{kinds.EntityAddress("Cluster", "new")} }, stays: true,
		},
		"its type is deleted from another environment": {edit: func(in *Input) {
			in.Env = "staging"
			in.Deletions = []kinds.Deletion{{Address: kinds.Named(kinds.KindRelationshipType, "runs_on")}}
		}},
		"its type gets another target":    {items: []wire{runsOn("Tenant")}},
		"the accept is rolled back":       {edit: func(in *Input) { in.RollbackTo = 1 }},
		"another edge is declared":        {items: []wire{edge("new")}},
		"a whole blueprint declares none": {items: []wire{runsOn("Cluster"), tenant}},
		"only the entity is declared":     {items: []wire{tenant}, stays: true},
		"a target leaves out the old edge": {
			items: []wire{edge("old"), edge("new")}, stays: true,
			edit: func(in *Input) { in.Targets = []kinds.Address{kinds.RelationshipAddress("runs_on", "acme", "new")} },
		},
	} {
		t.Run(name, func(t *testing.T) {
			inScratchCatalog(t, bolt.New(filepath.Join(t.TempDir(), "catalog.db"), bolt.Options{}), func(tx state.Tx) {
				isMarkedAfter := func(input Input) bool {
					if plan := previewAndApply(t, tx, input); !plan.Applied {
						t.Fatal(plan.Findings)
					}
					found, err := tx.EntitiesByKey(kinds.Default, []state.EntityKey{{Type: "Tenant", Name: "acme"}})
					must(t, err)
					return len(found[0].RemovedEdgeKeys("runs_on")) > 0
				}
				assertEqual(t, "marked at first", false, isMarkedAfter(inputOf(t, true,
					wire{"kind": "EntityType", "name": "Tenant"}, wire{"kind": "EntityType", "name": "Cluster"},
					runsOn("Cluster"), tenant, cluster("old"), cluster("new"), edge("old"))))
				accept := inputOf(t, true)
				accept.Patch = &Patch{By: state.ByAccept}
				accept.Destroy = []kinds.Address{kinds.RelationshipAddress("runs_on", "acme", "old")}
				assertEqual(t, "marked by the accept", true, isMarkedAfter(accept))

				input := inputOf(t, true, test.items...)
				if test.edit != nil {
					test.edit(&input)
				}
				assertEqual(t, "marked afterwards", test.stays, isMarkedAfter(input))
			})
		})
	}
}
