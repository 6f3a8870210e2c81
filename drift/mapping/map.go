package mapping

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
)

// mapper is a source's mappings, compiled. It is read-only, so states can share it.
type mapper struct {
	source         string
	bindings       map[string]cty.Value
	declared       map[string][]string
	mappings       []*compiledMap
	byResourceType map[string][]*compiledMap
}

// compiledMap turns instances of one resource type into observations.
type compiledMap struct {
	Rule
	steps       []string // where in the source it is declared
	where, name *expression
	properties  map[string]*expression // nil: attributes of the same name
	names       []string               // the properties to observe, in order, unless Open
}

// mappingError is trouble with one part of a source's declaration.
type mappingError struct {
	steps   []string
	message string
}

func (e *mappingError) Error() string { return e.message }

func newMapper(from Source, declared map[string][]string) (*mapper, error) {
	compiled := &mapper{source: from.Name, bindings: bindingsOf(from.Bindings), declared: declared, byResourceType: map[string][]*compiledMap{}}
	for i, spec := range from.Maps {
		m := compiled.defaultMap(spec.EntityType)
		m.Implied, m.Ignore, m.steps = false, spec.Ignore, []string{"maps", strconv.Itoa(i)}
		if err := m.compile(spec); err != nil {
			return nil, err
		}
		compiled.mappings = append(compiled.mappings, m)
		compiled.byResourceType[spec.ResourceType] = append(compiled.byResourceType[spec.ResourceType], m)
	}
	return compiled, nil
}

// defaultMap returns the mapping with every default.
func (m *mapper) defaultMap(entityType string) *compiledMap {
	names := m.declared[entityType]
	return &compiledMap{Rule: Rule{EntityType: entityType, Open: len(names) == 0, Implied: true}, names: names}
}

func (m *compiledMap) compile(spec kinds.Mapping) (err error) {
	part := func(text string, steps ...string) *expression {
		if text == "" || err != nil {
			return nil
		}
		var compiled *expression
		compiled, err = compile(text, slices.Concat(m.steps, steps))
		return compiled
	}
	m.where, m.name = part(spec.Where, "where"), part(spec.Name, "name")
	if !spec.Properties.IsNull() {
		m.Open, m.names, m.properties = false, spec.Properties.Keys(), map[string]*expression{}
		for name, text := range spec.Properties.Members() {
			m.properties[name] = part(text.Scalar(), "properties", name)
		}
	}
	return err
}

// observe returns nil for an instance that `where` leaves out, and an
// observation without a name if that would be sensitive.
func (m *compiledMap) observe(s *instance) (*Observation, error) {
	if wanted, err := m.passesWhere(s); !wanted {
		return nil, err
	}
	name, err := m.nameOf(s)
	observation := &Observation{Name: name, Address: s.Address}
	if err != nil || name == "" {
		return observation, err
	}
	names := m.names
	if m.Open {
		names = s.Names()
	}
	members := make([]value.Member, 0, len(names))
	for _, name := range names {
		result, found, err := m.property(s, name)
		switch {
		case err != nil:
			return nil, err
		case result.sensitive:
			observation.Withheld = append(observation.Withheld, name)
		case found:
			members = append(members, value.Member{Key: name, Value: result.value})
		}
	}
	observation.Properties, err = value.Object(members...).MarshalJSON()
	return observation, err
}

func (m *compiledMap) passesWhere(s *instance) (bool, error) {
	if m.where == nil {
		return true, nil
	}
	result, err := m.where.evaluate(s)
	if err != nil {
		return false, err
	}
	wanted, failure := value.Type{Base: value.BoolType}.Convert(result.value, value.Observed)
	if failure != nil || wanted.IsNull() {
		return false, m.where.fail(s, "true or false is required, not "+result.value.Shape().String())
	}
	return wanted.IsTrue(), nil
}

func (m *compiledMap) nameOf(s *instance) (string, error) {
	if m.name == nil {
		name := m.defaultName(s)
		if err := kinds.CheckName(name); err != nil {
			return "", &mappingError{m.steps, fmt.Sprintf("the address %s cannot name an entity: %s; give the map a name", words.Clip(s.Address, 200), err)}
		}
		return name, nil
	}
	result, err := m.name.evaluate(s)
	if err != nil || result.sensitive {
		return "", err
	}
	if shape := result.value.Shape(); shape != value.TextShape && shape != value.NumberShape {
		return "", m.name.fail(s, "text is required, not "+shape.String())
	}
	if err := kinds.CheckName(result.value.Scalar()); err != nil {
		return "", m.name.fail(s, err.Error())
	}
	return result.value.Scalar(), nil
}

func (m *compiledMap) defaultName(s *instance) string {
	name, keyed := s.ForEachKey()
	if !keyed && s.Module == "" {
		if name = s.Name; !s.Key.IsNull() {
			name += "-" + s.Key.Scalar()
		}
	}
	if m.Implied || kinds.CheckName(name) != nil {
		name = s.Address
	}
	return value.Normalize(name)
}

func (m *compiledMap) property(s *instance, name string) (_ result, found bool, _ error) {
	if e := m.properties[name]; e != nil {
		r, err := e.evaluate(s)
		return r, true, err
	}
	attribute, found, err := s.attribute(name)
	return result{attribute.Value, attribute.Marks != nil}, found, err
}
