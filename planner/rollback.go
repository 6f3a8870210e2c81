package planner

import (
	"cmp"
	"maps"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/words"
	"terrantula/state"
)

// snapshot is how the records that have been edited since a revision stood at that revision; nil means absent.
type snapshot struct {
	definitions map[scoped]*state.Definition
	entities    map[string]*state.Entity
	edges       map[string]*state.Relationship
	edgeKeys    []state.RelationshipKey
}

// rollBack puts the schema and the environment back. Records return as they were, unvalidated.
func (r *planning) rollBack() {
	p, reachable := r.snapshotFromHistory()
	if !reachable {
		return
	}
	for key, record := range p.definitions {
		r.restoreDefinition(r.editDefinition(key), record)
	}
	r.restoreData(p)
	for _, edit := range r.sortedDefinitions() {
		if edit.oldDefinition != nil && edit.changed() {
			r.checkRestored(edit)
		}
	}
	r.checkEndResult()
	if len(r.orderedEdits()) > 0 {
		r.addFinding(kinds.Warningf(kinds.CodeNotRestored, "Not everything comes back",
			"A rollback restores the schema and environment %s. Secret values, drift events and the data of other environments do not come back.", words.Quote(r.Env)))
	}
}

func (r *planning) cannotRollBack(detail string, args ...any) {
	r.addFinding(kinds.Errorf(kinds.CodeCannotRollBack, "Cannot roll back", detail, args...))
}

func (r *planning) snapshotFromHistory() (_ *snapshot, reachable bool) {
	p := &snapshot{definitions: map[scoped]*state.Definition{}, entities: map[string]*state.Entity{}, edges: map[string]*state.Relationship{}}
	reached := uint64(0)
	if r.project != nil {
		reached = r.project.Revision
	}
	if r.RollbackTo > reached {
		r.cannotRollBack(`There is no revision %d; the newest is %d. "terrantula history" lists them.`, r.RollbackTo, reached)
		return nil, false
	}
	// Going backwards, each older edit overwrites what a newer one left.
	for revision := range records(r.draft, r.reader.Revisions(0)) {
		if reached == r.RollbackTo {
			break
		}
		for edit := range records(r.draft, r.reader.Edits(revision.Number)) {
			if edit.Env == "" || edit.Env == r.Env {
				p.undo(edit)
			}
		}
		reached = revision.Number - 1
	}
	if reached != r.RollbackTo {
		r.cannotRollBack("The history that leads back to revision %d has been compacted. The oldest revision that can be reached is %d.", r.RollbackTo, reached)
	}
	return p, reached == r.RollbackTo
}

func (p *snapshot) undo(edit *state.Edit) {
	if edge := cmp.Or(edit.Before.Relationship, edit.After.Relationship); edge != nil {
		p.edges[edge.ID], p.edgeKeys = edit.Before.Relationship, append(p.edgeKeys, edge.Key())
	} else if id := edit.EntityID(); id != "" {
		p.entities[id] = edit.Before.Entity
	} else {
		p.definitions[scoped{edit.Env, edit.Address}] = edit.Before.Definition
	}
}

func restoreCause(exists bool) editCause {
	if exists {
		return editCause{cause: Declared}
	}
	return editCause{cause: Requested}
}

func (r *planning) restoreDefinition(edit *definitionEdit, record *state.Definition) {
	edit.after, edit.newDefinition, edit.editCause = record, nil, restoreCause(record != nil)
	if record != nil {
		var err error
		edit.newDefinition, err = kinds.LoadDefinition(record.Spec)
		r.recordError(err)
	}
}

func (r *planning) restoreData(p *snapshot) {
	ids := slices.Sorted(maps.Keys(p.entities))
	for _, edge := range p.edges {
		if edge != nil {
			ids = append(ids, edge.FromID, edge.ToID)
		}
	}
	r.loadEntitiesByID(ids)
	r.loadEdges(r.Env, p.edgeKeys)
	for _, id := range slices.Sorted(maps.Keys(p.entities)) {
		if entity, edit := p.entities[id], r.entityByID[id]; edit != nil {
			edit.after, edit.editCause = entity, restoreCause(entity != nil)
		} else if entity != nil {
			r.addEntity(&entityEdit{after: entity, editCause: restoreCause(true)})
		}
	}
	for _, edit := range r.edges {
		if edge, edited := p.edges[edit.before.ID]; edited {
			edit.after, edit.editCause = edge, restoreCause(edge != nil)
			delete(p.edges, edit.before.ID)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(p.edges)) {
		if edge := p.edges[id]; edge != nil && r.err == nil {
			r.addEdge(&edgeEdit{after: edge, from: r.entityByID[edge.FromID], to: r.entityByID[edge.ToID], editCause: restoreCause(true)})
		}
	}
}

// checkRestored holds one schema item's way back against the stored data.
func (r *planning) checkRestored(edit *definitionEdit) {
	others := lists.Filter(r.envs, func(env string) bool { return env != r.Env })
	refuse := func(what, env string) {
		r.cannotRollBack("Going back would %s %s, and so alter environment %s, which uses it. Roll that environment's data back first, or change the schema with an apply.",
			what, edit.Address, words.Quote(env))
	}
	change := Change{Before: edit.before.Spec}
	if edit.after != nil {
		change.After = edit.after.Spec
	}
	retyped := slices.ContainsFunc(change.ChangedFields(), func(field string) bool { return field == "from" || field == "to" || field == "entityType" })
	for _, env := range others {
		if edit.newDefinition == nil && (r.hasData(env, edit.Address) || r.isMappedIn(env, edit.Address)) {
			refuse("delete", env)
		} else if edit.newDefinition != nil && retyped && r.hasData(env, edit.Address) {
			refuse("change the entity type of", env)
		}
	}
	was, modeled := edit.oldDefinition.(kinds.Modeled)
	if !modeled || edit.newDefinition == nil {
		return
	}
	for _, env := range r.envs {
		findings := r.lossIn(env, newDataLoss(was, edit.newDefinition.(kinds.Modeled)))
		if env == r.Env {
			r.requestFindings, r.requiresForce = append(r.requestFindings, findings...), r.requiresForce || len(findings) > 0
		} else if len(findings) > 0 {
			refuse("take a state or property from", env)
		}
	}
}

func (r *planning) isMappedIn(env string, address kinds.Address) bool {
	return slices.ContainsFunc(r.sortedDefinitions(kinds.KindDriftSource), func(source *definitionEdit) bool {
		return source.env == env && source.newDefinition != nil && refersTo(source.newDefinition, address)
	})
}

// lossIn says what a loss takes from an environment's stored data, and takes nothing.
func (r *planning) lossIn(env string, loss *dataLoss) kinds.Findings {
	switch address := loss.is.Address(); {
	case !loss.isPossible():
	case address.Kind == kinds.KindEntityType:
		for _, entity := range r.storedEntities(env, address.Name) {
			loss.strip(new(entity.before.Content), r.locate(env, entity.before.Address()))
		}
	default:
		for _, edge := range r.storedEdges(env, address.Name) {
			loss.strip(new(edge.before.Content), r.locate(env, edge.address()))
		}
	}
	return loss.findings()
}
