package planner

import (
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/state"
)

// busyCheck fails the items that would rename or delete the entity, or delete the edge, that an unfinished
// run is working on. Only that run itself may do so.
type busyCheck struct{}

func (busyCheck) check(p *planning) []problem {
	deletesSchema := slices.ContainsFunc(p.deletions, func(it *item) bool { return it.address.Kind.IsSchema() })
	var problems []problem
	for _, env := range p.envs {
		if env != p.Env && !deletesSchema { // only a cascade from the schema reaches other environments
			continue
		}
		for _, active := range p.unfinishedRuns(env) {
			if reason, found := p.interferenceWith(active); found && active.ID != p.Run {
				problems = append(problems, problemOf(reason.by, p.runInProgress(active)))
			}
		}
	}
	return problems
}

// interferenceWith returns the cause of the edit that renames or deletes what a run is working on.
func (d *draft) interferenceWith(active *state.Run) (reason editCause, found bool) {
	entity := d.entityByID[active.EntityID]
	if entity != nil && (entity.after == nil || entity.after.Name != entity.before.Name) {
		return entity.editCause, true
	}
	if active.Edge != nil {
		if edge := d.edgeByKey[active.Edge.Key()]; edge != nil && edge.after == nil {
			return edge.editCause, true
		}
	}
	return editCause{}, false
}

func (p *planning) runInProgress(active *state.Run) kinds.Finding {
	entity := p.locate(active.Env, kinds.EntityAddress(active.EntityType, active.EntityName))
	return kinds.Errorf(kinds.CodeRunInProgress, "An Action is still running",
		"Run %s of %s has not finished, so %s can be neither moved nor deleted. "+
			`Wait for it, or stop it with "terrantula runs cancel".`,
		active.ID, words.Quote(active.Action), entity)
}
