package dashboard

import (
	"terrantula/command/views"
	"terrantula/config/words"
	"terrantula/planner"
	"terrantula/state"
)

// diff is the lines of a change or a value.
type diff struct {
	Lines     []views.Line
	Shortened bool
}

// abridge shortens a diff so that it fits in a list.
func abridge(lines []views.Line) diff {
	const maxLines, maxWidth = 24, 400
	d := diff{lines[:min(maxLines, len(lines))], len(lines) > maxLines}
	for i := range d.Lines {
		for _, text := range []*string{&d.Lines[i].Text, &d.Lines[i].Old, &d.Lines[i].New} {
			if clipped := words.Clip(*text, maxWidth); clipped != *text {
				*text, d.Shortened = clipped, true
			}
		}
	}
	return d
}

// shownChange is a change of a plan or a revision.
type shownChange struct {
	*planner.Change
	Reason    string
	Moved     []string      // its moves of the schema, with their counts
	Elsewhere bool          // it is in another environment than the page
	Current   *state.Entity // for a past change, its entity as it is now; nil if that was deleted
	Diff      diff
}

func (v *visit) describe(change *planner.Change) shownChange {
	return shownChange{
		Change:    change,
		Reason:    views.ChangeReason(change),
		Moved:     views.ChangeMoves(change),
		Elsewhere: change.Env != "" && string(change.Env) != v.catalog.Scope.Env,
	}
}

func (v *visit) withDiff(change *planner.Change) shownChange {
	shown := v.describe(change)
	shown.Diff.Lines = views.ChangeLines(change)
	return shown
}
