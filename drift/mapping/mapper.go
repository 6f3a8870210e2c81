package mapping

import (
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"terrantula/config/kinds"
)

// mapper is a source's maps, compiled. It is read-only, so the states of the source share it.
type mapper struct {
	source       string
	bindings     map[string]cty.Value
	declared     map[string][]string       // the properties of each entity type
	byLabel      map[string][]*compiledMap // "*" included
	usesState    bool                      // an expression reads "state"
	usesOutputs  bool                      // and state.outputs in particular
	usesLocation bool                      // or state.location or state.matches
}

// mappingError is an error in one part of a source's declaration.
type mappingError struct {
	steps   []string // the path to that part
	message string
}

func (e *mappingError) Error() string { return e.message }

func newMapper(from Source, declared map[string][]string) (*mapper, error) {
	m := &mapper{
		source: from.Name, declared: declared,
		bindings: from.boundValues(), byLabel: map[string][]*compiledMap{},
	}
	specs := from.MapsOrDefault()
	for i, spec := range specs {
		compiled, err := m.compile(spec, i)
		if err != nil {
			return nil, err
		}
		compiled.Map = MapID(specs, i)
		compiled.Ignore = slices.Concat(from.Ignore, spec.Ignore)
		compiled.Implied = len(from.Maps) == 0
		if spec.EntityType != "" {
			compiled = compiled.forEntityType(spec.EntityType, declared)
		}
		m.byLabel[spec.ResourceType] = append(m.byLabel[spec.ResourceType], compiled)
	}
	return m, nil
}

func (m *mapper) compile(spec kinds.Mapping, index int) (*compiledMap, error) {
	compiled := &compiledMap{index: index, steps: []string{"maps", strconv.Itoa(index)}}
	compiled.namesByAddress = spec.ResourceType == kinds.AnyMap
	var firstErr error
	parse := func(text string, steps ...string) *expression {
		if text == "" || firstErr != nil {
			return nil
		}
		e, err := compileExpression(text, slices.Concat(compiled.steps, steps))
		if err != nil {
			firstErr = err
			return nil
		}
		m.usesState = m.usesState || e.roots["state"]
		m.usesOutputs = m.usesOutputs || e.outputs.isUsed()
		m.usesLocation = m.usesLocation || e.usesLocation
		compiled.reads = append(compiled.reads, e.self.paths...)
		return e
	}
	compiled.forEach = parse(spec.ForEach, "forEach")
	compiled.where = parse(spec.Where, "where")
	compiled.name = parse(spec.Name, "name")
	if !spec.Properties.IsNull() {
		compiled.propertyNames = spec.Properties.Keys()
		compiled.properties = map[string]*expression{}
		for name, text := range spec.Properties.Members() {
			compiled.properties[name] = parse(text.Scalar(), "properties", name)
		}
	}
	for i, relationship := range spec.Relationships {
		to := parse(relationship.To, "relationships", strconv.Itoa(i), "to")
		compiled.relationships = append(compiled.relationships, compiledRelationship{relationship.RelationshipType, to})
	}
	return compiled, firstErr
}

// mapsFor returns the maps that take instances with this label.
func (m *mapper) mapsFor(label string) []*compiledMap {
	if maps := m.byLabel[label]; len(maps) > 0 || !(kinds.Mapping{ResourceType: label}).NamesManagedType() {
		return maps
	}
	maps := slices.Clone(m.byLabel[kinds.AnyMap])
	for i, wildcard := range maps {
		if wildcard.EntityType == "" {
			maps[i] = wildcard.forEntityType(label, m.declared)
		}
	}
	return maps
}
