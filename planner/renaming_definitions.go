package planner

import (
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/value"
)

// rewriteDefinition applies the step to a definition, in place, and reports whether that changed it.
//
// A drift source is rewritten whole. Of other schema items only the references are, so that they still resolve
// while the request is planned. The request must then declare such an item anew; see check_moves.go.
func (s *renameStep) rewriteDefinition(definition kinds.Definition) bool {
	before := s.swaps
	meta := definition.Common()
	meta.Name = s.item(definition.Address().Kind, meta.Name)
	switch d := definition.(type) {
	case *kinds.EntityType:
		s.model(d)
		if s.movesPart(kinds.StatePart, kinds.KindEntityType, d.Name) {
			d.InitialState = s.swap(d.InitialState)
		}
	case *kinds.RelationshipType:
		s.model(d)
		d.From, d.To = s.item(kinds.KindEntityType, d.From), s.item(kinds.KindEntityType, d.To)
	case *kinds.Cell:
		d.EntityType = s.item(kinds.KindEntityType, d.EntityType)
		replaceEach(d.ParentCells, func(name string) string { return s.item(kinds.KindCell, name) })
		slices.Sort(d.ParentCells)
	case *kinds.Action:
		s.action(d)
	case *kinds.DriftSource:
		return s.source(d)
	}
	return s.swaps > before
}

func (s *renameStep) model(t kinds.Modeled) {
	model, address := t.ItemModel(), t.Address()
	switch {
	case s.movesPart(kinds.StatePart, address.Kind, address.Name):
		replaceEach(model.States, s.swap)
	case s.movesPart(kinds.PropertyPart, address.Kind, address.Name):
		for i := range model.Properties {
			model.Properties[i].Name = s.swap(model.Properties[i].Name)
		}
		slices.SortFunc(model.Properties, func(a, b kinds.Property) int { return strings.Compare(a.Name, b.Name) })
	}
}

func (s *renameStep) action(action *kinds.Action) {
	action.AssociatedWith.EntityType = s.item(kinds.KindEntityType, action.AssociatedWith.EntityType)
	switch {
	case s.movesItem(kinds.KindCell):
		for i, recommendation := range action.Recommendations {
			action.Recommendations[i] = s.swapText(recommendation, "cell")
		}
	case s.movesItem(kinds.KindRelationshipType):
		created := s.swapText(action.Operation.Get("createRelationship"), "relationshipType")
		action.Operation = action.Operation.With("createRelationship", created)
		if action.MovedType() != "" {
			action.Operation = s.swapText(action.Operation, "relationshipType")
		}
	}
}

func (s *renameStep) source(source *kinds.DriftSource) bool {
	before := source.Wire()
	var ofType []*kinds.Mapping
	for i := range source.Maps {
		m := &source.Maps[i]
		m.EntityType = s.item(kinds.KindEntityType, m.EntityType)
		for j := range m.Relationships {
			mapped := &m.Relationships[j]
			mapped.RelationshipType = s.item(kinds.KindRelationshipType, mapped.RelationshipType)
		}
		if s.movesPart(kinds.PropertyPart, kinds.KindEntityType, m.EntityType) {
			ofType = append(ofType, m)
		}
	}
	for _, m := range ofType {
		// A map of an open type may have been given the new name ahead of the move, and then keeps it.
		if mapsProperty(*m, s.From) {
			m.Properties, m.Normalize = s.swapKeys(m.Properties), s.swapKeys(m.Normalize)
		}
	}
	s.ignorePointers(source, ofType)
	return !source.Wire().Equal(before)
}

// ignorePointers keeps the same parts of a moved property ignored. If the source also maps other types, its own
// pointers may be meant for those too. They then stay, and the maps of this type get copies with the new name.
func (s *renameStep) ignorePointers(source *kinds.DriftSource, ofType []*kinds.Mapping) {
	leadsIntoIt := func(pointer string) bool { return value.PointerSteps(pointer)[0] == s.From.Name() }
	renamed := func(pointer string) string {
		if leadsIntoIt(pointer) {
			return s.swapPointer(pointer)
		}
		return pointer
	}
	isShared := len(ofType) == 0 || len(ofType) < len(source.Maps)
	if !isShared {
		replaceEach(source.Ignore, renamed)
	}
	for _, m := range ofType {
		var pointers []string
		for _, pointer := range m.Ignore {
			// The inverse move drops the copies again.
			if !isShared || !leadsIntoIt(pointer) || !slices.Contains(source.Ignore, renamed(pointer)) {
				pointers = append(pointers, renamed(pointer))
			}
		}
		for _, pointer := range source.Ignore {
			if isShared && !slices.Contains(slices.Concat(source.Ignore, pointers), renamed(pointer)) {
				pointers = append(pointers, renamed(pointer))
			}
		}
		m.Ignore = pointers
	}
}
