package planner

import (
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/words"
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

// guardBusy fails what would move or delete the subject of another's unfinished run.
func (r *run) guardBusy() {
	for _, env := range r.envs {
		if env != r.Env && !slices.ContainsFunc(r.deletions, func(it *item) bool { return it.address.Kind.IsSchema() }) {
			continue
		}
		for _, active := range r.unfinishedRuns(env) {
			if active.ID != r.Run {
				r.guardSubjectOf(active)
			}
		}
	}
}

func (r *run) guardSubjectOf(active *state.Run) {
	var reason why
	var edge *edgeEdit
	if active.Edge != nil {
		edge = r.edgeByKey[active.Edge.Key()]
	}
	switch entity := r.entityByID[active.EntityID]; {
	case entity != nil && (entity.after == nil || entity.after.Name != entity.before.Name):
		reason = entity.why
	case edge != nil && edge.after == nil:
		reason = edge.why
	default:
		return
	}
	finding := kinds.Errorf(kinds.CodeRunInProgress, "An Action is still running",
		`Run %s of %s has not finished, so %s can be neither moved nor deleted. Wait for it, or stop it with "terrantula runs cancel".`,
		active.ID, words.Quote(active.Action), r.locate(active.Env, kinds.EntityAddress(active.EntityType, active.EntityName)))
	if reason.by == nil {
		r.note(finding)
	} else if reason.by.ok() {
		reason.by.report(finding)
		r.spoiled = true
	}
}
