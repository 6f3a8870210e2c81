package planner

import (
	"maps"
	"slices"

	"terrantula/config/kinds"
	"terrantula/state"
)

// applyMoves renames entities before anything is declared, so that the new name finds the old record.
func (r *run) applyMoves() {
	moves := r.validMoves()
	var keys []state.EntityKey
	for _, move := range moves {
		keys = append(keys, keyOf(move.From), keyOf(move.To))
	}
	r.loadEntities(r.Env, keys)
	var renamed []*entityEdit
	for _, from := range slices.SortedFunc(maps.Keys(moves), kinds.Address.Compare) {
		edit := r.entity(r.Env, keyOf(from))
		to, ends := lastName(moves, from)
		switch {
		case !ends:
			r.refuseMove(moves[from], "The moves that start at %s go round in a circle. Remove one of them.", from)
		case edit == nil: // done already, or never there
		case r.entity(r.Env, keyOf(to)) != nil:
			r.refuseMove(moves[from], "%s cannot become %s, because both exist. Delete one of them first, or remove the move.", from, to)
		default:
			r.rename(edit, to.Name)
			renamed = append(renamed, edit)
		}
	}
	r.warnOfTracked(renamed, moves)
}

func (r *run) validMoves() map[kinds.Address]kinds.Move {
	moves := map[kinds.Address]kinds.Move{}
	for _, move := range r.Moves {
		earlier, repeated := moves[move.From]
		switch invalid := kinds.CheckName(move.To.Name); {
		case move.From.Kind != kinds.KindEntity || move.To.Kind != kinds.KindEntity || move.From.Type != move.To.Type:
			r.refuseMove(move, "A move renames an entity within its type, so it cannot go from %s to %s.", move.From, move.To)
		case invalid != nil:
			r.refuseMove(move, "%s is not a valid name: %s.", kinds.Brief(kinds.Text(move.To.Name)), invalid)
		case repeated && earlier.To != move.To:
			r.refuseMove(move, "%s is moved both to %s and to %s. Remove one of the moves.", move.From, earlier.To, move.To)
		case r.declared[move.From] != nil:
			r.refuseMove(move, "%s is moved away here, but still declared%s. Declare it under its new name.", move.From, declaredAt(r.declared[move.From]))
		default:
			moves[move.From] = move
		}
	}
	return moves
}

func (r *run) refuseMove(move kinds.Move, detail string, args ...any) {
	r.note(kinds.Errorf(kinds.CodeInvalidMove, "Invalid move", detail, args...).At(move.Range))
}

// lastName follows a chain of moves, as a blueprint gathers over the years.
func lastName(moves map[kinds.Address]kinds.Move, from kinds.Address) (to kinds.Address, ends bool) {
	for range len(moves) + 1 {
		move, goesOn := moves[from]
		if !goesOn {
			return from, true
		}
		from = move.To
	}
	return from, false
}

func (d *draft) rename(edit *entityEdit, name string) {
	renamed := *edit.after
	renamed.Name = name
	delete(d.entityByKey, scopedKey{renamed.Env, edit.after.Key()})
	d.entityByKey[scopedKey{renamed.Env, renamed.Key()}] = edit
	edit.after, edit.why = &renamed, why{cause: Declared}
}

func (r *run) warnOfTracked(renamed []*entityEdit, moves map[kinds.Address]kinds.Move) {
	sightings, err := r.reader.SightingsOf(r.Env, storedIDs(renamed))
	r.keep(err)
	for _, sighting := range sightings {
		if sighting != nil && !sighting.Missing {
			entity := r.entityByID[sighting.EntityID]
			r.note(kinds.Warningf(kinds.CodeMovedSource, "A drift source knows the old name",
				"%s in %s maps to %s. Unless the resource or its mapping changes too, the next scan finds %s missing.",
				sighting.ResourceAddress, sighting.Tag, entity.before.Address(), entity.after.Address()).At(moves[entity.before.Address()].Range).About(entity.after.Address()))
		}
	}
}
