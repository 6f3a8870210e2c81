package planner

import (
	"fmt"
	"path/filepath"
	"testing"

	"pgregory.net/rapid"

	"terrantula/state"
	"terrantula/state/bolt"
)

// A crowded fleet has a cell for each cluster and a cluster for each tenant, and little room to spare.
const crowd = 9

func crowdedSchema(t *rapid.T) []wire {
	count := wire{"type": "derived", "derivedFrom": "relationship-count", "filter": wire{"relationshipType": "on"}}
	cluster := wire{"kind": "EntityType", "name": "Cluster", "metrics": []wire{
		{"name": "tenants", "source": count}, {"name": "size", "source": wire{"type": "property", "property": "nodes"}},
	}}
	edge := wire{"kind": "RelationshipType", "name": "on", "from": "Tenant", "to": "Cluster"}
	edge["cardinality"] = "many-to-one"
	cellLimits := []oracleLimit{{"size", "sum", 1}}
	switch rapid.IntRange(0, 3).Draw(t, "what limits tenants") {
	case 0:
		cluster["constraints"] = []oracleLimit{{Metric: "tenants", Max: 1}}
	case 1:
		edge["cardinality"] = "one-to-one"
	case 2:
		edge["constraints"] = []wire{{"property": "seats", "leq": "{{ to.properties.nodes }}"}}
	case 3:
		cellLimits = append(cellLimits, oracleLimit{"tenants", "sum", 1})
	}
	items := []wire{{"kind": "EntityType", "name": "Tenant"}, cluster, edge}
	for i := range crowd {
		cell := wire{"kind": "Cell", "name": fmt.Sprint("z", i), "entityType": "Cluster", "constraints": cellLimits}
		items = append(items, cell, wire{"kind": "Entity", "entityType": "Tenant", "name": fmt.Sprint("t", i)})
	}
	return items
}

func placedCluster(i, cell, nodes int) wire {
	return wire{
		"kind": "Entity", "entityType": "Cluster", "name": fmt.Sprint("c", i),
		"cells": []string{fmt.Sprint("z", cell)}, "properties": wire{"nodes": nodes},
	}
}

func placedTenant(i, cluster int) wire {
	return wire{
		"kind": "Relationship", "relationshipType": "on", "from": fmt.Sprint("t", i), "to": fmt.Sprint("c", cluster),
		"properties": wire{"seats": 1},
	}
}

// drawCrowdedMoves moves most tenants, most clusters or both to the next place, and a few to any other.
func drawCrowdedMoves(t *rapid.T) []wire {
	isOdd := func() bool { return rapid.IntRange(0, 99).Draw(t, "odd")%12 == 11 }
	place := func(i int) int {
		if isOdd() {
			return rapid.IntRange(0, crowd-1).Draw(t, "place")
		}
		return i + 1
	}
	what := rapid.IntRange(0, 2).Draw(t, "what moves")
	var items []wire
	for i := range crowd - 1 {
		if what != 1 {
			items = append(items, placedTenant(i, place(i)))
		}
		if what != 0 || isOdd() {
			items = append(items, placedCluster(i, place(i), 1))
		}
		if isOdd() {
			nodes := rapid.IntRange(0, 1).Draw(t, "nodes")
			items = append(items, placedCluster(crowd+i, i, nodes), placedTenant(i, crowd+i))
		}
	}
	return items
}

func TestFollowingFailuresSavesPassesAndChangesNoResult(t *testing.T) {
	store := bolt.New(filepath.Join(t.TempDir(), "catalog.db"), bolt.Options{})
	mostSaved := 0
	rapid.Check(t, func(rt *rapid.T) {
		inScratchCatalog(rt, store, func(tx state.Tx) {
			items := crowdedSchema(rt)
			for i := range crowd {
				items = append(items, placedCluster(i, i, 1), placedTenant(i, i))
			}
			assertEqual(rt, "applied", true, previewAndApply(rt, tx, inputOf(rt, true, items...)).Applied)

			moves := drawCrowdedMoves(rt)
			run := func(shortCut func(*planning)) (outcome string, passes int) {
				p, err := evaluateWith(tx, inputOf(rt, false, moves...), func(p *planning) {
					passes++
					shortCut(p)
				})
				must(rt, err)
				plan := p.plan()
				plan.Changes = p.changes()
				return jsonOf(rt, []any{plan.Failed, plan.Skipped, plan.Findings, plan.Digest()}), passes
			}
			want, allPasses := run(func(*planning) {})
			got, passes := run((*planning).followFailures)
			assertEqual(rt, "the outcome", want, got)
			mostSaved = max(mostSaved, allPasses-passes)
		})
	})
	if mostSaved < crowd-4 {
		t.Fatalf("at most %d passes were saved", mostSaved)
	}
}
