package planner

import (
	"maps"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/state"
)

// batchSize is how many stored entities are read at a time. Those that turn out
// unchanged share the request's values, so a large plan holds each value once.
const batchSize = 4096

func (p *planning) upsertEntities(items []*item) {
	for batch := range slices.Chunk(items, batchSize) {
		keys := make([]state.EntityKey, 0, len(batch))
		for _, it := range batch {
			if it.ok() {
				keys = append(keys, keyOf(it.address))
			}
		}
		p.loadEntities(p.Env, keys)
		for _, it := range batch {
			if it.ok() {
				p.upsertEntity(it, it.Item.(*kinds.Entity))
			}
		}
	}
}

func keyOf(address kinds.Address) state.EntityKey {
	return state.EntityKey{Type: address.Type, Name: address.Name}
}

func (p *planning) upsertEntity(it *item, given *kinds.Entity) {
	if p.blockedNames[it.address] != nil && p.skipIfBlocked(it, it.address) {
		return
	}
	if !p.resolve(it, kinds.Reference{Target: kinds.Named(kinds.KindEntityType, given.Type), Path: "/entityType"}) {
		return
	}
	edit := p.entity(p.Env, keyOf(it.address))
	entity := &state.Entity{Env: p.Env, Type: given.Type, Name: given.Name}
	var stored *state.Content
	if edit != nil {
		*entity = *edit.after
		stored = &edit.after.Content
	}
	p.checkCells(it, given, entity.Cells)
	m := p.newMerger(it, p.entityType(given.Type), stored)
	m.run = p.runOn[entity.ID]
	entity.Content = m.content(given.State, given.Properties, given.Labels)
	entity.Cells = m.cells(entity.Cells, given.Cells)
	entity.SetMarks(m.marks)
	// An import gives most entities the same marks, and even a small map takes half a kilobyte. No edit of the
	// draft modifies a map in place.
	if maps.Equal(entity.Provenance, p.lastMarks) {
		entity.Provenance = p.lastMarks
	}
	p.lastMarks = entity.Provenance
	if p.Patch == nil {
		entity.PreventDestroy = given.PreventDestroy
		entity.Owner = p.claimOwnership(it, entity.Owner)
	}
	switch {
	case !it.ok():
		return
	case edit == nil:
		edit = p.createEntity(entity)
		edit.editCause = editCause{Declared, it}
	case !sameEntity(edit.after, entity):
		edit.after = entity
		edit.editCause = editCause{Declared, it}
	case !sameOwnership(&edit.after.Content, &entity.Content):
		edit.after = entity
	default:
		edit.after.Properties = entity.Properties // they are equal, so share the memory; see batchSize
	}
	edit.declaredBy = it
}

func (p *planning) checkCells(it *item, given *kinds.Entity, listed []string) {
	for _, name := range given.Cells {
		if !p.resolve(it, kinds.Reference{Target: kinds.Named(kinds.KindCell, name), Path: "/cells"}) {
			continue
		}
		cell := p.cell(name)
		switch {
		case cell.EntityType != given.Type:
			it.report(kinds.Errorf(kinds.CodeInvalidReference, "Cell of another type",
				"%s holds entities of type %s, not %s. Choose a cell of this type.",
				cell.Address(), words.Quote(cell.EntityType), words.Quote(given.Type)).In("cells"))
		case cell.Membership != nil && !slices.Contains(listed, name):
			rule := cell.Membership.DerivedFrom
			it.report(kinds.Errorf(kinds.CodeInvalidReference, "Cell has derived members",
				"The members of %s are the entities whose property %s is %s, so it cannot be listed. "+
					"Set that property instead.",
				cell.Address(), words.Quote(rule.Property), value.Brief(rule.Equals)).In("cells"))
		}
	}
}

func (m *merger) cells(stored, given []string) []string {
	if m.patch == nil && len(m.marks) == 0 {
		return given
	}
	asObject := func(names []string) value.Value {
		members := make([]value.Member, len(names))
		for i, name := range names {
			members[i] = value.Member{Key: name, Value: value.Bool(true)}
		}
		return value.Object(members...)
	}
	return m.keys(state.CellPrefix, asObject(stored), asObject(given)).Keys()
}
