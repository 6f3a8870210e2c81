package planner

import (
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/query"
)

// A rule's verdict on an entity can change only if something that its condition reads has changed. The Reads of a
// condition form a tree, with the entity at the root and a child for each edge that a path follows. affectedBy works
// from the leaves to the root: at each node it takes the entities whose own fields or edges the draft changes, and
// adds those that lead, along the node's edges, to an entity that is affected further out. It follows only the edges
// that will exist, because an edge that goes away is itself a change of the entity at its near end.

// change says why an entity's value in an expression may be different.
type change struct {
	items []*item
	via   []*change // the changes of its neighbours, which many entities share
}

// culprits returns the items behind a change.
func (c *change) culprits() []*item {
	var items []*item
	seen := map[*change]bool{c: true}
	for queue := []*change{c}; len(queue) > 0; queue = queue[1:] {
		items = append(items, queue[0].items...)
		for _, next := range queue[0].via {
			if !seen[next] {
				seen[next] = true
				queue = append(queue, next)
			}
		}
	}
	slices.SortFunc(items, byAddress)
	return slices.Compact(items)
}

type changeSet map[*entityEdit]*change

func (s changeSet) of(entity *entityEdit) *change {
	if s[entity] == nil {
		s[entity] = &change{}
	}
	return s[entity]
}

func (s changeSet) blame(entity *entityEdit, reason editCause) {
	c := s.of(entity)
	if reason.by != nil {
		c.items = append(c.items, reason.by)
	}
}

// affectedBy returns the entities whose value, as far as an expression reads it, the draft may change.
func (v *entityView) affectedBy(reads *query.Reads) changeSet {
	t := reads.Types[0]
	affected := changeSet{}
	for _, entity := range v.loadedOfType[typeKey{v.env, t.Name}] {
		if entity.after == nil {
			continue
		}
		if v.changesFields(entity, reads) {
			affected.blame(entity, entity.editCause)
		}
		for _, edge := range entity.out {
			if changesEdges(edge, reads, false) {
				affected.blame(entity, edge.causeToBlame())
			}
		}
		for _, edge := range entity.in {
			if changesEdges(edge, reads, true) || changesCount(edge, reads.MetricsOf(t)) {
				affected.blame(entity, edge.causeToBlame())
			}
		}
	}
	for _, edge := range reads.Edges {
		further := v.affectedBy(&edge.Reads)
		neighbours := make([]*entityEdit, 0, len(further))
		for neighbour := range further {
			neighbours = append(neighbours, neighbour)
		}
		v.loadEdgesOnce(v.env, edge.Type, !edge.Incoming, neighbours)
		for neighbour, cause := range further {
			for _, entity := range neighboursOf(neighbour, edge.Type, !edge.Incoming) {
				affected.of(entity).via = append(affected.of(entity).via, cause)
			}
		}
	}
	return affected
}

// changesFields reports whether the draft creates an entity, or changes one of its own fields that are read.
func (v *entityView) changesFields(entity *entityEdit, reads *query.Reads) bool {
	before, after := entity.before, entity.after
	if before == nil || before == after {
		return before == nil
	}
	properties := slices.Clip(reads.Properties)
	for _, metric := range reads.MetricsOf(reads.Types[0]) {
		properties = append(properties, metric.Reads())
	}
	changesProperty := func(name string) bool { return !before.Properties.Get(name).Equal(after.Properties.Get(name)) }
	changesField := func(name string) bool { return !v.plainField(before, name).RawEquals(v.plainField(after, name)) }
	return reads.Uses(query.Properties) && !before.Properties.Equal(after.Properties) ||
		slices.ContainsFunc(properties, changesProperty) || slices.ContainsFunc(reads.Fields, changesField) ||
		before.Name != after.Name // lists of neighbours are ordered by name
}

// changesEdges reports whether an edit adds or removes a neighbour that is read.
func changesEdges(edit *edgeEdit, reads *query.Reads, incoming bool) bool {
	return edit.before != edit.after && slices.ContainsFunc(reads.Edges, func(edge *query.Edge) bool {
		return edge.Incoming == incoming && isCounted(edge.Type, edit.before) != isCounted(edge.Type, edit.after)
	})
}

// changesCount reports whether an edit may change a metric of the edge's target.
func changesCount(edit *edgeEdit, metrics []*kinds.Metric) bool {
	return edit.changed() && slices.ContainsFunc(metrics, func(metric *kinds.Metric) bool {
		counted, _ := metric.Counts()
		return counted == edit.latest().Type
	})
}

// schemaEditsFor returns the edits of the schema that may change what an expression reads, for any entity.
func (d *draft) schemaEditsFor(reads *query.Reads) []*definitionEdit {
	var edits []*definitionEdit
	add := func(address kinds.Address) {
		if edit := d.definitions[scoped{Address: address}]; edit != nil && edit.changed() {
			edits = append(edits, edit)
		}
	}
	if reads.Uses(query.Properties) || reads.Uses(query.Metrics) || len(reads.Metrics) > 0 {
		add(reads.Types[0].Address())
	}
	if reads.Uses(query.MemberOf) {
		for _, edit := range d.sortedDefinitions(kinds.KindCell) {
			add(edit.Address)
		}
		add(reads.Types[0].Address()) // a derived cell compares in the property's type
	}
	for _, edge := range reads.Edges {
		add(edge.Type.Address())
		edits = append(edits, d.schemaEditsFor(&edge.Reads)...)
	}
	return edits
}
