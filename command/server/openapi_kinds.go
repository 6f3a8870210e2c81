package server

import (
	"terrantula/config/kinds"
	"terrantula/config/value"
)

// item describes an item of any kind.
func (s schemaSet) item() object {
	var choices []object
	byKind := object{}
	for _, name := range kinds.ItemKinds() {
		choice := s.itemOf(kinds.KindNamed(name))
		choices, byKind[name] = append(choices, choice), choice["$ref"]
	}
	return s.named("Item", object{"oneOf": choices, "discriminator": object{"propertyName": "kind", "mapping": byKind}})
}

// itemOf describes an item of one kind. Requests and replies share it: a reply only has more of the optional fields.
func (s schemaSet) itemOf(kind kinds.Kind) object {
	return s.named(kind.String()+"Item", fieldSchema(kinds.Describe(kind)))
}

func fieldSchema(field *kinds.Field) object {
	switch {
	case field.Choices != nil:
		return enumOf(field.Choices...)
	case field.OrList:
		return object{"oneOf": []object{typeSchema(field.Type), arrayOf(typeSchema(field.Type))}}
	case field.Fields == nil:
		return typeSchema(field.Type)
	}
	properties := object{}
	var required []string
	for _, member := range field.Fields {
		properties[member.Name] = fieldSchema(member)
		if member.Required {
			required = append(required, member.Name)
		}
	}
	schema := objectOf(properties, required...)
	if !field.IsClosed {
		schema["additionalProperties"] = true
	}
	if field.Type.Base == value.ListOf {
		return arrayOf(schema)
	}
	return schema
}

func typeSchema(t value.Type) object {
	switch t.Base {
	case value.StringType, value.NumberType, value.IntegerType, value.BoolType:
		return object{"type": t.String()} // JSON Schema has the same names
	case value.ListOf, value.SetOf:
		return arrayOf(typeSchema(t.Child("")))
	case value.MapOf:
		return object{"type": "object", "additionalProperties": typeSchema(t.Child(""))}
	default:
		return object{"nullable": true}
	}
}

func arrayOf(element object) object { return object{"type": "array", "items": element} }

func enumOf[Text ~string](choices ...Text) object { return object{"type": "string", "enum": choices} }

func objectOf(properties object, required ...string) object {
	schema := object{"type": "object", "properties": properties}
	if len(required) > 0 {
		schema["required"] = required
	}
	return schema
}
