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

// honourRuns makes every limit count an unfinished run's edge as if the run had
// succeeded, so that nothing takes its place meanwhile. It comes before any counting.
func (d *draft) honourRuns(env string) {
	promises, ids := map[state.RelationshipKey]string{}, []state.RelationshipKey(nil)
	for _, run := range d.unfinishedRuns(env) {
		if run.Edge != nil {
			promises[run.Edge.Key()], ids = run.Edge.OnSuccess, append(ids, run.Edge.Key())
		}
	}
	d.loadEdges(env, ids)
	for key, promised := range promises {
		if edit := d.edgeByKey[key]; edit != nil {
			edit.promised = promised
		}
	}
}

// counted returns one side of an edge in the state in which limits count it.
func (e *edgeEdit) counted(side *state.Relationship) *state.Relationship {
	if e.promised == "" || side == nil || side.State != e.before.State {
		return side
	}
	asPromised := *side
	asPromised.State = e.promised
	return &asPromised
}
