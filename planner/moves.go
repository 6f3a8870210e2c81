package planner

import (
	"cmp"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/value"
	"terrantula/state"
)

// move is a request to rename an entity. Its verdict goes by the old name, which the
// entity keeps unless the move is made. A skipped move stays so in every later pass.
type move struct {
	item
	to kinds.Address
}

// movesOf sorts moves by their old names, and drops those that repeat another.
func movesOf(requested []kinds.Move) []*move {
	moves := make([]*move, len(requested))
	for i, m := range requested {
		moves[i] = &move{item{address: m.From, at: m.Range}, m.To}
	}
	order := func(a, b *move) int { return cmp.Or(a.address.Compare(b.address), a.to.Compare(b.to)) }
	slices.SortStableFunc(moves, order)
	return slices.CompactFunc(moves, func(a, b *move) bool { return order(a, b) == 0 })
}

func (m *move) refuse(detail string, args ...any) {
	finding := kinds.Errorf(kinds.CodeInvalidMove, "Invalid move", detail, args...)
	finding.Addresses = []kinds.Address{} // an address would be shown as the block that the finding is in
	m.report(finding)
}

// successors maps each old name to the next, in the chains that a blueprint gathers over the years.
type successors map[kinds.Address]kinds.Address

func successorsOf(moves []*move) successors {
	next := make(successors, len(moves))
	for _, m := range moves {
		next[m.address] = m.to
	}
	return next
}

func (next successors) last(name kinds.Address) (_ kinds.Address, ends bool) {
	for range len(next) + 1 {
		to, hasNext := next[name]
		if !hasNext {
			return name, true
		}
		name = to
	}
	return name, false
}

// applyMoves renames entities before anything is declared, so that the new name finds the old record.
func (r *planning) applyMoves() {
	next := successorsOf(r.moves)
	r.checkMoves(next)
	valid := lists.Filter(r.moves, (*move).ok)
	var keys []state.EntityKey
	for _, m := range valid {
		last, _ := next.last(m.address)
		keys = append(keys, keyOf(m.address), keyOf(last))
	}
	r.loadEntities(r.Env, keys)
	for _, m := range valid {
		edit := r.entity(r.Env, keyOf(m.address))
		switch to, _ := next.last(m.address); {
		case edit == nil: // done already, or never there
		case to.Kind != kinds.KindEntity || to.Type != m.address.Type:
			m.skipped = "Its move leads to one that failed."
		case r.entity(r.Env, keyOf(to)) != nil:
			m.refuse("%s cannot become %s, because both exist. Delete one of them first, or remove the move.", m.address, to)
		default:
			r.rename(edit, to.Name, m)
			r.renames = append(r.renames, appliedMove{m, edit, to})
		}
	}
	for _, m := range r.moves {
		if m.failure != "" {
			r.blockNames(m, next)
		}
	}
	r.warnOfTrackedRenames()
}

func (r *planning) checkMoves(next successors) {
	for _, m := range lists.Filter(r.moves, (*move).ok) {
		from := m.address
		_, ends := next.last(from)
		switch invalid := kinds.CheckName(m.to.Name); {
		case !m.ok(): // with its rival
		case from.Kind != kinds.KindEntity || m.to.Kind != kinds.KindEntity || from.Type != m.to.Type:
			m.refuse("A move renames an entity within its type, so it cannot go from %s to %s.", from, m.to)
		case invalid != nil:
			m.refuse("%s is not a valid name: %s.", value.Brief(value.Text(m.to.Name)), invalid)
		case next[from] != m.to: // neither can be taken for the right one
			m.refuse("%s is moved both to %s and to %s. Remove one of the moves.", from, m.to, next[from])
			for _, rival := range lists.Filter(r.moves, func(other *move) bool { return other.address == from }) {
				rival.failure = cmp.Or(rival.failure, m.failure)
			}
		case r.declared[from] != nil:
			m.refuse("%s is moved away here, but still declared%s. Declare it under its new name.", from, declaredAt(r.declared[from]))
		case !ends:
			m.refuse("The moves that start at %s go round in a circle. Remove one of them.", from)
		}
	}
}

// blockNames keeps the request from using the names that a failed move leads to.
// Declaring one would create a second entity, or edit a stranger.
func (r *planning) blockNames(failed *move, next successors) {
	for name := failed.to; name.Kind == kinds.KindEntity && r.blockedNames[name] == nil; name = next[name] {
		r.blockedNames[name] = failed
	}
}

// appliedMove is a move that this pass has made.
type appliedMove struct {
	move   *move
	entity *entityEdit
	to     kinds.Address // the end of its chain
}

func (d *draft) rename(edit *entityEdit, name string, by *move) {
	renamed := *edit.after
	renamed.Name = name
	delete(d.entityByKey, scopedKey{renamed.Env, edit.after.Key()})
	d.entityByKey[scopedKey{renamed.Env, renamed.Key()}] = edit
	edit.after, edit.editCause = &renamed, editCause{Declared, &by.item}
}

// skipBlockedMoves skips the moves whose entity has turned out not to be applied under its new name.
func (r *planning) skipBlockedMoves() {
	for _, applied := range r.renames {
		if blocker := r.blockerOf(applied.to); blocker != "" && applied.move.ok() {
			applied.move.skipped, r.needsReplan = "Its move depends on "+blocker+".", true
		}
	}
}

func (r *planning) warnOfTrackedRenames() {
	renamed := make([]*entityEdit, len(r.renames))
	for i, applied := range r.renames {
		renamed[i] = applied.entity
	}
	allLastSeen, err := r.reader.LastSeenOf(r.Env, storedIDs(renamed))
	r.recordError(err)
	for _, lastSeen := range allLastSeen {
		if lastSeen != nil && !lastSeen.Missing {
			entity := r.entityByID[lastSeen.EntityID]
			r.addFinding(kinds.Warningf(kinds.CodeMovedSource, "A drift source knows the old name",
				"%s in %s maps to %s. Unless the resource or its mapping changes too, the next scan finds %s missing.",
				lastSeen.ResourceAddress, lastSeen.Tag, entity.before.Address(), entity.after.Address()).At(entity.by.at).About(entity.after.Address()))
		}
	}
}
