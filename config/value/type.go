package value

import (
	"slices"
	"strconv"
	"strings"

	"terrantula/config/words"
)

// Base is the outermost part of a Type.
type Base uint8

// The base types. ListOf and those after it take an argument.
const (
	AnyType Base = iota
	StringType
	NumberType
	IntegerType
	BoolType
	JSONType
	ListOf
	SetOf
	MapOf
	ObjectOf
)

var baseNames = []string{"any", "string", "number", "integer", "boolean", "json", "list", "set", "map", "object"}

// Type is a property's declared type. The zero Type is any.
type Type struct {
	Base       Base
	element    *Type
	attributes []attribute // sorted by name
}

type attribute struct {
	name string
	Type
}

// CollectionType returns the type of a list, set or map whose elements have the given type.
func CollectionType(base Base, element Type) Type { return Type{Base: base, element: &element} }

// Child returns the type of an element, or of the member with this key.
func (t Type) Child(key string) Type {
	if t.element != nil {
		return *t.element
	}
	child, _ := t.attribute(key)
	return child
}

func (t Type) attribute(name string) (Type, bool) {
	i, found := slices.BinarySearchFunc(t.attributes, name, func(a attribute, name string) int {
		return strings.Compare(a.name, name)
	})
	if !found {
		return Type{}, false
	}
	return t.attributes[i].Type, true
}

// IsNumeric reports whether values of the type are numbers.
func (t Type) IsNumeric() bool { return t.Base == NumberType || t.Base == IntegerType }

// String returns the wire spelling: "list(boolean)".
func (t Type) String() string {
	switch {
	case t.element != nil:
		return baseNames[t.Base] + "(" + t.element.String() + ")"
	case t.Base == ObjectOf:
		parts := make([]string, len(t.attributes))
		for i, a := range t.attributes {
			name := a.name
			if !words.IsIdentifier(name) {
				name = strconv.Quote(name)
			}
			parts[i] = name + " = " + a.String()
		}
		return "object({" + strings.Join(parts, ", ") + "})"
	}
	return baseNames[t.Base]
}

// MarshalText writes the wire spelling.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads either spelling.
func (t *Type) UnmarshalText(text []byte) (err error) {
	*t, err = ParseType(string(text))
	return err
}
