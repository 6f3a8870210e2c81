package planner

import (
	"maps"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/state"
)

// When an accept or an Action removes an edge that a blueprint declares, no record is left to say who did it. So
// the edge's source gets a mark under state.RemovedEdgeKey, from which a plan can warn that it puts the edge back.
// The key holds the target's id, so a rename changes nothing.
//
// A change of marks alone is not shown in a plan or kept in history. A rollback must still bring a mark back when
// it deletes the edge whose creation ended the mark. So the history's copy of that new edge carries the mark.

func removedEdgeKey(edge *state.Relationship) string {
	return state.RemovedEdgeKey(edge.Type, edge.ToID)
}

// removalMark returns the mark that the stored source has for this edge.
func (e *edgeEdit) removalMark() (state.Mark, bool) {
	if e.from.before == nil || len(e.from.before.Provenance) == 0 {
		return state.Mark{}, false
	}
	mark, isMarked := e.from.before.Provenance[removedEdgeKey(e.latest())]
	return mark, isMarked
}

// putsBack reports whether the request creates an edge that is marked as removed.
func (e *edgeEdit) putsBack() (state.Mark, bool) {
	if e.before != nil || e.after == nil {
		return state.Mark{}, false
	}
	return e.removalMark()
}

// wasPatchedIn reports whether an accept or an Action created the stored edge, and no blueprint has declared it since.
func (e *edgeEdit) wasPatchedIn() bool {
	if e.before == nil {
		return false
	}
	creator := e.before.Provenance[state.ExistenceKey].By
	return creator == state.ByAccept || creator == state.ByAction
}

// historyAfter returns the edge as history keeps it.
func (e *edgeEdit) historyAfter() *state.Relationship {
	mark, isPutBack := e.putsBack()
	if !isPutBack {
		return e.after
	}
	kept := *e.after
	kept.Provenance = withMark(kept.Provenance, removedEdgeKey(e.after), mark)
	return &kept
}

func withMark(marks state.Provenance, key string, mark state.Mark) state.Provenance {
	with := state.Provenance{}
	maps.Copy(with, marks)
	with[key] = mark
	return with
}

func (e *entityEdit) setMark(key string, mark state.Mark) {
	marked := *e.after
	marked.Provenance = withMark(marked.Provenance, key, mark)
	e.after = &marked
}

func (e *entityEdit) dropMarks(keys ...string) {
	if e.after == nil || len(keys) == 0 {
		return
	}
	unmarked := *e.after
	unmarked.Provenance = withoutMarks(unmarked.Provenance, keys...)
	e.after = &unmarked
}

// updateEdgeMarks brings the marks in line with the finished draft. No check depends on it, so only a write runs it.
func (p *planning) updateEdgeMarks() {
	if p.Patch != nil {
		p.markPatchedEdges()
	}
	for _, edge := range p.edges {
		if _, isPutBack := edge.putsBack(); isPutBack {
			edge.from.dropMarks(removedEdgeKey(edge.after))
		}
	}
	declared := p.declaredEdges()
	deletedIDs := map[string][]string{} // by entity type
	for _, entity := range p.deletedEntities() {
		deletedIDs[entity.before.Type] = append(deletedIDs[entity.before.Type], entity.before.ID)
	}
	for _, edit := range p.sortedDefinitions(kinds.KindRelationshipType) {
		if t, isStored := edit.oldDefinition.(*kinds.RelationshipType); isStored {
			p.dropRedeclaredMarks(t, declared)
			p.dropDanglingMarks(t, deletedIDs[t.To])
		}
	}
}

func (p *planning) markPatchedEdges() {
	for _, edge := range p.edges {
		switch {
		case edge.before == nil && edge.after != nil:
			edge.inheritMarks()
		case edge.before == nil || edge.after != nil || edge.from.after == nil || edge.to.after == nil:
		case edge.before.IsDeclared() && p.Patch.By != state.ByImport:
			edge.from.setMark(removedEdgeKey(edge.before), p.Patch.mark(edge.address(), state.ExistenceKey, true))
		}
	}
}

// inheritMarks corrects the marks of an edge that a patch creates. Values that it takes over from the edge that
// it replaces were not set by the patch. And if it is the edge that was marked as removed, it is declared.
func (e *edgeEdit) inheritMarks() {
	for _, old := range e.from.out {
		isReplaced := old.before != nil && old.after == nil && old.before.Type == e.after.Type
		if isReplaced && sameContent(&old.before.Content, &e.after.Content) {
			created := e.after.Provenance[state.ExistenceKey]
			e.after.Provenance = withMark(old.before.Provenance, state.ExistenceKey, created)
			break
		}
	}
	if _, isPutBack := e.putsBack(); isPutBack {
		e.after.Provenance = withoutMarks(e.after.Provenance, state.ExistenceKey)
	}
}

// dropRedeclaredMarks drops the marks of each source whose edges of one type an apply declares anew. A whole
// blueprint can also declare that a source has none: it has the source, and the type or other edges of it.
func (p *planning) dropRedeclaredMarks(t *kinds.RelationshipType, declared declaredEdges) {
	if p.Patch != nil {
		return
	}
	isDeclared := func(e *edgeEdit) bool { return e.declaredBy != nil && e.latest().Type == t.Name }
	coversType := declared.isWhole && (p.declared[t.Address()] != nil || declared.types[t.Name])
	for _, source := range p.loadedOfType[typeKey{p.Env, t.From}] {
		if source.after == nil || len(source.after.Provenance) == 0 {
			continue
		}
		keys := source.after.RemovedEdgeKeys(t.Name)
		if len(keys) == 0 || declared.leftOut[kinds.RelationshipAddress(t.Name, source.after.Name, "")] {
			continue
		}
		if coversType && source.declaredBy != nil || slices.ContainsFunc(source.out, isDeclared) {
			source.dropMarks(keys...)
		}
	}
}

// declaredEdges sums up what a request says about edges.
type declaredEdges struct {
	isWhole bool            // it is a whole blueprint, and no item has failed
	types   map[string]bool // the relationship types of which it declares an edge
	// leftOut has the declared edges that have failed or are not targeted, as addresses without a target.
	leftOut map[kinds.Address]bool
}

func (p *planning) declaredEdges() declaredEdges {
	declared := declaredEdges{
		isWhole: !p.FilesNamed && len(p.Targets) == 0 && !p.anyItemFailed(),
		types:   map[string]bool{}, leftOut: map[kinds.Address]bool{},
	}
	applied := map[*item]bool{}
	for _, edge := range p.edges {
		if edge.declaredBy != nil {
			declared.types[edge.latest().Type] = true
			if !declared.isWhole {
				applied[edge.declaredBy] = true
			}
		}
	}
	if declared.isWhole {
		return declared
	}
	for address, it := range p.declared {
		if address.Kind == kinds.KindRelationship && !applied[it] {
			declared.leftOut[kinds.RelationshipAddress(address.Type, it.address.Name, "")] = true
		}
	}
	return declared
}

// dropDanglingMarks drops the marks whose relationship type or target goes. Nothing leads from a target to the
// marks that name it, so this reads all possible sources, but keeps only the marked ones.
func (p *planning) dropDanglingMarks(was *kinds.RelationshipType, deletedTargetIDs []string) {
	is := p.relationshipType(was.Name)
	typeGoes := is == nil || is.From != was.From || is.To != was.To
	deleted := map[string]bool{}
	for _, id := range deletedTargetIDs {
		deleted[state.RemovedEdgeKey(was.Name, id)] = true
	}
	dangles := func(key string) bool { return typeGoes || deleted[key] }
	envs := p.envs
	if !typeGoes {
		if len(deleted) == 0 {
			return
		}
		envs = []string{p.Env}
	}
	for _, env := range envs {
		for stored := range records(p.draft, p.reader.Entities(state.EntityQuery{Env: env, Type: was.From})) {
			if len(stored.RemovedEdgeKeys(was.Name)) > 0 {
				p.addStoredEntity(stored)
			}
		}
		for _, source := range p.loadedOfType[typeKey{env, was.From}] {
			if source.after != nil {
				source.dropMarks(lists.Filter(source.after.RemovedEdgeKeys(was.Name), dangles)...)
			}
		}
	}
}

// restoreEdgeMarks gives the sources of the edges that a rollback touches the marks that they had at the time.
func (p *planning) restoreEdgeMarks(past *snapshot) {
	var ids []string
	for key := range past.edgeMarks {
		ids = append(ids, key.FromID, key.ToID)
	}
	p.loadEntitiesByID(ids)
	for key, mark := range past.edgeMarks {
		source, target := p.entityByID[key.FromID], p.entityByID[key.ToID]
		if source == nil || source.after == nil {
			continue
		}
		markKey := state.RemovedEdgeKey(key.Type, key.ToID)
		if mark != (state.Mark{}) && target != nil && target.after != nil {
			source.setMark(markKey, mark)
		} else if _, isMarked := source.after.Provenance[markKey]; isMarked {
			source.dropMarks(markKey)
		}
	}
}
