package views

import (
	"slices"

	"terrantula/command/backend"
	"terrantula/config/words"
	"terrantula/planner"
	"terrantula/state"
)

// BatchPreview writes the runs of a batch with their placements, the changes to the catalog if all succeed, and the
// files that they propose.
func (t *Text) BatchPreview(batch *backend.Batch, env string) {
	if len(batch.Runs) == 0 {
		t.LeftOut(batch)
		return
	}
	t.Linef("%s", t.paint(bold, words.Count(len(batch.Runs), "run")+" of "+words.Visible(batch.Runs[0].Action)+":"))
	for _, run := range batch.Runs {
		line := "  " + run.EntityName
		for name, chosen := range run.Recommendations.Members() {
			line += ", " + name + " is " + chosen.Get("name").Scalar()
		}
		t.Linef("%s", words.Visible(line))
	}
	t.Linef("")
	if len(batch.Plan.Changes) > 0 {
		t.changes(batch.Plan.Changes, PlanOptions{Env: env}, willBe)
	}
	for _, run := range batch.Runs {
		t.proposedFiles(run)
	}
	t.LeftOut(batch)
	t.Linef("%s %s, once the %s triggers succeed.",
		t.paint(bold, "Plan:"), planCounts(planner.Count(batch.Plan.Changes)), batch.Runs[0].Trigger)
}

// LeftOut writes which entities get no run from a batch, and says so if none gets one.
func (t *Text) LeftOut(batch *backend.Batch) {
	if len(batch.LeftOut) > 0 {
		t.Linef("%s", t.paint(bold, "Left out:"))
		for _, entity := range batch.LeftOut {
			t.Linef("  %s: %s", entity.Address, entity.Reason)
		}
		t.Linef("")
	}
	if batch.LeftOutForNull > 0 {
		t.Linef("Left out because -where used a value that is null: %s.\n",
			words.Count(batch.LeftOutForNull, "entity"))
	}
	if len(batch.Runs) == 0 {
		t.Linef("Nothing to run: no entity that the Action can run on matches.")
	}
}

// BatchOutcome writes the statuses of a batch's runs at the end of a command.
func (t *Text) BatchOutcome(batch *backend.Batch, commands Commands) {
	if len(batch.Runs) == 0 {
		return
	}
	t.Linef("")
	t.Runs(batch.Runs)
	isUnfinished := func(run backend.Run) bool { return run.Status == state.Pending || run.Status == state.Running }
	if i := slices.IndexFunc(batch.Runs, isUnfinished); i >= 0 {
		t.howRunEnds(batch.Runs[i], commands)
	}
}
