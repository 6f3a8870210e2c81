package drift

import (
	"strconv"

	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/drift/mapping"
)

// sourceMap identifies one map to one entity type.
type sourceMap struct {
	source         *scannedSource
	id, entityType string
}

// noteUseOfMap records whether a map that has fields has given any. Without "properties" it looks for attributes
// with the names of the declared properties, and there may be none.
func (s *scanner) noteUseOfMap(one *match) {
	if rule := one.rule(); len(rule.Fields) > 0 {
		key := sourceMap{one.source, rule.Map, rule.EntityType}
		s.givesFields[key] = s.givesFields[key] || one.properties.Len()+one.targets.Len()+len(one.Withheld) > 0
	}
}

// idleMapWarnings names the maps of a source that found entities, but nothing to compare in any of them.
func (s *scanner) idleMapWarnings(from *scannedSource) (warnings kinds.Findings) {
	for i, spec := range from.spec.Maps {
		gives, found := s.givesFields[sourceMap{from, mapping.MapID(from.spec.Maps, i), spec.EntityType}]
		if !found || gives || !spec.Properties.IsNull() {
			continue
		}
		warning := kinds.Warningf(kinds.CodeUnusedMap, "Map compares nothing",
			`The map for %s has no "properties", and no instance has an attribute with the name of a property of %s. `+
				`Say in the map's "properties" where each value is or, to check only that the entities exist, `+
				`write properties = {}.`, words.Quote(spec.ResourceType), words.Quote(spec.EntityType))
		if from.isDeclared {
			warning = warning.In("maps", strconv.Itoa(i)).At(from.spec.Range).About(from.spec.Address())
		}
		warnings = append(warnings, warning)
	}
	return warnings
}
