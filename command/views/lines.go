package views

import (
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/drift"
	"terrantula/planner"
)

// Line is one line of the diff that Text would print, for a page to lay out.
type Line struct {
	Depth int
	Mark  string // "+", "-", "~" or ""
	Text  string
	// Where one short value replaces another, the line continues with these.
	Old, New, Suffix string
}

func collect(write func(differ)) (lines []Line) {
	write(differ{Text: &Text{}, collected: &lines})
	return lines
}

// ChangeLines diffs one change.
func ChangeLines(change *planner.Change) []Line {
	return collect(func(d differ) { d.changeBody(change) })
}

// ChangeReason says why a change happens, or is "" if it was simply asked for.
func ChangeReason(change *planner.Change) string { return reasonFor(change) }

// EventLines diffs an event's property or edges, from the catalog to the state.
func EventLines(event *drift.Event) []Line {
	return collect(func(d differ) { d.eventField(0, event) })
}

// ValueLines formats a value on its own.
func ValueLines(val value.Value) []Line {
	return collect(func(d differ) { d.wholeValue(0, unchanged, "", val, "") })
}

// Place returns where a finding is, and that line of its file if it may be shown.
func Place(finding kinds.Finding, lines SourceLines) (place, snippet string) {
	return locationOf(finding), snippetOf(finding, lines)
}
