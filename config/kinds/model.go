package kinds

import (
	"terrantula/config/value"
	"terrantula/config/words"
)

// The states that every entity type has, listed or not.
const (
	StateActive = "active"
	StateFailed = "failed"
)

// Model holds the states and properties that an entity type or a relationship type declares for its items.
type Model struct {
	States               []string   `json:"states"`
	Properties           Properties `json:"properties,omitempty"`
	AdditionalProperties bool       `json:"additionalProperties,omitzero"`
}

// Modeled is an EntityType or a RelationshipType.
type Modeled interface {
	Definition
	ItemModel() *Model
	// Initial returns the state of a new item that names none.
	Initial() string
	// ValidStates returns every state that an item may be in.
	ValidStates() []string
}

// ItemModel returns the model itself, for Modeled.
func (m *Model) ItemModel() *Model { return m }

// IsOpen reports whether items may have properties that are not declared.
func (m *Model) IsOpen() bool { return m.AdditionalProperties || len(m.Properties) == 0 }

// TypeOf returns the declared type of a property, or the type any if it is not declared.
func (m *Model) TypeOf(name string) value.Type {
	if property := m.Properties.Find(name); property != nil {
		return property.Type
	}
	return value.Type{}
}

// mayHoldNumber reports whether a property can be read as a number.
func (m *Model) mayHoldNumber(name string) bool {
	if property := m.Properties.Find(name); property != nil {
		return property.Type.IsNumeric() || property.Type.Base == value.AnyType
	}
	return m.IsOpen()
}

func (f *fields) model() Model {
	model := Model{
		States:               f.names("states"),
		Properties:           f.properties("properties", "property"),
		AdditionalProperties: f.flag("additionalProperties"),
	}
	if len(model.States) == 0 {
		model.States = []string{StateActive}
	}
	return model
}

// numericProperty reads the name of a property that is to be summed or compared.
func (f *fields) numericProperty(model *Model) string {
	name := f.name("property")
	if name != "" && !model.mayHoldNumber(name) {
		f.invalid("property", "The type has no numeric property %s.%s", words.Quote(name),
			words.DidYouMean(name, model.Properties.Names()))
	}
	return name
}
