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

// snapshot holds the records that have been edited since a revision, as they were at that revision; nil means
// absent.
type snapshot struct {
	definitions map[scoped]*state.Definition
	entities    map[string]*state.Entity
	edges       map[string]*state.Relationship
	// edgeMarks has a key for each of those edges, with the mark that said it was removed, or the zero Mark.
	edgeMarks map[state.RelationshipKey]state.Mark
	moves     []state.Move // those that lead back to the revision, in order
}

// rollBack restores the schema and the environment to an earlier revision. Records return as they were,
// without validation.
func (p *planning) rollBack() {
	past, reachable := p.snapshotFromHistory()
	if !reachable {
		return
	}
	p.moveSchemaBack(past)
	for key, record := range past.definitions {
		p.restoreDefinition(p.editDefinition(key), record)
	}
	p.restoreData(past)
	p.restoreEdgeMarks(past)
	for _, edit := range p.sortedDefinitions() {
		if edit.oldDefinition != nil && edit.changed() {
			p.checkRestored(edit)
		}
	}
	p.checkEndResult()
	if len(p.orderedEdits()) > 0 {
		p.addFinding(kinds.Warningf(kinds.CodeNotRestored, "Not everything comes back",
			"A rollback restores the schema and environment %s. "+
				"Secret values, drift events and the data of other environments do not come back.", words.Quote(p.Env)))
	}
}

func (p *planning) cannotRollBack(detail string, args ...any) {
	p.addFinding(kinds.Errorf(kinds.CodeCannotRollBack, "Cannot roll back", detail, args...))
}

func (p *planning) snapshotFromHistory() (_ *snapshot, reachable bool) {
	past := &snapshot{
		definitions: map[scoped]*state.Definition{},
		entities:    map[string]*state.Entity{},
		edges:       map[string]*state.Relationship{},
		edgeMarks:   map[state.RelationshipKey]state.Mark{},
	}
	reached := uint64(0)
	if p.project != nil {
		reached = p.project.Revision
	}
	if p.RollbackTo > reached {
		p.cannotRollBack(`There is no revision %d; the newest is %d. "terrantula history" lists them.`, p.RollbackTo,
			reached)
		return nil, false
	}
	// Revisions come newest first, so each record ends up as it was before its oldest edit.
	for revision := range records(p.draft, p.reader.Revisions(0)) {
		if reached == p.RollbackTo {
			break
		}
		var definitions []*state.Edit
		for edit := range records(p.draft, p.reader.Edits(revision.Number)) {
			switch {
			case edit.Env != "" && edit.Env != p.Env:
			case edit.Address.Kind.IsData():
				past.undo(edit)
			default:
				definitions = append(definitions, edit)
			}
		}
		past.undoDefinitions(definitions)
		past.undoMoves(definitions)
		reached = revision.Number - 1
	}
	if reached != p.RollbackTo {
		p.cannotRollBack("The history that leads back to revision %d has been compacted. "+
			"The oldest revision that can be reached is %d.", p.RollbackTo, reached)
	}
	return past, reached == p.RollbackTo
}

func (past *snapshot) undo(edit *state.Edit) {
	if edge := cmp.Or(edit.Before.Relationship, edit.After.Relationship); edge != nil {
		past.edges[edge.ID] = edit.Before.Relationship
		past.edgeMarks[edge.Key()] = edge.Provenance[removedEdgeKey(edge)]
	} else {
		past.entities[edit.EntityID()] = edit.Before.Entity
	}
}

func restoreCause(exists bool) editCause {
	if exists {
		return editCause{cause: Declared}
	}
	return editCause{cause: Requested}
}

func (p *planning) restoreDefinition(edit *definitionEdit, record *state.Definition) {
	edit.after = record
	p.setDefinition(edit, nil)
	edit.editCause = restoreCause(record != nil)
	if record != nil {
		definition, err := kinds.LoadDefinition(record.Spec)
		p.recordError(err)
		p.setDefinition(edit, definition)
	}
}

func (p *planning) restoreData(past *snapshot) {
	ids := slices.Sorted(maps.Keys(past.entities))
	for _, edge := range past.edges {
		if edge != nil {
			ids = append(ids, edge.FromID, edge.ToID)
		}
	}
	p.loadEntitiesByID(ids)
	p.loadEdges(p.Env, slices.Collect(maps.Keys(past.edgeMarks)))
	for _, id := range slices.Sorted(maps.Keys(past.entities)) {
		if entity, edit := past.entities[id], p.entityByID[id]; edit != nil {
			edit.after = entity
			edit.editCause = restoreCause(entity != nil)
		} else if entity != nil {
			p.addEntity(&entityEdit{after: entity, editCause: restoreCause(true)})
		}
	}
	for _, edit := range p.edges {
		if edge, edited := past.edges[edit.before.ID]; edited {
			edit.after = edge
			edit.editCause = restoreCause(edge != nil)
			delete(past.edges, edit.before.ID)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(past.edges)) {
		if edge := past.edges[id]; edge != nil && p.err == nil {
			p.addEdge(&edgeEdit{
				after: edge, from: p.entityByID[edge.FromID], to: p.entityByID[edge.ToID],
				editCause: restoreCause(true),
			})
		}
	}
}

// checkRestored checks what restoring one schema item would do to the stored data.
func (p *planning) checkRestored(edit *definitionEdit) {
	others := lists.Filter(p.envs, func(env string) bool { return env != p.Env })
	refuse := func(what, env string) {
		p.cannotRollBack("Rolling back would %s %s, and so alter environment %s, which uses it. "+
			"Roll that environment's data back first, or change the schema with an apply.",
			what, edit.Address, words.Quote(env))
	}
	change := Change{Before: edit.before.Spec}
	if edit.after != nil {
		change.After = edit.after.Spec
	}
	retyped := slices.ContainsFunc(change.ChangedFields(), func(field string) bool {
		return field == "from" || field == "to" || field == "entityType"
	})
	for _, env := range others {
		if edit.newDefinition == nil && (p.hasData(env, edit.Address) || p.isMappedIn(env, edit.Address)) {
			refuse("delete", env)
		} else if edit.newDefinition != nil && retyped && p.hasData(env, edit.Address) {
			refuse("change the entity type of", env)
		}
	}
	was, modeled := edit.oldDefinition.(kinds.Modeled)
	if !modeled || edit.newDefinition == nil {
		return
	}
	for _, env := range p.envs {
		findings := p.lossIn(env, newDataLoss(was, edit.newDefinition.(kinds.Modeled)))
		if env == p.Env {
			p.requestFindings = append(p.requestFindings, findings...)
			p.requiresForce = p.requiresForce || len(findings) > 0
		} else if len(findings) > 0 {
			refuse("remove a state or property from", env)
		}
	}
}

func (p *planning) isMappedIn(env string, address kinds.Address) bool {
	return slices.ContainsFunc(p.referrersOf(address), func(user *definitionEdit) bool { return user.env == env })
}

// lossIn reports what a type's edit would remove from an environment's stored data. It edits nothing.
func (p *planning) lossIn(env string, loss *dataLoss) kinds.Findings {
	address := loss.is.Address()
	switch {
	case !loss.isPossible():
	case address.Kind == kinds.KindEntityType:
		for _, entity := range p.storedEntities(env, address.Name) {
			loss.strip(new(entity.before.Content), p.locate(env, entity.before.Address()))
		}
	default:
		for _, edge := range p.storedEdges(env, address.Name) {
			loss.strip(new(edge.before.Content), p.locate(env, edge.address()))
		}
	}
	return loss.findings()
}
