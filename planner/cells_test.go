package planner

import (
	"path/filepath"
	"testing"

	"terrantula/config/kinds"
	"terrantula/state"
	"terrantula/state/bolt"
)

func TestRemovingALowValueCannotBreakACellLimit(t *testing.T) {
	cluster := func(name string, properties wire) wire {
		return wire{
			"kind": "Entity", "entityType": "Cluster", "name": name, "cells": []string{"a"}, "properties": properties,
		}
	}
	for _, aggregate := range []string{kinds.Avg, kinds.Min} {
		t.Run(aggregate, func(t *testing.T) {
			store := bolt.New(filepath.Join(t.TempDir(), "catalog.db"), bolt.Options{})
			inScratchCatalog(t, store, func(tx state.Tx) {
				size := wire{"name": "size", "source": wire{"type": "property", "property": "nodes"}}
				limits := []oracleLimit{{"size", aggregate, 3}}
				plan := previewAndApply(t, tx, inputOf(t, true,
					wire{"kind": "EntityType", "name": "Cluster", "metrics": []wire{size}},
					wire{"kind": "Cell", "name": "a", "entityType": "Cluster", "constraints": limits},
					cluster("small", wire{"nodes": 1}), cluster("large", wire{"nodes": 5})))
				assertEqual(t, "a fleet within the limit is applied", true, plan.Applied)

				plan = previewAndApply(t, tx, inputOf(t, true, cluster("small", wire{})))
				assertEqual(t, "failed", map[string]bool{"entity.Cluster.small": true}, addressSet(plan.Failed))
				assertEqual(t, "applied", false, plan.Applied)
			})
		})
	}
}
