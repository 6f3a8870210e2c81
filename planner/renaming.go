package planner

import (
	"cmp"
	"maps"
	"slices"

	"terrantula/config/kinds"
	"terrantula/state"
)

// renaming is a sequence of moves of the schema, with the definitions as they leave them. See schema_moves.go.
type renaming struct {
	stored state.Reader
	steps  renameSteps
	slots  map[scoped]*renamedDefinition // by the address that each has after the steps
}

// renamedDefinition follows one definition through a renaming. In a rollback there may be no definition, because
// what was moved has been deleted since.
type renamedDefinition struct {
	stored, renamed *state.Definition // the same pointer unless a step rewrites it
	definition      kinds.Definition  // renamed, decoded
	moves           renameSteps       // those of the definition itself and of its parts
	rewrittenBy     renameSteps       // those of other items that it refers to
}

func (d *draft) newRenaming() *renaming {
	r := &renaming{stored: d.reader, slots: map[scoped]*renamedDefinition{}}
	for key, edit := range d.definitions {
		// The steps edit it in place, so it cannot be the draft's copy.
		definition, err := kinds.LoadDefinition(edit.before.Spec)
		d.recordError(err)
		r.slots[key] = &renamedDefinition{stored: edit.before, renamed: edit.before, definition: definition}
	}
	return r
}

// useRenaming starts the draft again, on the catalog as the renaming leaves it.
func (p *planning) useRenaming(r *renaming) {
	if len(r.steps) > 0 && p.err == nil {
		p.draft = newDraft(r.reader())
		p.renaming = r
		p.countRenamed()
	}
}

func (r *renaming) definition(address kinds.Address) kinds.Definition {
	if slot := r.slots[scoped{Address: address}]; slot != nil {
		return slot.definition
	}
	return nil
}

func (r *renaming) slot(address kinds.Address) *renamedDefinition {
	key := scoped{Address: address}
	if r.slots[key] == nil {
		r.slots[key] = &renamedDefinition{}
	}
	return r.slots[key]
}

// add appends a move, and applies it to the definitions. by is nil in a rollback.
func (r *renaming) add(from, to kinds.MoveAddress, by *item) {
	step := newRenameStep(from, to)
	step.Step, step.by = len(r.steps)+1, by
	r.steps = append(r.steps, step)
	moved, other := r.slot(from.Item), r.slot(to.Item)
	r.slots[scoped{Address: from.Item}], r.slots[scoped{Address: to.Item}] = other, moved
	if moved.stored == nil && other.stored != nil { // only a definition that changes has a place in history
		moved = other
	}
	moved.moves = append(moved.moves, step)
	for key, slot := range r.slots {
		if slot.definition == nil || !step.rewriteDefinition(slot.definition) {
			continue
		}
		renamed := *slot.renamed
		renamed.Address, renamed.Spec = key.Address, slot.definition.Wire()
		slot.renamed = &renamed
		if slot != moved {
			slot.rewrittenBy = append(slot.rewrittenBy, step)
		}
	}
}

func (r *renaming) sortedKeys() []scoped {
	return slices.SortedFunc(maps.Keys(r.slots), compareScoped)
}

// showMoves makes an edit of a definition start from the stored record, and adds the moves. It reports whether the
// renaming gives the edit anything to show.
func (r *renaming) showMoves(edit *definitionEdit, shown *orderedEdit) bool {
	if r == nil {
		return false
	}
	slot := r.slots[edit.scoped]
	if slot == nil || len(slot.moves)+len(slot.rewrittenBy) == 0 || slot.stored == nil && edit.after == nil {
		return false
	}
	shown.before.Definition = slot.stored
	for _, step := range slot.moves {
		shown.moves = append(shown.moves, step.Move)
	}
	switch {
	case edit.changed():
	case len(slot.moves) > 0:
		shown.editCause = editCause{Declared, cmp.Or(edit.by, slot.moves[0].by)}
	default:
		shown.editCause = editCause{Moved, slot.rewrittenBy[0].by}
	}
	return true
}
