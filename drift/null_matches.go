package drift

import (
	"slices"

	"terrantula/config/lists"
	"terrantula/config/value"
	"terrantula/drift/mapping"
	"terrantula/state"
)

// mapOf returns the map behind an origin, or nil if the map no longer exists.
func (m *matcher) mapOf(origin *state.EntityOrigin, entityType string) *originMap {
	spec := m.declared[origin.Source]
	if from := m.scanned(origin.Source); spec == nil && from != nil {
		spec = from.spec
	}
	if spec == nil {
		return nil
	}
	if i := findMap(spec, origin.Map, entityType); i >= 0 {
		return &originMap{spec, i}
	}
	return nil
}

// originMap is one map of a source.
type originMap struct {
	source *mapping.Source
	index  int
}

// addNullMatches observes as null the fields that only the origins which are gone gave.
func (m *matcher) addNullMatches(entity *trackedEntity, gone []state.EntityOrigin) {
	if len(gone) == 0 {
		return
	}
	var stillGiven []string
	for i := range entity.observed {
		stillGiven = slices.Concat(stillGiven, entity.matches[i].fieldPaths(), entity.matches[i].Withheld)
	}
	for _, origin := range entity.unchecked {
		stillGiven = append(stillGiven, origin.Fields...)
	}
	for _, origin := range gone {
		if from := m.mapOf(&origin, entity.key.Type); from != nil {
			lost := lists.Filter(origin.Fields, func(path string) bool { return !slices.Contains(stillGiven, path) })
			entity.matches = append(entity.matches, nullMatch(origin, from, entity.key, lost))
		}
	}
}

// nullMatch returns a match in which the fields with these paths are null or have no targets.
// It leaves out those that the map no longer has.
func nullMatch(origin state.EntityOrigin, from *originMap, key state.EntityKey, paths []string) match {
	spec := from.source.MapsOrDefault()[from.index]
	var properties, targets []value.Member
	for _, relationship := range spec.Relationships {
		if slices.Contains(paths, mapping.RelationshipPath(relationship.RelationshipType)) {
			targets = append(targets, value.Member{Key: relationship.RelationshipType, Value: value.List()})
		}
	}
	for _, path := range paths {
		if _, isNamed := spec.Properties.Lookup(path); isNamed || spec.Properties.IsNull() {
			properties = append(properties, value.Member{Key: path})
		}
	}
	rule := mapping.Rule{EntityType: key.Type, Map: origin.Map, Ignore: slices.Concat(from.source.Ignore, spec.Ignore)}
	empty := mapping.MappedState{TerraformKey: origin.TerraformKey, Source: origin.Source, Rules: []mapping.Rule{rule}}
	return match{
		scannedState: newScannedState(empty, nil, 0),
		Observation:  &mapping.Observation{Name: key.Name, Address: origin.ResourceAddress},
		properties:   value.Object(properties...),
		targets:      value.Object(targets...),
	}
}
