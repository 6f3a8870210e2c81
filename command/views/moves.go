package views

import (
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/planner"
	"terrantula/state"
)

// previousAddress returns the address that a renamed item had.
func previousAddress(change *planner.Change) kinds.Address {
	previous := change.Address
	previous.Name = change.Before.Get("name").Scalar()
	return previous
}

// describeMove is a move of the schema on one line, with what it rewrites in each environment.
func describeMove(move state.Move) string {
	var places []string
	for _, count := range move.Counts {
		var counted []string
		add := func(n int, noun string) {
			if n > 0 {
				counted = append(counted, words.Count(n, noun))
			}
		}
		add(count.Entities, "entity")
		add(count.Relationships, "relationship")
		add(count.Events, "drift event")
		add(count.Runs, "unfinished run")
		places = append(places, strings.Join(counted, ", ")+" in "+count.Env)
	}
	if len(places) == 0 {
		places = []string{"no data"}
	}
	return move.From.String() + " -> " + move.To.String() + " (" + strings.Join(places, "; ") + ")"
}

// describeMoves describes the moves of the schema among some changes.
func describeMoves(changes []planner.Change) []string {
	var lines []string
	for i := range changes {
		for _, move := range changes[i].Moves {
			lines = append(lines, describeMove(move))
		}
	}
	return lines
}

// ChangeMoves describes the moves of one change, for a page.
func ChangeMoves(change *planner.Change) []string { return describeMoves([]planner.Change{*change}) }

// moves lists the moves of the schema. The records that they rewrite are not changes of their own.
func (t *Text) moves(changes []planner.Change, tense string) {
	lines := describeMoves(changes)
	if len(lines) == 0 {
		return
	}
	if tense != willBe {
		tense = "were"
	}
	t.Linef("These %s moved, in every environment:", tense)
	for _, line := range lines {
		differ{Text: t}.line(0, changed, line)
	}
	t.Linef("")
}
