package views

import (
	"cmp"
	"strconv"

	"terrantula/command/backend"
	"terrantula/config/words"
	"terrantula/planner"
	"terrantula/state"
)

// Revisions writes a table of revisions.
func (t *Text) Revisions(revisions []*state.Revision) {
	header := []string{"REVISION", "TIME", "ACTOR", "CAUSE", "ENV", "ADDED", "CHANGED", "DESTROYED"}
	writeTable(t, revisions, "No revisions.", header, func(r *state.Revision) []string {
		return []string{
			strconv.FormatUint(r.Number, 10), timestamp(r.Time), r.Actor, r.Cause, envOf(r),
			strconv.Itoa(r.Added), strconv.Itoa(r.Changed), strconv.Itoa(r.Destroyed),
		}
	})
}

// envOf names where a revision was run, which a token for another environment is not told.
func envOf(revision *state.Revision) string { return cmp.Or(revision.Env, "(hidden)") }

// Revision writes one revision as a diff.
func (t *Text) Revision(diff *backend.RevisionDiff, summary bool) {
	t.Linef("%s %s in environment %s, by %s at %s\n",
		t.paint(bold, "Revision "+strconv.FormatUint(diff.Number, 10)+":"),
		words.Visible(diff.Cause), envOf(&diff.Revision), words.Visible(diff.Actor), timestamp(diff.Time))
	t.changes(diff.Changes, PlanOptions{Env: diff.Env, Summary: summary}, "was")
	t.Linef("%s.", doneCounts(planner.Count(diff.Changes)))
}

// EnvironmentDiff writes what would make one environment like another.
func (t *Text) EnvironmentDiff(diff *backend.EnvironmentDiff, summary bool) {
	if len(diff.Changes) == 0 {
		t.Linef("%s Environments %s and %s have the same entities and relationships.",
			t.paint(green, "No differences."), diff.From, diff.To)
		return
	}
	t.changes(diff.Changes, PlanOptions{Env: diff.From, Summary: summary}, "would be")
	t.Linef("%s %s.", t.paint(bold, "From "+diff.From+" to "+diff.To+":"), planCounts(planner.Count(diff.Changes)))
}
