package actions

import (
	"cmp"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/words"
	"terrantula/planner"
	"terrantula/state"
)

// finish ends runs and makes their last changes to the catalog, as one revision for the runs of each batch.
func (r *Runner) finish(tx state.Tx, endings []ending) error {
	for _, group := range lists.GroupBy(endings, func(end ending) string { return cmp.Or(end.run.Batch, end.run.ID) }) {
		if err := r.finishTogether(tx, group); err != nil {
			return err
		}
	}
	return nil
}

// finishTogether ends runs of one batch. If the planner refuses their changes, it tries each half by itself, so that
// only the runs that are to blame are affected.
func (r *Runner) finishTogether(tx state.Tx, endings []ending) error {
	stamp := r.Stamp("action " + endings[0].run.Action)
	stamp.Actor = endings[0].run.Actor
	view, err := planner.NewCatalogView(tx, r.Env)
	if err != nil {
		return err
	}
	last, err := r.effectsOfEnding(tx, view, endings)
	if err != nil {
		return err
	}
	plan, err := planner.Apply(tx, last.Input, stamp)
	switch end := &endings[0]; {
	case err != nil:
		return err
	case plan.Applied:
	case len(endings) > 1:
		half := len(endings) / 2
		if err := r.finishTogether(tx, endings[:half]); err != nil {
			return err
		}
		return r.finishTogether(tx, endings[half:])
	case end.status == state.Succeeded:
		end.status = state.Failed
		end.reason = "the trigger succeeded, but the catalog no longer accepts the result. " + plan.Findings.Error()
		return r.finishTogether(tx, endings)
	default: // the run ends without its changes
		end.reason = words.EndSentence(cmp.Or(end.reason, "it was cancelled")) +
			" The catalog could not be restored. " + plan.Findings.Error()
	}
	batch := &state.Batch{}
	for _, end := range endings {
		run := end.run
		run.Status, run.Error, run.UpdatedAt, run.Lease = end.status, end.reason, stamp.Now, state.Lease{}
		batch.Runs.Put = append(batch.Runs.Put, run)
		// An entity that an apply has pruned is no longer declared, so no apply will bring it back by mistake.
		if end.status == state.Succeeded && run.OperationType() == kinds.DeleteEntity && last.Runs[run.ID] {
			batch.DeletedEntities.Put = append(batch.DeletedEntities.Put, &state.DeletedEntity{
				Env: r.Env, Type: run.EntityType, Name: run.EntityName, Action: run.Action, RunID: run.ID,
				DeletedAt: stamp.Now,
			})
		}
	}
	return tx.Write(batch)
}

// FinishObserved ends the runs whose trigger has succeeded and whose result a scan has seen.
func (r *Runner) FinishObserved(tx state.Tx) error {
	runs, err := unfinishedRuns(tx, r.Env)
	var endings []ending
	for _, run := range runs {
		if run.WaitsForScan() && run.Observation.Complete {
			endings = append(endings, ending{run: run, status: state.Succeeded})
		}
	}
	if err != nil {
		return err
	}
	return r.finish(tx, endings)
}

// isUnobserved reports whether the success of a run's trigger would not end the run yet.
func isUnobserved(run *state.Run) bool { return run.Observation != nil && !run.Observation.Complete }

// startWaiting records that the trigger of a run has succeeded, and that the run now waits for a scan.
func (r *Runner) startWaiting(run *state.Run) {
	if !run.WaitsForScan() {
		run.UpdatedAt = r.Stamp("").Now
	}
	run.Observation.TriggerSucceeded = true
	run.Status, run.Error, run.Lease = state.Running, "", state.Lease{}
}
