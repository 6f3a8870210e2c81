package drift

import (
	"slices"
	"strconv"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/drift/mapping"
	"terrantula/drift/tfstate"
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

// comparer returns the rules of the match's map for a field.
func (m *match) comparer(f field, t value.Type) comparer {
	c := comparer{field: f, valueType: t}
	if f.isRelationship {
		return c
	}
	c.ignore = append(m.ignores[m.Rule].under(f.name), parseExcluded(f.name, t, m.WithheldParts)...)
	if m.rule().Open {
		c.resourceType, c.isUsersOwn = tfstate.LabelOf(m.Address), mapping.IsAtmos(m.Tag)
	}
	if normalizer := m.normalizers[m.Rule][f.name]; normalizer != nil {
		c.normalizers = append(c.normalizers, normalizer)
	}
	return c
}

// disagree reports whether two matches that both give a field give different values for it.
func disagree(f field, t value.Type, a, b *match) bool {
	first, _ := a.lookUp(f)
	second, _ := b.lookUp(f)
	if first.Equal(second) {
		return false
	}
	c, other := a.comparer(f, t), b.comparer(f, t)
	c.ignore, c.normalizers = append(c.ignore, other.ignore...), append(c.normalizers, other.normalizers...)
	return c.differs(first, second)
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

// purpose says what a comparison is for.
type purpose uint8

const (
	// toFindDrift leaves out noise, and the attributes that the entity has never held.
	toFindDrift purpose = iota
	// toImport takes everything, so that the catalog has what the state has.
	toImport
)

// isCompared reports whether a scan compares a field that a match gives. A map that
// takes every attribute is compared only on those that the entity holds or held.
func (e *trackedEntity) isCompared(one *match, f field) bool {
	if f.isRelationship || !one.rule().Open {
		return true
	}
	_, holdsOrHeld := e.stored.PropertyMark(f.name)
	return holdsOrHeld
}

// compareField compares a field with the matches that give it.
func (m *matcher) compareField(entity *trackedEntity, f field, why purpose) comparison {
	c := comparison{valueType: m.typeOf(entity.key.Type, f), catalog: entity.catalogValue(f)}
	var first *match
	for i := range entity.matches {
		one := &entity.matches[i]
		actual, isGiven := one.lookUp(f)
		if !isGiven || why == toFindDrift && !entity.isCompared(one, f) {
			continue
		}
		if first == nil {
			first = one
			c.from, c.actual = one, actual
		} else if disagree(f, c.valueType, first, one) {
			c.warnings = append(c.warnings, disagreement(entity.key, f, first, one))
		}
		if c.differences != nil || c.catalog.Equal(actual) {
			continue
		}
		rules := one.comparer(f, c.valueType)
		if why == toImport {
			rules.resourceType = ""
		} else {
			rules.ignore = append(rules.ignore, parseExcluded(f.name, c.valueType, entity.repeatedTags(one, f))...)
		}
		var err error
		if c.differences, err = rules.differences(c.catalog, actual); err != nil {
			c.warnings = append(c.warnings, one.normalizeWarning(f, err)...)
		}
		if c.differences != nil {
			c.from, c.actual = one, actual
		}
	}
	return c
}

// normalizeWarning reports the first failure of each expression in a map's "normalize".
func (m *match) normalizeWarning(f field, err error) kinds.Findings {
	spec := m.source.spec
	steps := []string{"maps", strconv.Itoa(findMap(spec, m.rule().Map, m.key().Type)), "normalize", f.name}
	pointer := value.Pointer(steps...)
	if m.source.failedNormalizers[pointer] {
		return nil
	}
	m.source.failedNormalizers[pointer] = true
	return kinds.Findings{kinds.Warningf(kinds.CodeNormalizeFailed, "Cannot normalize a value",
		"The expression for %s fails on a value of %s: %s. Wherever it fails, the values are compared as they are. "+
			"Correct it, or write try(..., value).", words.Quote(f.name), m.key().Address(), err).
		In(steps...).At(spec.Range).About(spec.Address())}
}

func disagreement(key state.EntityKey, f field, a, b *match) kinds.Finding {
	return kinds.Warningf(kinds.CodeSourcesDisagree, "States disagree",
		"%s in %s and %s in %s give different values for %s of %s. The first that differs from the catalog counts. "+
			"Map each field from one resource only.",
		a.Address, a.Tag, b.Address, b.Tag, words.Quote(f.path()), key.Address()).About(key.Address())
}
