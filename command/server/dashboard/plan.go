package dashboard

import (
	"slices"
	"strings"

	"terrantula/command/views"
	"terrantula/config"
	"terrantula/config/kinds"
	"terrantula/planner"
)

// maxDiffs is how many of a plan's changes get a diff. Every other one gets a line.
const maxDiffs = 200

// shownPlan is a plan arranged for a page, with the most severe findings and the deletions first.
type shownPlan struct {
	planner.Counts
	Errors, Hidden int // of the findings
	RequiresForce  bool
	Findings       []shownFinding
	Changes, Rest  []shownChange
}

type shownFinding struct {
	kinds.Finding
	Place, Snippet string
}

// SuggestedCode returns the HCL that the finding suggests, or "".
func (f shownFinding) SuggestedCode() string {
	return strings.Join(views.SuggestionLines(f.Suggestion), "\n")
}

// flagsAsControls rewords the planner's remedies that name a flag, which a page does not have.
var flagsAsControls = strings.NewReplacer(
	"With -force,", "With Force ticked,", "even with -force", "even with Force ticked", " (or -delete)", "",
)

func wordForPage(finding kinds.Finding) kinds.Finding {
	finding.Detail = flagsAsControls.Replace(finding.Detail)
	if finding.Code == kinds.CodeCannotPrune {
		finding.Detail = `An import never prunes. Leave "prune" out, or run "terrantula apply" on the whole blueprint.`
	}
	return finding
}

func (v *visit) showPlan(plan *planner.Plan, files *config.Files) *shownPlan {
	shown := &shownPlan{Counts: planner.Count(plan.Changes), RequiresForce: plan.RequiresForce}
	files.Narrow(plan.Findings)
	plan.Findings.Sort()
	mostSevere, hidden := views.MostSevere(plan.Findings)
	shown.Hidden = len(hidden)
	for _, finding := range plan.Findings {
		if finding.Severity == kinds.Error {
			shown.Errors++
		}
	}
	for _, finding := range mostSevere {
		place, snippet := views.Place(finding, files.Line)
		shown.Findings = append(shown.Findings,
			shownFinding{wordForPage(finding), strings.TrimSuffix(place, ":"), snippet})
	}
	if !views.HasDiff(plan) {
		return shown
	}
	rank := map[planner.Action]int{planner.Delete: 0, planner.Move: 1, planner.Update: 1, planner.Create: 2}
	changes := slices.Clone(plan.Changes) // the digest depends on their order
	slices.SortStableFunc(changes, func(a, b planner.Change) int { return rank[a.Action] - rank[b.Action] })
	for i := range changes {
		if i < maxDiffs {
			shown.Changes = append(shown.Changes, v.withDiff(&changes[i]))
		} else {
			shown.Rest = append(shown.Rest, v.describe(&changes[i]))
		}
	}
	return shown
}
