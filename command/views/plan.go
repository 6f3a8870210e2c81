package views

import (
	"fmt"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/planner"
)

// PlanOptions says how to show a plan.
type PlanOptions struct {
	Env     string // the request's environment; a change in another one is labelled with its name
	Summary bool   // one line per change
	Forced  bool
}

// maxRepeated is how many deletions are listed again above the summary line.
const maxRepeated = 100

// Plan writes the changes, what they destroy, and the summary line.
func (t *Text) Plan(plan *planner.Plan, options PlanOptions) {
	if len(plan.Changes) == 0 && len(plan.Failed) > 0 {
		t.Linef("No changes, apart from those that fail.")
		return
	}
	if len(plan.Changes) == 0 {
		t.Linef("%s The catalog is as requested.", t.paint(green, "No changes."))
		return
	}
	t.changes(plan.Changes, options, willBe)
	if !options.Summary {
		t.destroyed(plan.Changes, options)
	}
	if plan.RequiresForce {
		heading := "These edits are destructive and need -force:"
		if options.Forced {
			heading = "These edits are destructive, and -force allows them:"
		}
		t.Linef("%s", t.paint(red, heading))
		for _, finding := range plan.Findings {
			if finding.Severity == kinds.Destructive {
				t.Linef("  %s %s", t.paint(red, "!"), words.Visible(finding.Detail))
			}
		}
		t.Linef("")
	}
	t.Linef("%s %s.", t.paint(bold, "Plan:"), planCounts(planner.Count(plan.Changes)))
}

func planCounts(counts planner.Counts) string {
	return fmt.Sprintf("%d to add, %d to change, %d to destroy", counts.Add, counts.Change, counts.Destroy)
}

func doneCounts(counts planner.Counts) string {
	return fmt.Sprintf("%d added, %d changed, %d destroyed", counts.Add, counts.Change, counts.Destroy)
}

// changes writes each change as a diff or as one line, and then an empty line.
func (t *Text) changes(changes []planner.Change, options PlanOptions, tense string) {
	for i := range changes {
		if options.Summary {
			t.changeLine(&changes[i], options.Env)
		} else {
			differ{Text: t}.change(&changes[i], options.Env, tense)
		}
	}
	if options.Summary {
		t.Linef("")
	}
	t.moves(changes, tense)
}

const willBe = "will be"

var pastTense = map[planner.Action]string{
	planner.Create: "created", planner.Update: "updated", planner.Move: "renamed", planner.Delete: "destroyed",
}

func (d differ) change(change *planner.Change, env, tense string) {
	d.write("  ", d.paint(bold, "# "+change.Address.String()), otherEnvSuffix(change, env), " ", tense, " ",
		pastTense[change.Action], "\n")
	if reason := reasonFor(change); reason != "" {
		d.write("  # (", reason, ")\n")
	}
	d.changeBody(change)
	d.write("\n")
}

func (d differ) changeBody(change *planner.Change) {
	renamed := change.Action == planner.Move
	noun := "attribute"
	if change.Kind.IsData() {
		noun = ""
	}
	before, after := blockOf(change.Address, change.Before, renamed), blockOf(change.Address, change.After, renamed)
	d.block(0, after.header, before, after, noun)
}

func otherEnvSuffix(change *planner.Change, env string) string {
	if change.Env == "" || string(change.Env) == env {
		return ""
	}
	return " in environment " + string(change.Env)
}

func reasonFor(change *planner.Change) string {
	known := change.Because.Kind != 0
	switch {
	case change.Action == planner.Move:
		return "from " + previousAddress(change).String()
	case change.Cause == planner.Moved && known:
		return "because of a move of " + change.Because.String()
	case change.Cause == planner.Moved:
		return "because of a move of the schema"
	case change.Cause == planner.Cascade && known:
		return "because " + change.Because.String() + " is destroyed"
	case change.Cause == planner.Cascade:
		return "because what it belongs to is destroyed"
	case change.Cause == planner.Replace && known:
		return "because " + change.Because.String() + " replaces it"
	case change.Cause == planner.Replace && change.Kind == kinds.KindRelationship: // an accept removes declared ones
		return "because the state no longer has it"
	case change.Cause == planner.Replace:
		return "because it was imported, and the state no longer has it"
	case change.Cause == planner.Prune:
		return "because the blueprint no longer declares it"
	case change.Cause == planner.Force && known:
		return "forced by the edit of " + change.Because.String()
	case change.Cause == planner.Force:
		return "forced by an edit of its type"
	}
	return ""
}

// describeChange is a change on one line, without its mark.
func describeChange(change *planner.Change, env string) string {
	line := change.Address.String() + otherEnvSuffix(change, env)
	if reason := reasonFor(change); reason != "" {
		return line + " (" + reason + ")"
	}
	if change.Action == planner.Update && !change.Before.Equal(change.After) {
		fields := change.ChangedFields()
		for i, field := range fields {
			fields[i] = words.SnakeCase(field)
		}
		return line + " (" + words.List(fields, 5) + ")"
	}
	return line
}

func (t *Text) changeLine(change *planner.Change, env string) {
	differ{Text: t}.line(0, markOf(change.Before, change.After), describeChange(change, env))
}

func (t *Text) destroyed(changes []planner.Change, options PlanOptions) {
	count := 0
	for i := range changes {
		if changes[i].Action != planner.Delete {
			continue
		}
		count++
		if count == 1 {
			t.Linef("%s", t.paint(red, "These will be destroyed:"))
		}
		if count <= maxRepeated {
			t.changeLine(&changes[i], options.Env)
		}
	}
	if count > maxRepeated {
		t.Linef("  ... and %d more, all shown above", count-maxRepeated)
	}
	if count > 0 {
		t.Linef("")
	}
}

// Outcome writes how an apply ended.
func (t *Text) Outcome(plan *planner.Plan) {
	if !plan.Applied || len(plan.Changes) == 0 && len(plan.Failed) == 0 {
		return
	}
	counts := doneCounts(planner.Count(plan.Changes))
	if len(plan.Failed) == 0 {
		t.Linef("\n%s %s. The catalog is at revision %d.", t.paint(green, "Apply complete:"), counts, plan.Revision)
		return
	}
	t.Linef("\n%s %s; %d failed, %d skipped. The catalog is at revision %d.",
		t.paint(yellow, "Applied in part:"), counts, len(plan.Failed), len(plan.Skipped), plan.Revision)
}

// Skipped lists what a plan leaves out, and why.
func (t *Text) Skipped(entries []planner.Entry) {
	const maxShown = 20
	if len(entries) > 0 {
		t.Linef("\nSkipped:")
	}
	for _, entry := range entries[:min(maxShown, len(entries))] {
		t.Linef("  %s: %s", entry.Address, entry.Reason)
	}
	if len(entries) > maxShown {
		t.Linef("  ... and %d more", len(entries)-maxShown)
	}
}

// SavedPlan says how to apply a plan that was saved.
func (t *Text) SavedPlan(plan *planner.Plan, path string, commands Commands) {
	args := []string{path}
	if plan.RequiresForce {
		args = append(args, "-force")
	}
	t.Linef("\nSaved. To apply exactly this:\n  %s", commands.Line("apply", args...))
}

// HasDiff reports whether a plan's list of changes is complete, and so worth showing. After most errors it holds only
// the changes that could still be planned. After an error that only refuses the plan, such as prevent_destroy, it
// holds all the changes that were refused.
func HasDiff(plan *planner.Plan) bool {
	refusals := []kinds.Code{kinds.CodePreventDestroy, kinds.CodeForceRequired, kinds.CodePruneLimit}
	return plan.Applied || !slices.ContainsFunc(plan.Findings, func(f kinds.Finding) bool {
		// A warning with one of these codes may have been promoted to an error. CodeVariable is excluded, because real
		// errors have that code too.
		promoted := planner.IsPromoted(f) && f.Code != kinds.CodeVariable
		return f.Severity == kinds.Error && !slices.Contains(refusals, f.Code) && !promoted
	})
}
