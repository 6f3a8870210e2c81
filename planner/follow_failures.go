package planner

import (
	"maps"
	"slices"

	"terrantula/config/lists"
	"terrantula/state"
)

// followFailures finds the items that the next passes of a partial request would fail for a limit. A tenant that
// cannot move keeps its place, so the one that was to take it cannot move either, and so on: with a pass for each,
// a chain of moves would take quadratic time.
//
// Each round here does what a pass would. It takes the edits of the failed items back, and checks the limits again,
// but only where that has changed something. It stops at a failure whose effects reach beyond entities and edges.
// Either way the draft is then dropped and a whole pass follows, which checks all that is written.
func (p *planning) followFailures() {
	// A run's move holds a place at a third entity, which a round would not check again.
	isMove := func(run *state.Run) bool { return run.Move != nil }
	if len(p.refused) == 0 || slices.ContainsFunc(p.unfinishedRuns(p.Env), isMove) {
		return
	}
	u := &undoing{planning: p, entityOf: map[*item]*entityEdit{}, edgeOf: map[*item]*edgeEdit{}}
	for _, entity := range p.entities {
		u.entityOf[entity.declaredBy] = entity
	}
	for _, edge := range p.edges {
		u.edgeOf[edge.declaredBy] = edge
	}
	for done := 0; done < len(p.refused) && p.err == nil; {
		failed := p.refused[done:]
		done = len(p.refused)
		u.touched, u.cells = map[*entityEdit]bool{}, nil
		if slices.ContainsFunc(failed, func(it *item) bool { return !u.undo(it) }) {
			return
		}
		maps.DeleteFunc(u.touched, func(entity *entityEdit, _ bool) bool { return entity.after == nil })
		for _, found := range p.limitProblems(slices.Collect(maps.Keys(u.touched)), u.cells) {
			p.reportProblem(found)
		}
	}
}

// undoing takes the edits of failed items out of a draft.
type undoing struct {
	*planning
	entityOf map[*item]*entityEdit // by its declaration
	edgeOf   map[*item]*edgeEdit

	// These are what the current round has changed.
	touched map[*entityEdit]bool
	cells   []string // those that an entity was to be in
}

// undo reports whether it could take an item's edits back.
func (u *undoing) undo(it *item) bool {
	if edge := u.edgeOf[it]; edge != nil {
		return u.undoEdge(edge)
	}
	entity := u.entityOf[it]
	// A failure also skips the move to the item's name.
	if entity == nil || entity.before != nil && entity.before.Name != it.address.Name {
		return false
	}
	m := u.membership(u.Env)
	u.cells = append(u.cells, m.directCells(entity.after)...)
	m.forgetEdit(entity)
	entity.after, entity.editCause, entity.declaredBy = entity.before, editCause{}, nil
	u.touched[entity] = true
	// The edges that are declared at a failed entity are skipped.
	return !slices.ContainsFunc(slices.Concat(entity.in, entity.out), func(e *edgeEdit) bool { return !u.undoEdge(e) })
}

func (u *undoing) undoEdge(edge *edgeEdit) bool {
	it := edge.declaredBy
	if it == nil {
		return true
	}
	restored := lists.Filter(slices.Concat(edge.from.out, edge.to.in), func(other *edgeEdit) bool {
		return other.cause == Replace && other.by == it
	})
	restored = append(restored, edge)
	for _, e := range restored {
		e.after, e.editCause, e.declaredBy = e.before, editCause{}, nil
		u.touched[e.from], u.touched[e.to] = true, true
	}
	t := u.relationshipType(it.address.Type)
	if edge.before == nil {
		isIt := func(other *edgeEdit) bool { return other == edge }
		edge.from.out, edge.to.in = slices.DeleteFunc(edge.from.out, isIt), slices.DeleteFunc(edge.to.in, isIt)
	}
	// Another declaration may replace an edge that is back.
	mayReplace := func(other *edgeEdit) bool { return other.declaredBy != nil && isCounted(t, other.after) }
	return !slices.ContainsFunc(restored, func(e *edgeEdit) bool {
		return e.before != nil && (t.HasOneTarget() && slices.ContainsFunc(e.from.out, mayReplace) ||
			t.HasOneSource() && e.wasPatchedIn() && slices.ContainsFunc(e.to.in, mayReplace))
	})
}
