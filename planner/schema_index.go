package planner

import (
	"cmp"
	"maps"
	"slices"

	"terrantula/config/kinds"
)

// schemaIndex answers questions about the definitions that would otherwise each need a look at all of them. It is
// built on first use, and dropped when a definition is edited. Its slices are shared, and must not be modified.
type schemaIndex struct {
	sorted []*definitionEdit // by address and environment

	// These are the definitions as they will be, by address.
	entityTypes       []*kinds.EntityType
	relationshipTypes []*kinds.RelationshipType
	cells             []*kinds.Cell
	actions           []*kinds.Action
	edgeTypesAt       edgeTypeIndex
	referrers         map[kinds.Address][]*definitionEdit // by what they refer to; nil until it is needed
	nameUsers         *nameUsers                          // nil until it is needed
}

func (d *draft) schema() *schemaIndex {
	if d.index != nil {
		return d.index
	}
	index := &schemaIndex{edgeTypesAt: edgeTypeIndex{}}
	index.sorted = slices.SortedFunc(maps.Values(d.definitions), func(a, b *definitionEdit) int {
		return compareScoped(a.scoped, b.scoped)
	})
	for _, edit := range index.sorted {
		switch definition := edit.newDefinition.(type) {
		case *kinds.EntityType:
			index.entityTypes = append(index.entityTypes, definition)
		case *kinds.RelationshipType:
			index.relationshipTypes = append(index.relationshipTypes, definition)
			index.edgeTypesAt.add(definition)
		case *kinds.Cell:
			index.cells = append(index.cells, definition)
		case *kinds.Action:
			index.actions = append(index.actions, definition)
		}
	}
	d.index = index
	return index
}

// edgeTypeIndex has the relationship types by the entity type at either end.
type edgeTypeIndex map[string][]*kinds.RelationshipType

func (index edgeTypeIndex) add(t *kinds.RelationshipType) {
	for _, end := range slices.Compact([]string{t.From, t.To}) {
		index[end] = append(index[end], t)
	}
}

// of returns, by name, the relationship types at any of the entity types in a map.
func (index edgeTypeIndex) of(byType map[string][]*entityEdit) []*kinds.RelationshipType {
	var types []*kinds.RelationshipType
	for entityType := range byType {
		types = append(types, index[entityType]...)
	}
	slices.SortFunc(types, func(a, b *kinds.RelationshipType) int { return cmp.Compare(a.Name, b.Name) })
	return slices.Compact(types)
}

// sortedDefinitions returns the edits of the given kinds, or of all, by address and environment. The result must not
// be modified.
func (d *draft) sortedDefinitions(only ...kinds.Kind) []*definitionEdit {
	all := d.schema().sorted
	if len(only) == 0 {
		return all
	}
	bound := func(kind kinds.Kind) int {
		i, _ := slices.BinarySearchFunc(all, kind, func(edit *definitionEdit, kind kinds.Kind) int {
			return cmp.Compare(edit.Kind, kind)
		})
		return i
	}
	var edits []*definitionEdit
	for _, kind := range slices.Sorted(slices.Values(only)) {
		edits = append(edits, all[bound(kind):bound(kind+1)]...)
	}
	return edits
}

// referrersOf returns the definitions that will refer to a schema item, by address and environment.
func (d *draft) referrersOf(target kinds.Address) []*definitionEdit {
	index := d.schema()
	if index.referrers != nil {
		return index.referrers[target]
	}
	index.referrers = map[kinds.Address][]*definitionEdit{}
	for _, edit := range index.sorted {
		if edit.newDefinition == nil {
			continue
		}
		for _, reference := range edit.newDefinition.References() {
			if known := index.referrers[reference.Target]; len(known) == 0 || known[len(known)-1] != edit {
				index.referrers[reference.Target] = append(known, edit)
			}
		}
	}
	return index.referrers[target]
}
