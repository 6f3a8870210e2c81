package planner

import (
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/words"
	"terrantula/state"
)

func (r *planning) upsertRelationships(items []*item) {
	for _, ofType := range byType(items) {
		reference := kinds.Reference{Target: kinds.Named(kinds.KindRelationshipType, ofType[0].address.Type), Path: "/relationshipType"}
		if valid := lists.Filter(ofType, func(it *item) bool { return it.ok() && r.resolve(it, reference) }); len(valid) > 0 {
			r.upsertEdges(r.relationshipType(reference.Target.Name), valid)
		}
	}
	slices.SortFunc(items, byAddress) // ends that were given by id now have names
}

func (r *planning) upsertEdges(t *kinds.RelationshipType, items []*item) {
	r.loadEnds(t, items)
	sources, targets := make([]*entityEdit, len(items)), make([]*entityEdit, len(items))
	for i, it := range items {
		given := it.Item.(*kinds.Relationship)
		sources[i] = r.findEnd(it, t, "from", t.From, given.From, given.FromType)
		targets[i] = r.findEnd(it, t, "to", t.To, given.To, given.ToType)
	}
	r.loadEdgesFrom(r.Env, t.Name, lists.Filter(sources, func(source *entityEdit) bool { return source != nil }))
	var declared []*edgeEdit
	for i, it := range items {
		if it.ok() {
			it.address = kinds.RelationshipAddress(t.Name, sources[i].after.Name, targets[i].after.Name)
			if edit := r.upsertEdge(it, t, sources[i], targets[i]); edit != nil {
				declared = append(declared, edit)
			}
		}
	}
	if t.HasOneTarget() {
		r.replaceEdges(t, declared)
	}
}

func (r *planning) loadEnds(t *kinds.RelationshipType, items []*item) {
	keys := make([]state.EntityKey, 0, 2*len(items))
	var ids []string
	for _, it := range items {
		given := it.Item.(*kinds.Relationship)
		for _, key := range [...]state.EntityKey{{Type: t.From, Name: given.From}, {Type: t.To, Name: given.To}} {
			if keys = append(keys, key); IsID(key.Name) {
				ids = append(ids, key.Name)
			}
		}
	}
	r.loadEntities(r.Env, keys)
	r.loadEntitiesByID(ids)
}

// findEnd returns the entity at one end. If there is none, the item has failed or is skipped.
func (r *planning) findEnd(it *item, t *kinds.RelationshipType, field, entityType, nameOrID, givenType string) *entityEdit {
	if givenType != "" && givenType != entityType {
		it.report(kinds.Errorf(kinds.CodeInvalidReference, "Entity of another type", "%s goes from %s to %s, so %s cannot be %s.",
			describe(t), words.Quote(t.From), words.Quote(t.To), words.Quote(field), kinds.EntityAddress(givenType, nameOrID)).In(field))
		return nil
	}
	end := r.entity(r.Env, state.EntityKey{Type: entityType, Name: nameOrID})
	if end == nil && IsID(nameOrID) {
		if byID := r.entityByID[nameOrID]; byID != nil && byID.after.Env == r.Env && byID.after.Type == entityType {
			end, nameOrID = byID, byID.after.Name
		}
	}
	address := kinds.EntityAddress(entityType, nameOrID)
	if !r.skipIfBlocked(it, address) && end == nil {
		r.reportUnknown(it, r.unknownEntity(address).In(field))
	}
	return end
}

func (r *planning) unknownEntity(address kinds.Address) kinds.Finding {
	return r.unknownReference(address, func() []string {
		r.storedEntities(r.Env, address.Type)
		var names []string
		for _, edit := range r.entities {
			if entity := edit.after; entity != nil && entity.Env == r.Env && entity.Type == address.Type {
				names = append(names, entity.Name)
			}
		}
		return names
	})
}

func (r *planning) upsertEdge(it *item, t *kinds.RelationshipType, from, to *entityEdit) *edgeEdit {
	edit := r.edge(t.Name, from, to)
	edge := &state.Relationship{Env: r.Env, Type: t.Name, FromID: from.after.ID, ToID: to.after.ID}
	var stored *state.Content
	if edit != nil {
		if edit.declaredBy != nil { // once by name and once by id
			failDuplicate(edit.declaredBy, it)
			r.needsReplan = true
			return nil
		}
		*edge, stored = *edit.after, &edit.after.Content
	}
	given := it.Item.(*kinds.Relationship)
	m := r.newMerger(it, t, stored)
	edge.Content = m.content(given.State, given.Properties, given.Labels)
	edge.SetMarks(m.marks)
	if r.Patch == nil {
		edge.Owner = r.claimOwnership(it, edge.Owner)
	}
	switch {
	case !it.ok():
		return nil
	case edit == nil:
		edit = r.addEdge(&edgeEdit{after: edge, from: from, to: to, editCause: editCause{Declared, it}})
	case !sameEdge(edit.after, edge):
		edit.after, edit.editCause = edge, editCause{Declared, it}
	case !sameOwnership(&edit.after.Content, &edge.Content):
		edit.after = edge
	}
	edit.declaredBy = it
	return edit
}

// replaceEdges deletes the other counted edge of each source that declares one,
// which is how editing `to` moves a tenant.
func (r *planning) replaceEdges(t *kinds.RelationshipType, declared []*edgeEdit) {
	done := map[*entityEdit]bool{}
	for _, edge := range declared {
		if !t.Counts(edge.after.State) || len(edge.from.out) == 1 || done[edge.from] {
			continue
		}
		done[edge.from] = true
		for _, other := range edge.from.out {
			if isCounted(t, other.after) && other.declaredBy == nil && r.declared[other.address()] == nil {
				other.after, other.editCause = nil, editCause{Replace, edge.declaredBy}
			}
		}
	}
}

// isCounted reports whether an edge is of the type and counts for its cardinality and sums.
func isCounted(t *kinds.RelationshipType, edge *state.Relationship) bool {
	return edge != nil && edge.Type == t.Name && t.Counts(edge.State)
}
