package planner

import (
	"maps"
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/words"
)

// pathTree holds the keys that a placeholder's path can have at each step. A nil tree allows any path, and an
// empty one allows none.
type pathTree map[string]pathTree

func openKeys(names ...string) pathTree {
	tree := pathTree{}
	for _, name := range names {
		tree[name] = nil
	}
	return tree
}

// withScalars adds keys that have nothing under them.
func (tree pathTree) withScalars(names ...string) pathTree {
	for _, name := range names {
		tree[name] = pathTree{}
	}
	return tree
}

// allows reports whether a path can have a value and, if not, hints at what was meant.
func (tree pathTree) allows(path string) (_ bool, hint string) {
	if _, found := tree[path]; found || tree == nil {
		return true, ""
	}
	// A key may itself contain dots, so the longest key that exists is used, as in a run.
	for end := strings.LastIndex(path, "."); end > 0; end = strings.LastIndex(path[:end], ".") {
		if below, found := tree[path[:end]]; found && below != nil && len(below) == 0 {
			return false, " There is nothing under " + words.Quote(path[:end]) + "."
		} else if found {
			return below.allows(path[end+1:])
		}
	}
	step, _, _ := strings.Cut(path, ".")
	return false, words.Choices(step, slices.Sorted(maps.Keys(tree)))
}

// pathsOf returns every path that a run of the Action can read, except secrets and the callback token.
func (d *draft) pathsOf(action *kinds.Action) pathTree {
	places := pathTree{}
	for _, recommendation := range action.Recommendations {
		place := pathTree{"properties": propertyPaths(d.recommendedType(recommendation))}
		places[recommendation.Get("name").Scalar()] = place.withScalars("id", "name")
	}
	tree := pathTree{
		"parameters":      openKeys(action.Parameters.Names()...),
		"recommendations": places,
		"run":             pathTree{}.withScalars("id", "callbackUrl"),
		"drift": openKeys("catalogValue", "actualValue", "differences").withScalars(
			"id", "projectId", "envId", "entityId", "entityName", "entityTypeName", "subject", "fieldPath", "source",
			"resourceAddress", "replaced", "status", "snoozedUntil", "snoozedBy",
			"detectedAt", "firstDetectedAt", "updatedAt", "resolvedBy"),
	}
	if t := d.entityType(action.AssociatedWith.EntityType); action.AssociatedWith.Scope == kinds.InstanceScope {
		tree["entity"] = pathTree{
			"properties": propertyPaths(t),
			"metrics":    pathTree{}.withScalars(t.MetricNames()...),
			"labels":     nil,
			"cells":      nil,
		}.withScalars("id", "kind", "entityType", "name", "state", "preventDestroy")
	}
	return tree
}

func propertyPaths(t *kinds.EntityType) pathTree {
	if t.IsOpen() {
		return nil
	}
	return openKeys(t.Properties.Names()...)
}
