package state

import (
	"slices"

	"terrantula/config/kinds"
)

// Move is a rename of a type, a cell, or a type's property or state, as history keeps it.
//
// The entities and relationships that it carries along get no Edit. Those that the same revision edits for another
// reason have the new names in both Before and After.
type Move struct {
	From kinds.MoveAddress `json:"from"`
	To   kinds.MoveAddress `json:"to"`
	// Step is its place, from 1, in the order in which the moves of its revision are made.
	Step   int         `json:"step"`
	Counts []MoveCount `json:"counts"` // for each environment in which it renames anything, by name
}

// MoveCount says how many records of one environment a Move rewrites.
type MoveCount struct {
	Env           string `json:"env"`
	Entities      int    `json:"entities"`
	Relationships int    `json:"relationships"`
	Events        int    `json:"events"`
	Runs          int    `json:"runs"`
}

// HideCounts drops the counts of the edit's moves for the environments that a caller may not see.
func (e *Edit) HideCounts(hides func(env string) bool) {
	for i := range e.Moves {
		e.Moves[i].Counts = slices.DeleteFunc(e.Moves[i].Counts, func(c MoveCount) bool { return hides(c.Env) })
	}
}
