package planner

import (
	"cmp"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/value"
	"terrantula/state"
)

// move is a request to rename an entity. A result lists it under the old name, which the entity keeps unless
// the move is made. Unlike other items, a skipped move stays skipped in every later pass.
type move struct {
	item
	to kinds.Address
}

// movesOf sorts moves by their old names, and drops those that repeat another.
func movesOf(requested []kinds.Move) []*move {
	moves := make([]*move, len(requested))
	for i, m := range requested {
		moves[i] = &move{item{address: m.From.Item, at: m.Range}, m.To.Item}
	}
	order := func(a, b *move) int { return cmp.Or(a.address.Compare(b.address), a.to.Compare(b.to)) }
	slices.SortStableFunc(moves, order)
	return slices.CompactFunc(moves, func(a, b *move) bool { return order(a, b) == 0 })
}

// refuse fails the item of a move.
func (it *item) refuse(detail string, args ...any) { it.report(invalidMove(detail, args...)) }

func invalidMove(detail string, args ...any) kinds.Finding {
	finding := kinds.Errorf(kinds.CodeInvalidMove, "Invalid move", detail, args...)
	finding.Addresses = []kinds.Address{} // empty, or the address would be shown as the enclosing block
	return finding
}

// successors maps each old name to the next one. Moves form chains when a blueprint keeps its old moved
// blocks.
type successors[Name comparable] map[Name]Name

func successorsOf(moves []*move) successors[kinds.Address] {
	next := make(successors[kinds.Address], len(moves))
	for _, m := range moves {
		next[m.address] = m.to
	}
	return next
}

// lastNames returns a function that gives the name at the end of a chain. If the moves lead into a cycle, ends is
// false. It remembers the end for every name that it passes, so each chain is followed once.
func (next successors[Name]) lastNames() func(Name) (_ Name, ends bool) {
	known := map[Name]*Name{} // nil for a cycle, which a name also is in if it comes up while it is being followed
	return func(first Name) (Name, bool) {
		var passed []Name
		name := first
		last, isKnown := known[name]
		for !isKnown {
			to, hasNext := next[name]
			if !hasNext {
				last = &name
				break
			}
			known[name] = nil
			passed, name = append(passed, name), to
			last, isKnown = known[name]
		}
		for _, name := range passed {
			known[name] = last
		}
		if last == nil {
			return first, false
		}
		return *last, true
	}
}

// leadingTo returns the names whose chains pass any of the given ones.
func (next successors[Name]) leadingTo(names []Name) map[Name]bool {
	previous := map[Name][]Name{}
	for from, to := range next {
		previous[to] = append(previous[to], from)
	}
	leading := map[Name]bool{}
	for ; len(names) > 0; names = names[1:] {
		for _, from := range previous[names[0]] {
			if !leading[from] {
				leading[from] = true
				names = append(names, from)
			}
		}
	}
	return leading
}

// applyMoves renames entities before anything is declared, so that the new name finds the old record.
func (p *planning) applyMoves() {
	next := successorsOf(p.moves)
	p.checkMoves(next)
	lastOf := next.lastNames()
	valid := lists.Filter(p.moves, (*move).ok)
	var keys []state.EntityKey
	for _, m := range valid {
		last, _ := lastOf(m.address)
		keys = append(keys, keyOf(m.address), keyOf(last))
	}
	p.loadEntities(p.Env, keys)
	for _, m := range valid {
		edit := p.entity(p.Env, keyOf(m.address))
		to, _ := lastOf(m.address)
		switch {
		case edit == nil: // it was moved already, or never existed
		case to.Kind != kinds.KindEntity || to.Type != m.address.Type:
			m.skipped = "Its move leads to another move, which failed."
		case p.entity(p.Env, keyOf(to)) != nil:
			m.refuse("%s cannot become %s, because both exist. Delete one of them first, or remove the move.",
				m.address, to)
		default:
			p.rename(edit, to.Name, m)
			p.renames = append(p.renames, appliedMove{m, edit, to})
		}
	}
	for _, m := range p.moves {
		if m.failure != "" {
			p.blockNames(m, next)
		}
	}
	p.warnOfTrackedRenames()
}

func (p *planning) checkMoves(next successors[kinds.Address]) {
	lastOf := next.lastNames()
	for _, m := range lists.Filter(p.moves, (*move).ok) {
		from := m.address
		_, ends := lastOf(from)
		invalid := kinds.CheckName(m.to.Name)
		switch {
		case !m.ok(): // it failed together with another move from the same name
		case from.Kind != kinds.KindEntity || m.to.Kind != kinds.KindEntity || from.Type != m.to.Type:
			m.refuse("A move renames an entity within its type, so it cannot go from %s to %s.", from, m.to)
		case invalid != nil:
			m.refuse("%s is not a valid name: %s.", value.Brief(value.Text(m.to.Name)), invalid)
		case next[from] != m.to: // there is no telling which move is meant, so both fail
			m.refuse("%s is moved both to %s and to %s. Remove one of the moves.", from, m.to, next[from])
			for _, rival := range lists.Filter(p.moves, func(other *move) bool { return other.address == from }) {
				rival.failure = cmp.Or(rival.failure, m.failure)
			}
		case p.declared[from] != nil:
			m.refuse("%s is moved away here, but still declared%s. Declare it under its new name.", from,
				declaredAt(p.declared[from]))
		case !ends:
			m.refuse("The moves that start at %s form a cycle. Remove one of them.", from)
		}
	}
}

// blockNames keeps the request from using the names that a failed move leads to. Declaring one of them would
// create a second entity, or edit an unrelated one.
func (p *planning) blockNames(failed *move, next successors[kinds.Address]) {
	for name := failed.to; name.Kind == kinds.KindEntity && p.blockedNames[name] == nil; name = next[name] {
		p.blockedNames[name] = failed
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
	edit.after = &renamed
	edit.editCause = editCause{Declared, &by.item}
}

// skipBlockedMoves skips each move whose new name is declared by an item that has failed or is skipped.
func (p *planning) skipBlockedMoves() {
	for _, applied := range p.renames {
		if blocker := p.blockerOf(applied.to); blocker != "" && applied.move.ok() {
			applied.move.skipped = "Its move depends on " + blocker + "."
			p.needsReplan = true
		}
	}
}

// warnOfTrackedRenames warns about the renamed entities that a drift source knows by their old names.
func (p *planning) warnOfTrackedRenames() {
	renamed := make([]*entityEdit, len(p.renames))
	for i, applied := range p.renames {
		renamed[i] = applied.entity
	}
	allLastSeen, err := p.reader.LastSeenOf(p.Env, storedIDs(renamed))
	p.recordError(err)
	for _, lastSeen := range allLastSeen {
		if lastSeen != nil && !lastSeen.Missing {
			entity := p.entityByID[lastSeen.EntityID]
			p.addFinding(kinds.Warningf(kinds.CodeMovedTrackedEntity, "A drift source knows the old name",
				"%s in %s maps to %s. Unless the resource or its mapping changes too, the next scan finds %s missing.",
				lastSeen.ResourceAddress, lastSeen.Tag, entity.before.Address(),
				entity.after.Address()).At(entity.by.at).About(entity.after.Address()))
		}
	}
}
