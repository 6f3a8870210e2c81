package planner

import (
	"maps"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/state"
)

// A blueprint's settings are stored as a definition, and the project's shortest drift interval counts. Nobody
// applies a blueprint that has been renamed or emptied again, so its settings must go when its last item does.

// declareSettings stores the settings of the request's blueprint, if it has or had any.
func (p *planning) declareSettings() {
	blueprint := p.Blueprint
	if blueprint != nil && (blueprint.DriftIntervalSeconds > 0 || p.definition(blueprint.Address()) != nil) {
		if p.mayDefine(blueprint, &item{}) {
			p.define(blueprint, nil)
		}
	}
}

// deleteUnusedSettings deletes the settings of the blueprints that a takeover or pruning leaves with no item.
func (p *planning) deleteUnusedSettings() {
	if p.Blueprint == nil || p.Confined { // settings belong to the whole project
		return
	}
	for _, owner := range slices.Sorted(maps.Keys(p.takeovers)) {
		p.deleteSettingsIfUnused(owner, editCause{Replace, &item{address: p.Blueprint.Address()}})
	}
	prunesAll := (p.Prune || p.Blueprint.Prune) && len(p.declared) == 0 && !p.FilesNamed && len(p.Targets) == 0
	if !prunesAll || p.standalone {
		return
	}
	if p.deleteSettingsIfUnused(p.Blueprint.Name, editCause{cause: Prune}) && p.Blueprint.DriftIntervalSeconds > 0 {
		p.addFinding(kinds.Warningf(kinds.CodeNotEnforced, "Drift interval is not kept",
			"Pruning leaves blueprint %s with no items, so its drift_interval_seconds does not count. "+
				"To keep only that setting, apply it without pruning.", words.Quote(p.Blueprint.Name)))
	}
}

func (p *planning) deleteSettingsIfUnused(owner string, reason editCause) (deleted bool) {
	edit := p.definitions[scoped{Address: kinds.Named(kinds.KindBlueprint, owner)}]
	if edit == nil || edit.newDefinition == nil || p.ownsAnything(owner) {
		return false
	}
	p.deleteDefinition(edit, reason)
	return true
}

// ownsAnything reports whether a blueprint will own an item in any environment.
func (d *draft) ownsAnything(owner string) bool {
	for _, edit := range d.definitions {
		if edit.after != nil && edit.after.Owner == owner {
			return true
		}
	}
	released := map[scopedKey]bool{}
	for _, e := range d.entities {
		if e.before != nil && e.before.Owner == owner && (e.after == nil || e.after.Owner != owner) {
			released[scopedKey{e.before.Env, e.before.Key()}] = true
		}
	}
	keepsEdge := func(key state.RelationshipKey) bool {
		edit := d.edgeByKey[key]
		return edit == nil || edit.after != nil && edit.after.Owner == owner
	}
	return slices.ContainsFunc(d.envs, func(env string) bool {
		entities, err := d.reader.OwnedEntities(env, owner)
		d.recordError(err)
		if slices.ContainsFunc(entities, func(key state.EntityKey) bool { return !released[scopedKey{env, key}] }) {
			return true
		}
		edges, err := d.reader.OwnedRelationships(env, owner)
		d.recordError(err)
		return slices.ContainsFunc(edges, keepsEdge)
	})
}
