package planner

import (
	"slices"

	"terrantula/state"
)

// unfinishedRuns returns the runs under way in an environment. There are few.
func (d *draft) unfinishedRuns(env string) []*state.Run {
	runs, loaded := d.runs[env]
	if !loaded {
		runs = slices.Collect(records(d, d.reader.Runs(state.RunQuery{Env: env, Unfinished: true})))
		d.runs[env] = runs
	}
	return runs
}

// reserveForRuns makes every limit count an unfinished run's edge as if the run had
// succeeded, so that nothing takes its place meanwhile. It comes before any counting.
func (d *draft) reserveForRuns(env string) {
	pendingStates, ids := map[state.RelationshipKey]string{}, []state.RelationshipKey(nil)
	for _, run := range d.unfinishedRuns(env) {
		if run.Edge != nil {
			pendingStates[run.Edge.Key()], ids = run.Edge.OnSuccess, append(ids, run.Edge.Key())
		}
	}
	d.loadEdges(env, ids)
	for key, pending := range pendingStates {
		if edit := d.edgeByKey[key]; edit != nil {
			edit.pendingState = pending
		}
	}
}

// withPendingState returns one side of an edge in the state in which limits count it.
func (e *edgeEdit) withPendingState(side *state.Relationship) *state.Relationship {
	if e.pendingState == "" || side == nil || side.State != e.before.State {
		return side
	}
	asPromised := *side
	asPromised.State = e.pendingState
	return &asPromised
}
