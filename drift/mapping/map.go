package mapping

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
)

// compiledMap turns instances into observations of entities of one type.
type compiledMap struct {
	Rule
	index          int      // among the source's maps
	steps          []string // the path to it in the source's declaration
	namesByAddress bool     // the default name is the instance's address

	forEach, where, name *expression            // nil if omitted
	properties           map[string]*expression // nil: take the attributes of the same name
	propertyNames        []string               // sorted; unused if the rule is Open
	relationships        []compiledRelationship
	reads                [][]string // the paths below "self" that its expressions read
}

type compiledRelationship struct {
	relationshipType string
	to               *expression
}

// forEntityType returns a copy of the map with the defaults that depend on its entity type.
func (m compiledMap) forEntityType(entityType string, declared map[string][]string) *compiledMap {
	m.EntityType = entityType
	if m.properties == nil {
		m.propertyNames = declared[entityType]
		m.Open = len(m.propertyNames) == 0
	}
	if !m.Open {
		m.Fields = slices.Clone(m.propertyNames)
		for _, relationship := range m.relationships {
			m.Fields = append(m.Fields, RelationshipPath(relationship.relationshipType))
		}
	}
	return &m
}

// observe calls record for each entity that an instance gives. An observation has no name if
// that would be sensitive. It reports whether the map matched the instance, which it has also
// done if its for_each is empty.
func (m *compiledMap) observe(in *instance, record func(Observation) error) (matched bool, err error) {
	// A where that does not use "each" comes first, so that it can leave out instances on which for_each would fail.
	filtersElements := m.where != nil && m.where.roots["each"]
	if !filtersElements {
		if passes, err := m.passesWhere(in); !passes {
			return errors.Is(err, errUnknown), in.recordIfUnknown(err, "where", record)
		}
	}
	if m.forEach == nil {
		return true, m.observeOne(in, record)
	}
	elements, err := m.elementsOf(in)
	if err != nil {
		return true, in.recordIfUnknown(err, "for_each", record)
	}
	defer func() { in.each = nil }()
	matched = len(elements) == 0
	for i := range elements {
		in.each = &elements[i]
		passes := true
		if filtersElements && !in.each.isWithheld {
			passes, err = m.passesWhere(in)
			err = in.recordIfUnknown(err, "where", record)
		}
		if passes {
			matched, err = true, m.observeOne(in, record)
		}
		if err != nil {
			return false, err
		}
	}
	return matched, nil
}

func (m *compiledMap) observeOne(in *instance, record func(Observation) error) error {
	name, err := m.nameOf(in)
	if err != nil {
		return in.recordIfUnknown(err, "name", record)
	}
	observation := Observation{Name: name, Address: in.Address}
	if name == "" {
		return record(observation)
	}
	if err := m.observeProperties(in, &observation); err != nil {
		return err
	}
	if err := m.observeRelationships(in, &observation); err != nil {
		return err
	}
	return record(observation)
}

func (m *compiledMap) passesWhere(in *instance) (bool, error) {
	if m.where == nil {
		return true, nil
	}
	result, err := m.where.evaluate(in)
	if err != nil {
		return false, err
	}
	passes, failure := value.Type{Base: value.BoolType}.Convert(result.value, value.Observed)
	if failure != nil || passes.IsNull() {
		return false, m.where.fail(in, "true or false is required, not "+result.value.Shape().String())
	}
	return passes.IsTrue(), nil
}

// nameOf returns "" for a name that would be sensitive.
func (m *compiledMap) nameOf(in *instance) (string, error) {
	if in.each != nil && in.each.isWithheld {
		return "", nil
	}
	if m.name == nil {
		name := m.defaultName(in)
		if err := kinds.CheckName(name); err != nil {
			return "", &mappingError{m.steps, fmt.Sprintf(`%s cannot name an entity: %s; give the map a "name"`,
				words.Clip(in.describe(), 200), err)}
		}
		return name, nil
	}
	result, err := m.name.evaluate(in)
	if err != nil || result.isSensitive() {
		return "", err
	}
	if err := checkName(result.value); err != nil {
		return "", m.name.fail(in, err.Error())
	}
	return result.value.Scalar(), nil
}

// checkName returns why a value cannot name an entity, or nil.
func checkName(name value.Value) error {
	if shape := name.Shape(); shape != value.TextShape && shape != value.NumberShape {
		return errors.New("text is required, not " + shape.String())
	}
	return kinds.CheckName(name.Scalar())
}

func (m *compiledMap) defaultName(in *instance) string {
	if in.each != nil {
		return in.each.key
	}
	name, hasKey := in.ForEachKey()
	if !hasKey && in.Module == "" {
		name = in.Name
		if !in.Key.IsNull() {
			name += "-" + in.Key.Scalar()
		}
	}
	if m.namesByAddress || kinds.CheckName(name) != nil {
		name = in.Address
	}
	return value.Normalize(name)
}

func (m *compiledMap) observeProperties(in *instance, observation *Observation) error {
	names := m.propertyNames
	if m.Open {
		names = in.names()
	}
	members := make([]value.Member, 0, len(names))
	for _, name := range names {
		result, found, err := m.property(in, name)
		switch {
		case errors.Is(err, errUnknown):
			observation.noteUnknown(name, result)
		case err != nil:
			return err
		case isWithheldWhole(result.value, result.marks):
			observation.Withheld = append(observation.Withheld, name)
		case found:
			members = append(members, value.Member{Key: name, Value: observation.withhold(result.value, result.marks, name)})
		}
	}
	text, err := value.Object(members...).MarshalJSON()
	observation.Properties = bytes.Clone(text) // without spare capacity, because a scan holds all of these at once
	return err
}

func (m *compiledMap) property(in *instance, name string) (_ result, found bool, _ error) {
	if e := m.properties[name]; e != nil {
		r, err := e.evaluate(in)
		return r, true, err
	}
	attribute, found, err := in.attribute(name)
	if err == nil && in.Planned().Unknown.Child(name) != nil {
		err = errUnknown
	}
	return result{attribute.Value, attribute.Marks}, found, err
}

func (m *compiledMap) observeRelationships(in *instance, observation *Observation) (err error) {
	var members []value.Member
	for _, relationship := range m.relationships {
		result, err := relationship.to.evaluate(in)
		switch {
		case errors.Is(err, errUnknown):
			observation.noteUnknown(RelationshipPath(relationship.relationshipType), result)
		case err != nil:
			return err
		case result.isSensitive():
			observation.Withheld = append(observation.Withheld, RelationshipPath(relationship.relationshipType))
		case !result.value.IsNull(): // null means "not observed"
			names, err := targetNames(result.value)
			if err != nil {
				return relationship.to.fail(in, err.Error())
			}
			members = append(members, value.Member{Key: relationship.relationshipType, Value: names})
		}
	}
	if len(members) > 0 {
		observation.Relationships, err = value.Object(members...).MarshalJSON()
	}
	return err
}

// targetNames turns a name or a list of names into a sorted list. Providers write
// "" for an attribute that is not set, so empty names are left out.
func targetNames(to value.Value) (value.Value, error) {
	if to.Shape() != value.ListShape {
		to = value.List(to)
	}
	var names []string
	for _, name := range to.Elements() {
		if name.IsNull() || name.Equal(value.Text("")) {
			continue
		}
		if err := checkName(name); err != nil {
			return value.Value{}, fmt.Errorf(`"to" takes a name or a list of names: %w`, err)
		}
		names = append(names, name.Scalar())
	}
	slices.Sort(names)
	return value.TextList(slices.Compact(names)), nil
}
