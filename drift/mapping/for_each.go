package mapping

import (
	"github.com/zclconf/go-cty/cty"

	"terrantula/config/value"
)

// element is one element of a map's for_each.
type element struct {
	key   string
	value cty.Value
	// isWithheld says that the key is sensitive, so that the element cannot name an entity.
	isWithheld bool
}

// elementsOf evaluates the map's for_each. It takes a map, or a set or list of
// names. Null has no elements, because a provider writes null for an empty collection.
func (m *compiledMap) elementsOf(in *instance) ([]element, error) {
	collection, err := m.forEach.evaluateMarked(in)
	switch {
	case err != nil:
		return nil, err
	case collection.IsMarked():
		return []element{{isWithheld: true}}, nil
	case !collection.IsKnown(), collection.Type().IsSetType() && !collection.IsWhollyKnown():
		return nil, errUnknown
	case collection.IsNull():
		return nil, nil
	case !collection.CanIterateElements():
		return nil, m.forEach.fail(in, "a map or a list of names is required, not "+collection.Type().FriendlyName())
	}
	hasKeys := collection.Type().IsMapType() || collection.Type().IsObjectType()
	elements := make([]element, 0, collection.LengthInt())
	listed := map[string]bool{}
	for key, member := range collection.Elements() {
		if !hasKeys {
			key = member
		}
		if key.IsMarked() {
			elements = append(elements, element{isWithheld: true})
			continue
		}
		if !key.IsKnown() {
			return nil, errUnknown
		}
		if key.IsNull() || key.Type() != cty.String {
			return nil, m.forEach.fail(in,
				"a list must hold names; to turn a list of objects into a map, write { for x in LIST : x.name => x }")
		}
		if name := value.Normalize(key.AsString()); !listed[name] {
			listed[name] = true
			elements = append(elements, element{key: name, value: member})
		}
	}
	return elements, nil
}
