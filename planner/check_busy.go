package planner

import (
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/state"
)

// busyCheck fails the items that would rename or delete the entity, or delete the edge, that an unfinished
// run is working on. Only that run itself may do so, or an apply that does just what the run will.
type busyCheck struct{}

func (busyCheck) check(p *planning) []problem {
	deletesSchema := slices.ContainsFunc(p.deletions, func(it *item) bool { return it.address.Kind.IsSchema() })
	var problems []problem
	for _, env := range p.envs {
		if env != p.Env && !deletesSchema { // only a cascade from the schema reaches other environments
			continue
		}
		for _, active := range p.unfinishedRuns(env) {
			if reason, found := p.interferenceWith(active); found && !p.Runs[active.ID] {
				problems = append(problems, problemOf(reason.by, p.runInProgress(active)))
			}
		}
	}
	return problems
}

// interferenceWith returns the cause of the edit that renames or deletes what a run is working on.
func (d *draft) interferenceWith(active *state.Run) (reason editCause, found bool) {
	entity := d.entityByID[active.EntityID]
	if entity != nil && entity.after == nil && entity.cause == Prune && active.OperationType() == kinds.DeleteEntity {
		return editCause{}, false
	}
	if entity != nil && (entity.after == nil || entity.after.Name != entity.before.Name) {
		return entity.editCause, true
	}
	if entity != nil && active.Move != nil {
		return d.interferenceWithMove(entity, active.Move)
	}
	if active.Edge != nil {
		if edge := d.edgeByKey[active.Edge.Key()]; edge != nil && edge.after == nil {
			return edge.editCause, true
		}
	}
	return editCause{}, false
}

// interferenceWithMove returns the cause of the edit that deletes the target of a move, or that takes the entity's edge
// away without pointing it to that target.
func (d *draft) interferenceWithMove(entity *entityEdit, move *state.RunMove) (reason editCause, found bool) {
	if target := d.entityByID[move.ToID]; target != nil && target.after == nil {
		return target.editCause, true
	}
	t := d.relationshipType(move.Type)
	for _, edge := range entity.out {
		switch {
		case edge.latest().Type != move.Type:
		case t == nil:
			return edge.editCause, true
		case isCounted(t, edge.after) && edge.after.ToID == move.ToID:
			return editCause{}, false
		case isCounted(t, edge.before) && !isCounted(t, edge.after):
			reason, found = edge.editCause, true
		}
	}
	return reason, found
}

func (p *planning) runInProgress(active *state.Run) kinds.Finding {
	entity := p.locate(active.Env, kinds.EntityAddress(active.EntityType, active.EntityName))
	if move := active.Move; move != nil && p.entityByID[move.ToID] != nil {
		return kinds.Errorf(kinds.CodeRunInProgress, "An Action is still running",
			"Run %s of %s is moving %s to %s. Meanwhile neither can be deleted, and the first can get no other name "+
				`or target. Wait for it, or stop it with "terrantula runs cancel".`,
			active.ID, words.Quote(active.Action), entity, p.entityByID[move.ToID].latest().Address())
	}
	return kinds.Errorf(kinds.CodeRunInProgress, "An Action is still running",
		"Run %s of %s has not finished, so %s can be neither moved nor deleted. "+
			`Wait for it, or stop it with "terrantula runs cancel".`,
		active.ID, words.Quote(active.Action), entity)
}
