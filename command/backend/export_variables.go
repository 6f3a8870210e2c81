package backend

import (
	"context"
	"maps"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/state"
)

// Variables is the content of a .tfvars.json file.
type Variables struct {
	Fleet value.Value `json:"fleet"` // the entities, by type and name
}

// ExportVariables returns the entities for Terraform to read. Both filters may be "".
func (l *Local) ExportVariables(ctx context.Context, entityType, where string) (Variables, error) {
	filter := EntityFilter{EntityType: entityType, Where: where}
	return WithinLimits(ctx, l, where, func(ctx context.Context, s Snapshot) (Variables, error) {
		candidates, err := s.Candidates(filter)
		if err != nil {
			return Variables{}, err
		}
		selected, err := s.Select(ctx, filter, candidates)
		if err != nil {
			return Variables{}, err
		}
		byType := map[string][]*state.Entity{}
		for _, entity := range selected {
			byType[entity.Type] = append(byType[entity.Type], entity)
		}
		// A type without entities is present too, so that a for_each over it still works.
		var types []value.Member
		for _, name := range s.View.Names(kinds.KindEntityType) {
			if entityType != "" && name != entityType {
				continue
			}
			entities, err := s.variablesOf(s.View.EntityType(name), byType[name])
			if err != nil {
				return Variables{}, err
			}
			types = append(types, value.Member{Key: name, Value: entities})
		}
		return Variables{value.Object(types...)}, nil
	})
}

// variablesOf returns entities of one type, by name. All of them have the same properties and relationship types.
func (s Snapshot) variablesOf(t *kinds.EntityType, entities []*state.Entity) (value.Value, error) {
	targets := make([][]value.Member, len(entities))
	for _, definition := range s.View.Definitions(kinds.KindRelationshipType) {
		relationshipType := definition.(*kinds.RelationshipType)
		if relationshipType.From != t.Name {
			continue
		}
		names, err := s.targetNames(relationshipType, entities)
		if err != nil {
			return value.Value{}, err
		}
		for i, entity := range entities {
			to := value.TextList(names[entity.ID])
			if relationshipType.HasOneTarget() {
				to = to.Index(0)
			}
			targets[i] = append(targets[i], value.Member{Key: relationshipType.Name, Value: to})
		}
	}
	propertyNames, cells := propertiesOf(t, entities), s.View.CellsOf(entities)
	members := make([]value.Member, len(entities))
	for i, entity := range entities {
		properties := make([]value.Member, len(propertyNames))
		for j, name := range propertyNames {
			properties[j] = value.Member{Key: name, Value: entity.Properties.Get(name)}
		}
		members[i] = value.Member{Key: entity.Name, Value: value.Object(
			value.Member{Key: "cells", Value: value.TextList(slices.Sorted(slices.Values(cells[i])))},
			value.Member{Key: "labels", Value: entity.Labels.OrEmptyObject()},
			value.Member{Key: "properties", Value: value.Object(properties...)},
			value.Member{Key: "state", Value: value.Text(entity.State)},
			value.Member{Key: "to", Value: value.Object(targets[i]...)},
		)}
	}
	return value.Object(members...), nil
}

// propertiesOf returns the declared properties, and any others that one of the entities has.
func propertiesOf(t *kinds.EntityType, entities []*state.Entity) []string {
	names := map[string]bool{}
	for _, name := range t.Properties.Names() {
		names[name] = true
	}
	for _, entity := range entities {
		for name := range entity.Properties.Members() {
			names[name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// targetNames returns, by entity id, the sorted targets of the edges that count for cardinality.
func (s Snapshot) targetNames(t *kinds.RelationshipType, entities []*state.Entity) (map[string][]string, error) {
	const batchSize = 4096
	targets := make(map[string][]string, len(entities))
	for batch := range slices.Chunk(entities, batchSize) {
		sources := make([]string, len(batch))
		for i, entity := range batch {
			sources[i] = entity.ID
		}
		edges, err := s.Reader.RelationshipsFrom(s.Env, t.Name, sources)
		if err != nil {
			return nil, err
		}
		names := map[string]string{}
		for _, edge := range edges {
			names[edge.ToID] = ""
		}
		ends, err := state.ExistingEntities(s.Reader, slices.Sorted(maps.Keys(names)))
		if err != nil {
			return nil, err
		}
		for _, end := range ends {
			names[end.ID] = end.Name
		}
		for _, edge := range edges {
			if t.Counts(edge.State) {
				targets[edge.FromID] = append(targets[edge.FromID], names[edge.ToID])
			}
		}
	}
	for _, names := range targets {
		slices.Sort(names)
	}
	return targets, nil
}
