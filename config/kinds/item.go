// Package kinds defines the kinds of item, their addresses, the Request that
// carries them and the Findings about them.
package kinds

import (
	"fmt"

	"github.com/go-json-experiment/json"

	"terrantula/config/value"
)

// Item is anything that a blueprint declares.
type Item interface {
	Address() Address
	// Wire returns the item in the form that YAML, JSON and the API use, with defaults filled in.
	Wire() value.Value
}

// Definition is an item that is stored and replaced whole: schema or a setting.
type Definition interface {
	Item
	Common() *Meta
	// References returns the items that must exist for this one to be valid.
	References() []Reference
}

// Reference is one item's use of another.
type Reference struct {
	Target Address
	Path   string // a JSON pointer into the referring item
}

func referenceTo(kind Kind, name string, steps ...string) Reference {
	return Reference{Named(kind, name), value.Pointer(steps...)}
}

// Meta holds the fields that every Definition has.
type Meta struct {
	Name           string      `json:"name"`
	DisplayName    string      `json:"displayName,omitzero"`
	Description    string      `json:"description,omitzero"`
	Labels         value.Value `json:"labels,omitzero"`
	PreventDestroy bool        `json:"preventDestroy,omitzero"`
}

// Common returns the shared fields.
func (m *Meta) Common() *Meta { return m }

func (f *fields) meta() Meta {
	meta := Meta{
		Name:           f.name("name"),
		DisplayName:    f.text("displayName"),
		Description:    f.text("description"),
		PreventDestroy: f.flag("preventDestroy"),
	}
	if labels := f.labels(); labels.Len() > 0 {
		meta.Labels = labels
	}
	return meta
}

// wireOf builds a definition's wire form from its struct tags, by way of JSON text. There are few definitions, so
// the cost is negligible, and the tags remain the only description of the format.
func wireOf(definition Definition) value.Value {
	var wire value.Value
	text, err := json.Marshal(definition)
	if err == nil {
		err = json.Unmarshal(text, &wire)
	}
	if err != nil {
		panic(fmt.Sprintf("%s does not round-trip through JSON: %v", definition.Address(), err))
	}
	return wire.With("kind", value.Text(definition.Address().Kind.String()))
}

// LoadDefinition reads back what Wire wrote. It does not validate, so that a stored catalog still opens after
// stricter rules are added.
func LoadDefinition(wire value.Value) (Definition, error) {
	var definition Definition
	switch KindNamed(wire.Get("kind").Scalar()) {
	case KindEntityType:
		definition = &EntityType{}
	case KindSecret:
		definition = &Secret{}
	case KindCell:
		definition = &Cell{}
	case KindRelationshipType:
		definition = &RelationshipType{}
	case KindAction:
		definition = &Action{}
	case KindDriftSource:
		definition = &DriftSource{}
	case KindBlueprint:
		definition = &Blueprint{}
	default:
		return nil, fmt.Errorf("%s is not a kind of definition", value.Brief(wire.Get("kind")))
	}
	return definition, json.Unmarshal(wire.AppendJSON(nil), definition)
}
