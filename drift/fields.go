package drift

import (
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/drift/mapping"
	"terrantula/state"
)

// field is a property of an entity, or its edges of one relationship type.
// The value of the latter is the sorted list of the targets' names.
type field struct {
	name           string
	isRelationship bool
}

func fieldOf(event *state.Event) field {
	return field{event.Field, event.Subject == state.RelationshipSubject}
}

// path returns the field as events and messages name it.
func (f field) path() string {
	if f.isRelationship {
		return mapping.RelationshipPath(f.name)
	}
	return f.name
}

// differences returns the leaves at which two values of the field differ.
func (f field) differences(t value.Type, catalog, actual value.Value, ig ignoreRules) []state.Difference {
	if !f.isRelationship {
		return differences(f.name, t, catalog, actual, ig)
	}
	if catalog.Equal(actual) {
		return nil
	}
	return []state.Difference{{Pointer: value.Pointer(f.path()), CatalogValue: catalog, ActualValue: actual}}
}

// fieldsOf returns the fields that any of the matches gives, each once: properties first, then relationships.
func fieldsOf(matches []match) []field {
	var properties, relationships []string
	for i := range matches {
		properties = append(properties, matches[i].properties.Keys()...)
		relationships = append(relationships, matches[i].targets.Keys()...)
	}
	slices.Sort(properties)
	slices.Sort(relationships)
	fields := make([]field, 0, len(properties)+len(relationships))
	for _, name := range properties {
		fields = append(fields, field{name, false})
	}
	for _, name := range relationships {
		fields = append(fields, field{name, true})
	}
	return slices.Compact(fields)
}

func (m *match) fieldPaths() []string {
	paths := m.properties.Keys()
	for relationshipType := range m.targets.Members() {
		paths = append(paths, mapping.RelationshipPath(relationshipType))
	}
	return paths
}

func (m *match) lookUp(f field) (_ value.Value, isGiven bool) {
	if f.isRelationship {
		return m.targets.Lookup(f.name)
	}
	return m.properties.Lookup(f.name)
}

// catalogValue returns what the catalog has for a field of the entity.
func (e *trackedEntity) catalogValue(f field) value.Value {
	switch {
	case f.isRelationship:
		return targetsOf(e.edges[f.name])
	case e.stored == nil:
		return value.Value{}
	}
	return e.stored.Properties.Get(f.name)
}

func (m *matcher) typeOf(entityType string, f field) value.Type {
	if t := m.view.EntityType(entityType); t != nil && !f.isRelationship {
		return t.TypeOf(f.name)
	}
	return value.Type{}
}

// disagree reports whether two matches that both give a field give different values for it.
func disagree(f field, t value.Type, a, b *match) bool {
	first, _ := a.lookUp(f)
	second, _ := b.lookUp(f)
	return len(f.differences(t, first, second, slices.Concat(a.ignoreRules(), b.ignoreRules()))) > 0
}

// comparison is the result of comparing one field of an entity with its matches.
type comparison struct {
	valueType value.Type
	catalog   value.Value
	// from is the match that counts: the first that differs from the catalog, or else the
	// first that gives the field. It is nil if none does.
	from        *match
	actual      value.Value
	differences []state.Difference
	warnings    kinds.Findings
}

// compareField compares a field with the matches that give it and for which applies is true.
func (m *matcher) compareField(entity *trackedEntity, f field, applies func(*match) bool) comparison {
	c := comparison{valueType: m.typeOf(entity.key.Type, f), catalog: entity.catalogValue(f)}
	var first *match
	for i := range entity.matches {
		one := &entity.matches[i]
		actual, isGiven := one.lookUp(f)
		if !isGiven || !applies(one) {
			continue
		}
		if first == nil {
			first = one
			c.from, c.actual = one, actual
		} else if disagree(f, c.valueType, first, one) {
			c.warnings = append(c.warnings, disagreement(entity.key, f, first, one))
		}
		if c.differences == nil {
			c.differences = f.differences(c.valueType, c.catalog, actual, one.ignoreRules())
			if c.differences != nil {
				c.from, c.actual = one, actual
			}
		}
	}
	return c
}

func disagreement(key state.EntityKey, f field, a, b *match) kinds.Finding {
	return kinds.Warningf(kinds.CodeSourcesDisagree, "States disagree",
		"%s in %s and %s in %s give different values for %s of %s. The first that differs from the catalog counts. "+
			"Map each field from one resource only.",
		a.Address, a.Tag, b.Address, b.Tag, words.Quote(f.path()), key.Address()).About(key.Address())
}
