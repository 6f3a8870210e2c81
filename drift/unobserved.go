package drift

import (
	"slices"
	"strings"

	"terrantula/config/kinds"
)

// Unobserved is a field that a map names and that has a value in the catalog, but that no resource has been seen
// to give for this entity. It is not drift, since the map may be meant for other entities, but it is not confirmed.
type Unobserved struct {
	Address   kinds.Address `json:"address"`
	FieldPath string        `json:"fieldPath"`
}

// namedFields returns the properties and relationships that the declared maps name, by entity type.
func (m *matcher) namedFields() map[string][]field {
	named := map[string][]field{}
	for _, declared := range m.declared {
		for _, spec := range declared.Maps {
			for _, name := range spec.Properties.Keys() {
				named[spec.EntityType] = append(named[spec.EntityType], field{name, false})
			}
			for _, relationship := range spec.Relationships {
				named[spec.EntityType] = append(named[spec.EntityType], field{relationship.RelationshipType, true})
			}
		}
	}
	for entityType, fields := range named {
		slices.SortFunc(fields, func(a, b field) int { return strings.Compare(a.path(), b.path()) })
		named[entityType] = slices.Compact(fields)
	}
	return named
}

// reportUnobserved lists the unobserved fields of an entity that a state holds.
func (s *scanner) reportUnobserved(entity *trackedEntity) {
	if entity.observed == 0 || !s.isComplete || s.anyFailed {
		return
	}
	for _, f := range s.named[entity.key.Type] {
		if entity.isGiven(f) {
			continue
		}
		if held := entity.catalogValue(f); held.Len() > 0 || !f.isRelationship && !held.IsNull() {
			s.report.Unobserved = append(s.report.Unobserved, Unobserved{entity.key.Address(), f.path()})
		}
	}
}

// isGiven reports whether any resource gives a field, be it in a state that this scan did not read, or withheld.
func (e *trackedEntity) isGiven(f field) bool {
	for i := range e.matches {
		if _, gives := e.matches[i].lookUp(f); gives || slices.Contains(e.matches[i].Withheld, f.path()) {
			return true
		}
	}
	for _, origin := range e.unchecked {
		if slices.Contains(origin.Fields, f.path()) {
			return true
		}
	}
	return false
}
