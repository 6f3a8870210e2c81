package drift

import (
	"slices"

	"terrantula/config/kinds"
)

// Unobserved is a property that a map names and that has a value in the catalog, but that no resource has been seen
// to give for this entity. It is not drift, since the map may be meant for other entities, but it is not confirmed.
type Unobserved struct {
	Address   kinds.Address `json:"address"`
	FieldPath string        `json:"fieldPath"`
}

// namedProperties returns the properties that the declared maps name, by entity type.
func (m *matcher) namedProperties() map[string][]string {
	named := map[string][]string{}
	for _, declared := range m.declared {
		for _, spec := range declared.Maps {
			named[spec.EntityType] = append(named[spec.EntityType], spec.Properties.Keys()...)
		}
	}
	for entityType, names := range named {
		named[entityType] = slices.Compact(slices.Sorted(slices.Values(names)))
	}
	return named
}

// reportUnobserved lists the unobserved properties of an entity that a state holds.
func (s *scanner) reportUnobserved(entity *trackedEntity) {
	if entity.observed == 0 || !s.isComplete || s.anyFailed {
		return
	}
	for _, name := range s.named[entity.key.Type] {
		if !entity.stored.Properties.Get(name).IsNull() && !entity.isGiven(name) {
			s.report.Unobserved = append(s.report.Unobserved, Unobserved{entity.key.Address(), name})
		}
	}
}

// isGiven reports whether any resource gives a property, be it in a state that this scan did not read, or withheld.
func (e *trackedEntity) isGiven(property string) bool {
	for i := range e.matches {
		if _, gives := e.matches[i].properties.Lookup(property); gives || slices.Contains(e.matches[i].Withheld, property) {
			return true
		}
	}
	for _, origin := range e.unchecked {
		if slices.Contains(origin.Fields, property) {
			return true
		}
	}
	return false
}
