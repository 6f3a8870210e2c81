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

// reserveForRuns makes every limit count an unfinished run's edge as if the run had succeeded, so that
// nothing takes its place meanwhile. It must be called before anything is counted.
func (d *draft) reserveForRuns(env string) {
	pendingStates := map[state.RelationshipKey]string{}
	var keys []state.RelationshipKey
	for _, run := range d.unfinishedRuns(env) {
		if run.Edge != nil {
			pendingStates[run.Edge.Key()] = run.Edge.OnSuccess
			keys = append(keys, run.Edge.Key())
		}
	}
	d.loadEdges(env, keys)
	for key, pending := range pendingStates {
		if edit := d.edgeByKey[key]; edit != nil {
			edit.pendingState = pending
		}
	}
}

// withPendingState returns the edge's before or after side, in the state that limits count it in. That is the
// state that an unfinished run will give it, unless the request changes its state.
func (e *edgeEdit) withPendingState(side *state.Relationship) *state.Relationship {
	if e.pendingState == "" || side == nil || side.State != e.before.State {
		return side
	}
	pending := *side
	pending.State = e.pendingState
	return &pending
}
