package planner

import (
	"cmp"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/state"
)

// undoDefinitions takes back one revision's edits of definitions. A moved definition leaves its new address, which
// another may have had before, so all addresses are cleared first.
func (past *snapshot) undoDefinitions(edits []*state.Edit) {
	for _, edit := range edits {
		past.definitions[scoped{edit.Env, edit.Address}] = nil
	}
	for _, edit := range edits {
		if before := edit.Before.Definition; before != nil {
			past.definitions[scoped{edit.Env, before.Address}] = before
		}
	}
}

// undoMoves takes back one revision's moves, after its other edits. The data in the snapshot gets the names that it
// had before that revision.
func (past *snapshot) undoMoves(edits []*state.Edit) {
	var moves []state.Move
	for _, edit := range edits {
		moves = append(moves, edit.Moves...)
	}
	slices.SortFunc(moves, func(a, b state.Move) int { return cmp.Compare(b.Step, a.Step) })
	for _, m := range moves {
		inverse := newRenameStep(m.To, m.From)
		past.rename(inverse)
		// A move that an earlier rollback has taken back need not be made and taken back again.
		if last := len(past.moves) - 1; last >= 0 && past.moves[last].From == m.From && past.moves[last].To == m.To {
			past.moves = past.moves[:last]
		} else {
			past.moves = append(past.moves, inverse.Move)
		}
	}
}

func (past *snapshot) rename(step *renameStep) {
	for _, entity := range past.entities {
		if entity != nil {
			step.entity(entity)
		}
	}
	for _, edge := range past.edges {
		if edge != nil {
			step.edge(edge)
		}
	}
	marks := make(map[state.RelationshipKey]state.Mark, len(past.edgeMarks))
	for key, mark := range past.edgeMarks {
		key.Type = step.item(kinds.KindRelationshipType, key.Type)
		marks[key] = mark
	}
	past.edgeMarks = marks
}

// moveSchemaBack makes the inverse moves, in every environment. It replaces the draft, as moveSchema does.
func (p *planning) moveSchemaBack(past *snapshot) {
	if len(past.moves) == 0 {
		return
	}
	r := p.newRenaming()
	for _, m := range past.moves {
		if t := r.definition(m.To.Item); t != nil && (m.To.Part == "" || declares(t.(kinds.Modeled), m.To)) {
			p.addFinding(kinds.Warningf(kinds.CodeMoveChangesMeaning, "The old name is in use again",
				"%s has been declared since it was moved to %s. The two trade names, so this plan shows the newer "+
					"one as %s.", m.To, m.From, m.From).About(m.To.Item))
		}
		r.add(m.From, m.To, nil)
	}
	// Every definition that the moves have displaced was edited since, so the snapshot lacks only those that are newer.
	for _, key := range lists.Filter(r.sortedKeys(), func(key scoped) bool {
		return r.slots[key].stored != nil && r.slots[key].stored.Address != key.Address
	}) {
		if _, isKnown := past.definitions[key]; !isKnown {
			past.definitions[key] = nil
		}
	}
	p.useRenaming(r)
}
