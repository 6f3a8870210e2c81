package kinds

import (
	"slices"

	"terrantula/config/value"
)

// Field describes an item's wire form, or one field of it.
type Field struct {
	Name     string
	Type     value.Type
	OrList   bool // a list of Type is allowed too
	Required bool
	Choices  []string // if set, the only values allowed
	// Fields are those of an object, or of each object of a list. Other keys are allowed unless IsClosed.
	Fields   []*Field
	IsClosed bool
}

// Describe returns the fields of a kind of item. It runs the kind's decoder on an empty object and notes what that
// asks for, so a new field is described with no more work. Only what depends on another field's value is added here.
func Describe(kind Kind) *Field {
	item := &Field{Type: objectType}
	f := &fields{object: value.Object(), problems: new(Findings), described: item}
	f.required().oneOf("kind", kind.String())
	itemDecoders[kind](f)
	f.rejectRest()
	switch kind {
	case KindSecret: // its value is read only in order to refuse it
		item.Fields = slices.DeleteFunc(item.Fields, func(field *Field) bool { return field.Name == "value" })
	case KindEntityType:
		source := item.field("metrics").field("source")
		source.addTexts("type", "derivedFrom", "property")
		source.field("filter").Type = objectType
		source.field("filter").addTexts("relationshipType")
		source.field("filter").field("states").Type = textListType
	case KindAction:
		item.field("operation").addTexts("name")
		for _, t := range TriggerTypes {
			item.field("trigger").addTriggerFields(t.Fields)
		}
	case KindDriftSource:
		item.field("state").OrList = true
		item.field("maps").field("entityType").Required = false // in an AnyMap
	}
	return item
}

var objectType = value.Type{Base: value.MapOf}

// field returns the field with this name, which it adds if need be.
func (d *Field) field(name string) *Field {
	if i := slices.IndexFunc(d.Fields, func(field *Field) bool { return field.Name == name }); i >= 0 {
		return d.Fields[i]
	}
	d.Fields = append(d.Fields, &Field{Name: name})
	return d.Fields[len(d.Fields)-1]
}

func (d *Field) addTexts(names ...string) {
	for _, name := range names {
		d.field(name).Type = textType
	}
}

var triggerFieldTypes = map[FieldShape]value.Type{
	TextField: textType, ObjectField: objectType, ObjectListField: {Base: value.ListOf},
}

// addTriggerFields makes none of them required, since that depends on the trigger's type and on its overrides.
func (d *Field) addTriggerFields(list []TriggerField) {
	for _, given := range list {
		field := d.field(given.Name)
		field.Type, field.Choices = triggerFieldTypes[given.Shape], given.Choices
		field.addTriggerFields(given.Fields)
		for _, variant := range given.Variants {
			field.addTriggerFields(variant.Fields)
		}
	}
}

// describeChild lets read describe the object, or each object of the list, under key.
func (f *fields) describeChild(key, noun string, read func(*fields)) {
	child := f.child(value.Object(), noun, key)
	child.described = f.described.field(key)
	read(child)
}
