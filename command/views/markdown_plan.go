package views

import (
	"cmp"
	"fmt"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/planner"
)

// PlanMarkdown reports a plan or an apply. All that a reviewer must not miss is outside the folded diff.
func PlanMarkdown(plan *planner.Plan, options PlanOptions, lines SourceLines, footer Footer) *Markdown {
	m := &Markdown{footer: footer.String(), NothingToReport: len(plan.Changes) == 0}
	rest := plan.Findings
	errors := extractFindings(&rest, ofSeverity(kinds.Error))
	m.summary = planSummary(plan, options, len(errors))
	m.addFindings("Errors", errors, lines)
	forceTitle, destroyedTitle, tense := "Needs `-force`", "Will be destroyed", willBe
	if plan.Applied {
		forceTitle, destroyedTitle, tense = "Forced", "Destroyed", "was"
	}
	m.addFindings(forceTitle, extractFindings(&rest, ofSeverity(kinds.Destructive)), lines)
	changes := plan.Changes
	if !HasDiff(plan) {
		changes = nil
	}
	deletions := slices.DeleteFunc(indexes(len(changes)), func(i int) bool {
		return changes[i].Action != planner.Delete
	})
	// Keep deletions in the order of their kinds. The deletion that was requested tells a reviewer more than the
	// thousands that cascade from it.
	byKind := indexes(len(deletions))
	slices.SortStableFunc(byKind, func(a, b int) int {
		return cmp.Compare(changes[deletions[a]].Kind, changes[deletions[b]].Kind)
	})
	m.add(&section{
		title: destroyedTitle, language: "diff", noun: "deletion", count: len(deletions), priority: byKind,
		entry: func(i int) string { return "- " + describeChange(&changes[deletions[i]], options.Env) + "\n" },
	})
	moves := describeMoves(changes)
	m.add(&section{
		title: "Moved in every environment", language: "diff", noun: "move", count: len(moves),
		priority: indexes(len(moves)), entry: func(i int) string { return "! " + moves[i] + "\n" },
	})
	reverts := extractFindings(&rest, func(f kinds.Finding) bool { return f.Code == kinds.CodeRevertsAcceptedDrift })
	m.addFindings("Reverts accepted drift", reverts, lines)
	m.addFindings("Warnings", rest, lines)

	rank := map[planner.Action]int{planner.Delete: 0, planner.Move: 1, planner.Update: 1, planner.Create: 2}
	priority := indexes(len(changes))
	slices.SortStableFunc(priority, func(a, b int) int { return rank[changes[a].Action] - rank[changes[b].Action] })
	m.add(&section{
		title: "Show " + words.Count(len(changes), "change"), language: "diff", noun: "change", folded: true,
		count: len(changes), priority: priority,
		entry: func(i int) string {
			return capture(func(t *Text) {
				d := differ{Text: t, marksFirst: true}
				change := &changes[i]
				if options.Summary {
					d.line(0, markOf(change.Before, change.After), describeChange(change, options.Env))
				} else {
					d.change(change, options.Env, tense)
				}
			})
		},
	})
	return m
}

func indexes(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

func planSummary(plan *planner.Plan, options PlanOptions, errors int) string {
	counts := planner.Count(plan.Changes)
	switch {
	case plan.Applied && errors > 0:
		return fmt.Sprintf("Applied in part: %s; %d failed, %d skipped.",
			doneCounts(counts), len(plan.Failed), len(plan.Skipped))
	case plan.Applied && len(plan.Changes) > 0:
		return fmt.Sprintf("Apply complete: %s.", doneCounts(counts))
	case errors > 0:
		summary := fmt.Sprintf("Plan failed with %s.", words.Count(errors, "error"))
		if plan.Diff == nil {
			summary = fmt.Sprintf("Apply failed with %s; nothing was written.", words.Count(errors, "error"))
		}
		if HasDiff(plan) {
			summary += " It has " + planCounts(counts) + "."
		}
		return summary
	case len(plan.Changes) == 0:
		return "No changes."
	case plan.RequiresForce && !options.Forced:
		return "Plan: " + planCounts(counts) + ". It needs `-force`."
	}
	return "Plan: " + planCounts(counts) + "."
}
