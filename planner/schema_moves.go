package planner

import (
	"cmp"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/value"
)

// Moves of the schema
//
// A move of a type, cell, property or state can touch every record of every environment, so its effects are not
// edits in the draft. The moves are settled first, as a renaming (renaming.go). The rest of the request is planned
// on a reader that shows the catalog as if they had been made (renaming_reader.go), so no other step knows of them.
// An apply rewrites the stored records (renaming_write.go), and then writes the draft on top. History keeps the
// moves and not the rewritten records, and a rollback makes the inverse moves in the same way (rollback_moves.go).

// schemaMove is a request to rename a schema item or a part of one. A result lists it under the item's old name.
// Like a move of an entity, once it is skipped it stays so in every later pass.
type schemaMove struct {
	item
	from, to kinds.MoveAddress // a part's type has the name that it will have
	last     kinds.MoveAddress // the end of its chain, once it is known to be valid
}

// schemaMovesOf returns the moves of whole items and then those of parts, without repeats. It also returns the
// moves of entities. Either end of a move may name a type by its old or its new name; here all get the new one.
func schemaMovesOf(requested []kinds.Move) (moves []*schemaMove, ofEntities []kinds.Move) {
	next := successors[kinds.Address]{}
	for _, m := range requested {
		if m.From.Part == "" && m.To.Part == "" && m.From.Item.Kind.HasParts() && m.From.Item.Kind == m.To.Item.Kind {
			next[m.From.Item] = m.To.Item
		}
	}
	lastOf := next.lastNames()
	withNewType := func(address kinds.MoveAddress) kinds.MoveAddress {
		if address.Part != "" {
			address.Item, _ = lastOf(address.Item)
		} else if address.Item.Kind == kinds.KindEntity {
			last, _ := lastOf(kinds.Named(kinds.KindEntityType, address.Item.Type))
			address.Item.Type = last.Name
		}
		return address
	}
	for _, m := range requested {
		from, to := withNewType(m.From), withNewType(m.To)
		switch {
		case from == to && m.From != m.To: // the move of its type does all of it
		case m.IsOfSchema():
			moves = append(moves, &schemaMove{item: item{address: from.Item, at: m.Range}, from: from, to: to})
		default:
			ofEntities = append(ofEntities, kinds.Move{From: from, To: to, Range: m.Range})
		}
	}
	order := func(a, b *schemaMove) int {
		return cmp.Or(cmp.Compare(a.from.Part, b.from.Part), a.from.Compare(b.from), a.to.Compare(b.to))
	}
	slices.SortStableFunc(moves, order)
	return slices.CompactFunc(moves, func(a, b *schemaMove) bool { return order(a, b) == 0 }), ofEntities
}

func schemaSuccessorsOf(moves []*schemaMove) successors[kinds.MoveAddress] {
	next := successors[kinds.MoveAddress]{}
	for _, m := range moves {
		next[m.from] = m.to
	}
	return next
}

// targetedSchemaMoves returns the moves that lead from or to an item that -target selects.
func (p *planning) targetedSchemaMoves(wanted map[kinds.Address]bool) []*schemaMove {
	lastOf := schemaSuccessorsOf(p.schemaMoves).lastNames()
	return lists.Filter(p.schemaMoves, func(m *schemaMove) bool {
		last, _ := lastOf(m.to)
		return wanted[m.address] || wanted[m.to.Item] || wanted[last.Item]
	})
}

// moveSchema makes the moves that are not done yet. It replaces the draft, so nothing may have been loaded into it.
func (p *planning) moveSchema() {
	if len(p.schemaMoves) == 0 {
		return
	}
	next := schemaSuccessorsOf(p.schemaMoves)
	p.checkSchemaMoves(next)
	r := p.newRenaming()
	usage := newNameUsage(p.draft, r)
	followed := map[kinds.MoveAddress]bool{}
	for _, m := range p.schemaMoves {
		if m.ok() {
			p.makeSchemaMove(m, r, usage)
		}
		if !m.ok() {
			p.blockSchema(m, next, followed)
		}
	}
	p.useRenaming(r)
}

func (p *planning) checkSchemaMoves(next successors[kinds.MoveAddress]) {
	lastOf := next.lastNames()
	for _, m := range p.schemaMoves {
		from, to := m.from, m.to
		kind := from.Item.Kind
		last, ends := lastOf(from)
		invalid := kinds.CheckName(to.Name())
		switch declaration := p.declarationOf(from); {
		case !m.ok():
		case kind != to.Item.Kind || from.Part != to.Part:
			m.refuse("A move keeps the kind of what it renames, so it cannot go from %s to %s.", from, to)
		case !kind.HasParts() && kind != kinds.KindCell:
			m.refuse("%s cannot be moved. Only entities, types, their properties and states, and cells can. "+
				"Declare it under the new name, and remove the old one.", from)
		case from.Part != "" && from.Item != to.Item:
			m.refuse("A move renames a %s within its type, so it cannot go from %s to %s.", from.Part, from, to)
		case invalid != nil:
			m.refuse("%s is not a valid name: %s.", value.Brief(value.Text(to.Name())), invalid)
		case next[from] != to:
			m.refuse("%s is moved both to %s and to %s. Remove one of the moves.", from, to, next[from])
			isRival := func(other *schemaMove) bool { return other.from == from }
			for _, rival := range lists.Filter(p.schemaMoves, isRival) {
				rival.failure = cmp.Or(rival.failure, m.failure)
			}
		case !ends:
			m.refuse("The moves that start at %s form a cycle. Remove one of them. "+
				"To swap two names, go through a third, with one apply for each move.", from)
		case declaration != nil:
			m.refuse("%s is moved away here, but %s is still declared with it%s. Use the new name there.",
				from, declaration.address, declaredAt(declaration))
		default:
			m.last = last
		}
	}
	var failed []kinds.MoveAddress
	for _, m := range p.schemaMoves {
		if m.failure != "" {
			failed = append(failed, m.from)
		}
	}
	leadsToFailure := next.leadingTo(failed)
	for _, m := range lists.Filter(p.schemaMoves, (*schemaMove).ok) {
		if leadsToFailure[m.from] {
			m.skipped = "Its move leads to another move, which failed."
		}
	}
}

// declarationOf returns an item of the request that declares what an address names, or gives it a value.
func (p *planning) declarationOf(address kinds.MoveAddress) *item {
	it := p.declared[address.Item]
	if address.Part == "" {
		return it
	}
	t, _ := p.definition(address.Item).(kinds.Modeled)
	if it != nil && it.ok() {
		t = it.Item.(kinds.Modeled)
		if declares(t, address) {
			return it
		}
	}
	if t == nil || declares(t, address) || !allows(t, address) {
		return nil
	}
	// An open type takes any property, and every entity type has implicit states, so data can bring the name back.
	for _, it := range p.items {
		if it.address.Type == address.Item.Name && it.ok() && givesPart(it.Item, address) {
			return it
		}
	}
	return nil
}

func declares(t kinds.Modeled, part kinds.MoveAddress) bool {
	if part.Part == kinds.StatePart {
		return slices.Contains(t.ItemModel().States, part.PartName)
	}
	return t.ItemModel().Properties.Find(part.PartName) != nil
}

// allows reports whether a type's items may have a property or be in a state, declared or not.
func allows(t kinds.Modeled, part kinds.MoveAddress) bool {
	if part.Part == kinds.StatePart {
		return slices.Contains(t.ValidStates(), part.PartName)
	}
	return t.ItemModel().IsOpen() || declares(t, part)
}

func givesPart(data kinds.Item, part kinds.MoveAddress) bool {
	gives := func(kind kinds.Kind, itemState string, properties value.Value) bool {
		if part.Part == kinds.StatePart {
			return kind == part.Item.Kind && itemState == part.PartName
		}
		return kind == part.Item.Kind && !properties.Get(part.PartName).IsNull()
	}
	switch data := data.(type) {
	case *kinds.Entity:
		return gives(kinds.KindEntityType, data.State, data.Properties)
	case *kinds.Relationship:
		return gives(kinds.KindRelationshipType, data.State, data.Properties)
	}
	return false
}

func (p *planning) makeSchemaMove(m *schemaMove, r *renaming, usage *nameUsage) {
	switch {
	case !usage.exists(m.from) && !usage.isMapped(m.from): // it was moved already, or never existed
	case p.Confined:
		p.forbid(&m.item, m.address)
	case usage.exists(m.last) || usage.isMappedTogether(m.from, m.last):
		m.refuse("%s cannot become %s, because both exist. Delete one of them first, or remove the move.",
			m.from, m.last)
	case p.blockedSchema[m.address] != nil:
		m.skipped = "Its move depends on " + p.blockedSchema[m.address].describeBlocked() + "."
	default:
		r.add(m.from, m.last, &m.item)
		usage.rename(m.from, m.last)
	}
}

// blockSchema keeps the request from using the items that a failed or skipped move leads to. Declaring one of them
// would create a second item, or drop the values that were to be moved.
// followed has the names that earlier calls have passed.
func (p *planning) blockSchema(
	failed *schemaMove, next successors[kinds.MoveAddress], followed map[kinds.MoveAddress]bool,
) {
	for name := failed.to; !followed[name]; name = next[name] {
		followed[name] = true
		if name.Item.Kind.IsSchema() && p.blockedSchema[name.Item] == nil {
			p.blockedSchema[name.Item] = failed
		}
	}
	for _, it := range p.items {
		if p.blockedSchema[it.address] == failed && it.ok() {
			p.skipIfBlocked(it, it.address)
		}
	}
	for _, m := range lists.Filter(p.moves, (*move).ok) {
		p.skipIfBlocked(&m.item, kinds.Named(kinds.KindEntityType, m.address.Type))
	}
}

func (m *schemaMove) describeBlocked() string {
	outcome := "failed"
	if m.failure == "" {
		outcome = "was skipped"
	}
	return "the move of " + m.from.String() + " to " + m.to.String() + ", which " + outcome
}
