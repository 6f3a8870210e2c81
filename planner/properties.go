package planner

import (
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/state"
)

// convert converts the given properties to their declared types, and returns the names of the invalid ones.
// Nulls are kept only in a patch, where they remove a property.
func (m *merger) convert(given value.Value) (converted value.Value, refused []string) {
	origin := value.Author(m.patch != nil)
	members := make([]value.Member, 0, given.Len())
	untouched := true
	for name, val := range given.Members() {
		accepted, problem := acceptProperty(m.model, name, val, origin)
		if problem != nil {
			m.it.report(*problem)
			refused = append(refused, name)
			untouched = false
			continue
		}
		// A json property keeps its stored text if the new text has the same meaning.
		stored := m.stored.Properties.Get(name)
		if !stored.Equal(accepted) && m.model.ItemModel().TypeOf(name).Same(stored, accepted) {
			accepted = stored
		}
		if accepted.IsNull() && m.patch == nil {
			untouched = false
			continue
		}
		untouched = untouched && accepted.Equal(val)
		members = append(members, value.Member{Key: name, Value: accepted})
	}
	if untouched {
		return given, nil
	}
	return value.Object(members...), refused
}

func acceptProperty(t kinds.Modeled, name string, val value.Value, origin value.Author) (value.Value, *kinds.Finding) {
	model := t.ItemModel()
	if property := model.Properties.Find(name); property != nil {
		accepted, failure := property.Convert(val, origin)
		if failure != nil {
			return val, new(property.InvalidValue(failure))
		}
		return accepted, nil
	}
	if !model.IsOpen() && !val.IsNull() {
		return val, new(unknownProperty(t, name).In("properties", name))
	}
	if err := kinds.CheckName(name); err != nil {
		return val, new(kinds.Errorf(kinds.CodeInvalidProperty, "Invalid property name",
			"%s is not a valid name: %s.", value.Brief(value.Text(name)), err).In("properties", name))
	}
	return val, nil
}

// fillAndValidate fills in defaults, and validates the properties that the item did not give. A patch to a
// stored record is checked only on the keys that it gives.
func (m *merger) fillAndValidate(merged, given value.Value, refused []string) value.Value {
	whole := m.patch == nil || m.isNew
	var amended []value.Member
	if m.patch == nil && merged.Len() > given.Len() {
		amended = m.recheckKept(merged, given)
	}
	properties := m.model.ItemModel().Properties
	for i := range properties {
		property := &properties[i]
		_, mentioned := given.Lookup(property.Name)
		if !merged.Get(property.Name).IsNull() || !whole && !mentioned || slices.Contains(refused, property.Name) {
			continue
		}
		if whole && m.takesDefault(property, mentioned) {
			m.mark(state.PropertyPrefix+property.Name, state.Mark{By: state.ByDefault})
			amended = append(amended, value.Member{Key: property.Name, Value: property.Default})
		} else if property.Required && (!m.isNew || !m.patch.hasUnknowns()) {
			m.it.report(missingProperty(m.model, property.Name))
		}
	}
	merged = overlay(merged, amended)
	if merged.Len() == 0 {
		return value.Value{}
	}
	return merged
}

// takesDefault reports whether an absent property gets its default. If an accept or an import found the
// property to be absent, it stays absent unless it is required.
func (m *merger) takesDefault(property *kinds.Property, mentioned bool) bool {
	if property.Default.IsNull() {
		return false
	}
	_, marked := m.marks[state.PropertyPrefix+property.Name]
	return property.Required || !marked && !mentioned
}

// recheckKept validates the values that an apply did not set against the type as it is now. It returns those
// that conversion has changed.
func (m *merger) recheckKept(merged, given value.Value) []value.Member {
	var amended []value.Member
	for name, val := range merged.Members() {
		if _, declared := given.Lookup(name); declared {
			continue
		}
		accepted, problem := acceptProperty(m.model, name, val, value.Observed)
		if problem != nil {
			setter := string(m.marks[state.PropertyPrefix+name].By)
			problem.Detail += " That value is in the catalog, set by " + setter + "; declare a valid one to replace it."
			m.it.report(*problem)
		} else if !accepted.Equal(val) {
			amended = append(amended, value.Member{Key: name, Value: accepted})
		}
	}
	return amended
}

func missingProperty(t kinds.Modeled, name string) kinds.Finding {
	return kinds.Errorf(kinds.CodeMissingProperty, "Missing required property",
		"%s requires property %s. Give it a value, or give the property a default.", describeDefinition(t),
		words.Quote(name)).In("properties", name)
}

// nonconformity returns the first way in which stored properties break their type, or "".
func nonconformity(t kinds.Modeled, properties value.Value) string {
	for name, val := range properties.Members() {
		if property := t.ItemModel().Properties.Find(name); property != nil {
			if _, failure := property.Convert(val, value.Declared); failure != nil {
				reason := strings.TrimSuffix(failure.Error(), ".")
				if !strings.Contains(reason, value.Brief(val)) {
					return "property " + words.Quote(name) + " is " + value.Brief(val) + ": " + reason
				}
				return "property " + words.Quote(name) + ": " + reason
			}
		} else if _, problem := acceptProperty(t, name, val, value.Declared); problem != nil {
			return "property " + words.Quote(name) + " is " + value.Brief(val) + ", but the type does not declare it"
		}
	}
	for _, property := range t.ItemModel().Properties {
		if property.Required && properties.Get(property.Name).IsNull() {
			return "required property " + words.Quote(property.Name) + " is missing"
		}
	}
	return ""
}
