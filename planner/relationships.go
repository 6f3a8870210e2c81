package planner

import (
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/words"
	"terrantula/state"
)

func (p *planning) upsertRelationships(items []*item) {
	for _, ofType := range byType(items) {
		typeAddress := kinds.Named(kinds.KindRelationshipType, ofType[0].address.Type)
		reference := kinds.Reference{Target: typeAddress, Path: "/relationshipType"}
		valid := lists.Filter(ofType, func(it *item) bool { return it.ok() && p.resolve(it, reference) })
		if len(valid) > 0 {
			p.upsertEdges(p.relationshipType(reference.Target.Name), valid)
		}
	}
	slices.SortFunc(items, byAddress) // ends that were given by id now have names
}

func (p *planning) upsertEdges(t *kinds.RelationshipType, items []*item) {
	p.loadEnds(t, items)
	sources := make([]*entityEdit, len(items))
	targets := make([]*entityEdit, len(items))
	for i, it := range items {
		given := it.Item.(*kinds.Relationship)
		sources[i] = p.findEnd(it, t, "from", t.From, given.From, given.FromType)
		targets[i] = p.findEnd(it, t, "to", t.To, given.To, given.ToType)
	}
	p.loadEdgesFrom(p.Env, t.Name, lists.Filter(sources, func(source *entityEdit) bool { return source != nil }))
	var declared []*edgeEdit
	for i, it := range items {
		if it.ok() {
			it.address = kinds.RelationshipAddress(t.Name, sources[i].after.Name, targets[i].after.Name)
			if edit := p.upsertEdge(it, t, sources[i], targets[i]); edit != nil {
				declared = append(declared, edit)
			}
		}
	}
	if t.HasOneTarget() {
		p.replaceEdges(t, declared)
	}
	if t.HasOneSource() && p.Patch == nil {
		p.replaceAcceptedSources(t, declared)
	}
}

func (p *planning) loadEnds(t *kinds.RelationshipType, items []*item) {
	keys := make([]state.EntityKey, 0, 2*len(items))
	var ids []string
	for _, it := range items {
		given := it.Item.(*kinds.Relationship)
		for _, key := range [...]state.EntityKey{{Type: t.From, Name: given.From}, {Type: t.To, Name: given.To}} {
			keys = append(keys, key)
			if IsID(key.Name) {
				ids = append(ids, key.Name)
			}
		}
	}
	p.loadEntities(p.Env, keys)
	p.loadEntitiesByID(ids)
}

// findEnd returns the entity at one end. If there is none, the item has failed or is skipped.
func (p *planning) findEnd(
	it *item, t *kinds.RelationshipType, field, entityType, nameOrID, givenType string,
) *entityEdit {
	if givenType != "" && givenType != entityType {
		it.report(kinds.Errorf(kinds.CodeInvalidReference, "Entity of another type",
			"%s goes from %s to %s, so %s cannot be %s.",
			describeDefinition(t), words.Quote(t.From), words.Quote(t.To), words.Quote(field),
			kinds.EntityAddress(givenType, nameOrID)).In(field))
		return nil
	}
	end := p.entity(p.Env, state.EntityKey{Type: entityType, Name: nameOrID})
	if end == nil && IsID(nameOrID) {
		if byID := p.entityByID[nameOrID]; byID != nil && byID.after.Env == p.Env && byID.after.Type == entityType {
			end = byID
			nameOrID = byID.after.Name
		}
	}
	address := kinds.EntityAddress(entityType, nameOrID)
	if !p.skipIfBlocked(it, address) && end == nil {
		p.reportUnknown(it, p.unknownEntity(address).In(field))
	}
	return end
}

func (p *planning) unknownEntity(address kinds.Address) kinds.Finding {
	return p.unknownReference(address, func() []string {
		p.storedEntities(p.Env, address.Type)
		var names []string
		for _, edit := range p.loadedOfType[typeKey{p.Env, address.Type}] {
			if edit.after != nil {
				names = append(names, edit.after.Name)
			}
		}
		return names
	})
}

func (p *planning) upsertEdge(it *item, t *kinds.RelationshipType, from, to *entityEdit) *edgeEdit {
	edit := p.edge(t.Name, from, to)
	edge := &state.Relationship{Env: p.Env, Type: t.Name, FromID: from.after.ID, ToID: to.after.ID}
	var stored *state.Content
	if edit != nil {
		if edit.declaredBy != nil { // it is declared twice, once by name and once by id
			failDuplicate(edit.declaredBy, it)
			p.needsReplan = true
			return nil
		}
		*edge = *edit.after
		stored = &edit.after.Content
	}
	given := it.Item.(*kinds.Relationship)
	m := p.newMerger(it, t, stored)
	if run := p.runOn[edge.FromID]; run != nil && run.Edge != nil && run.Edge.Key() == edge.Key() {
		m.run = run
	}
	edge.Content = m.content(given.State, given.Properties, given.Labels)
	edge.SetMarks(m.marks)
	if p.Patch == nil {
		edge.Owner = p.claimOwnership(it, edge.Owner)
	}
	switch {
	case !it.ok():
		return nil
	case edit == nil:
		edit = p.addEdge(&edgeEdit{after: edge, from: from, to: to, editCause: editCause{Declared, it}})
	case !sameEdge(edit.after, edge):
		edit.after = edge
		edit.editCause = editCause{Declared, it}
	case !sameOwnership(&edit.after.Content, &edge.Content):
		edit.after = edge
	}
	edit.declaredBy = it
	return edit
}

// replaceEdges deletes the other counted edge of each source that declares one,
// which is how editing `to` moves a tenant.
func (p *planning) replaceEdges(t *kinds.RelationshipType, declared []*edgeEdit) {
	done := map[*entityEdit]bool{}
	for _, edge := range declared {
		if !t.Counts(edge.after.State) || len(edge.from.out) == 1 || done[edge.from] {
			continue
		}
		done[edge.from] = true
		for _, other := range edge.from.out {
			if isCounted(t, other.after) && other.declaredBy == nil && p.declared[other.address()] == nil {
				other.after = nil
				other.editCause = editCause{Replace, edge.declaredBy}
				other.keepsPlace = p.KeepsOldPlaces
			}
		}
	}
}

// replaceAcceptedSources makes room for the edges that an apply puts back, where an accept or an Action has given
// their target to another source. The blueprint was valid before that, and must still be.
func (p *planning) replaceAcceptedSources(t *kinds.RelationshipType, declared []*edgeEdit) {
	var putBack []*edgeEdit
	var targets []*entityEdit
	for _, edge := range declared {
		if _, isPutBack := edge.putsBack(); isPutBack && t.Counts(edge.after.State) {
			putBack = append(putBack, edge)
			targets = append(targets, edge.to)
		}
	}
	if len(putBack) > 0 {
		p.loadEdgesInto(p.Env, t.Name, targets)
	}
	for _, edge := range putBack {
		for _, other := range edge.to.in {
			if isCounted(t, other.after) && other.wasPatchedIn() && other.declaredBy == nil &&
				p.declared[other.address()] == nil {
				other.after = nil
				other.editCause = editCause{Replace, edge.declaredBy}
			}
		}
	}
}

// isCounted reports whether an edge is of the type and counts for its cardinality and sums.
func isCounted(t *kinds.RelationshipType, edge *state.Relationship) bool {
	return edge != nil && edge.Type == t.Name && t.Counts(edge.State)
}
