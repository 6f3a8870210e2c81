package planner

import (
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/state"
)

// deleteData deletes the entities and relationships that a command names.
func (p *planning) deleteData(deletions []*item) {
	ends := func(address kinds.Address) []state.EntityKey {
		if address.Kind == kinds.KindEntity {
			return []state.EntityKey{keyOf(address)}
		}
		if t := p.relationshipType(address.Type); t != nil {
			return []state.EntityKey{{Type: t.From, Name: address.Name}, {Type: t.To, Name: address.To}}
		}
		return nil
	}
	var keys []state.EntityKey
	for _, it := range deletions {
		keys = append(keys, ends(it.address)...)
	}
	p.loadEntities(p.Env, keys)
	var involved []*entityEdit
	for _, it := range deletions {
		if keys := ends(it.address); len(keys) > 0 && p.entity(p.Env, keys[0]) != nil {
			involved = append(involved, p.entity(p.Env, keys[0]))
		}
	}
	p.loadAllEdges(p.Env, involved)
	for _, it := range deletions {
		if !p.deleteEntityOrEdge(it, ends(it.address)) {
			it.report(kinds.Errorf(kinds.CodeUnknownReference, "Unknown "+it.address.Kind.Noun(),
				"Environment %s has no %s.", words.Quote(p.Env), it.address))
		}
	}
}

func (p *planning) deleteEntityOrEdge(it *item, ends []state.EntityKey) (found bool) {
	if len(ends) == 0 ||
		slices.ContainsFunc(ends, func(key state.EntityKey) bool { return p.entity(p.Env, key) == nil }) {
		return false
	}
	first := p.entity(p.Env, ends[0])
	if it.address.Kind == kinds.KindEntity {
		deleteEntity(first, editCause{p.DestroyCause, it})
		return true
	}
	edge := p.edge(it.address.Type, first, p.entity(p.Env, ends[1]))
	if edge != nil {
		deleteEdges([]*edgeEdit{edge}, editCause{p.DestroyCause, it})
	}
	return edge != nil
}

// deleteEntities deletes entities of one environment with their relationships.
func (p *planning) deleteEntities(env string, entities []*entityEdit, reason editCause) {
	p.loadAllEdges(env, entities)
	for _, entity := range entities {
		if entity.after != nil {
			deleteEntity(entity, reason)
		}
	}
}

// deleteEntity deletes an entity with its edges, which must already be loaded.
func deleteEntity(entity *entityEdit, reason editCause) {
	entity.after = nil
	entity.editCause = reason
	deleteEdges(slices.Concat(entity.in, entity.out), editCause{Cascade, reason.by})
}

func (d *draft) loadAllEdges(env string, entities []*entityEdit) {
	ofType := map[string][]*entityEdit{}
	for _, entity := range entities {
		ofType[entity.latest().Type] = append(ofType[entity.latest().Type], entity)
	}
	for _, t := range d.storedEdgeTypesAt.of(ofType) {
		d.loadEdgesFrom(env, t.Name, ofType[t.From])
		d.loadEdgesInto(env, t.Name, ofType[t.To])
	}
}

func deleteEdges(edges []*edgeEdit, reason editCause) {
	for _, edge := range edges {
		if edge.after != nil {
			edge.after = nil
			edge.editCause = reason
		}
	}
}
