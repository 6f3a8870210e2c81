package kinds

import (
	"slices"

	"terrantula/config/value"
)

// TriggerType is all that loading and planning know about one type of trigger.
// The code that fires it is in package command/trigger, under the same name.
type TriggerType struct {
	Name   string
	Fields []TriggerField // every key but "type"
	// Confidential names the fields that may use secrets and the callback token.
	Confidential []string
	// DoesNothing means that a run succeeds at once, so there is no code to fire it.
	DoesNothing bool
	// NeverPolled means that once it has fired, only a callback, a timeout or a cancellation ends the run.
	NeverPolled bool
	// Opens names what the "url" in a run's metadata leads to, if the trigger reports one.
	Opens string
}

// TriggerField is one key of a trigger, or of an object inside one.
type TriggerField struct {
	Name     string
	Shape    FieldShape
	Required bool     // at the top level, it is enough that one environment's override sets it
	Choices  []string // if set, the only values allowed

	// Fields are the keys of an object, or of each object of a list. Nil allows any keys.
	Fields []TriggerField
	// Variants replace Fields in an object whose keys depend on its "type". The first is the default.
	Variants []TriggerField
	// Noun is what messages call one object of a list.
	Noun string

	check func(*fields) // of each object of a list, for what concerns several of its keys
}

// FieldShape is the shape that a trigger's field must have when the blueprint is loaded.
type FieldShape int

// The shapes of a trigger's fields.
const (
	AnyField FieldShape = iota // not checked until a run renders it
	TextField
	ObjectField
	ObjectListField
)

// TriggerTypes has a row for each type of trigger that can be run.
var TriggerTypes = []TriggerType{
	{Name: "noop", DoesNothing: true},
	{
		Name: "webhook",
		Fields: []TriggerField{
			{Name: "url", Shape: TextField, Required: true},
			{Name: "method"},
			{Name: "headers", Shape: ObjectField},
			{Name: "payload"},
			{Name: "auth", Shape: ObjectField, Variants: webhookAuthTypes},
			{Name: "retry", Shape: ObjectField, Fields: anyFields("maxAttempts", "backoff", "initialDelayMs")},
		},
		Confidential: []string{"auth", "headers", "url", "payload"},
		NeverPolled:  true,
	},
	{
		Name: "pull-request",
		Fields: []TriggerField{
			{Name: "repo", Shape: TextField, Required: true},
			{Name: "forge", Choices: []string{"github", "gitlab", "gitea"}},
			{Name: "apiUrl"},
			{Name: "base"},
			{Name: "branch"},
			{Name: "title"},
			{Name: "body"},
			{Name: "auth", Shape: ObjectField, Fields: anyFields("type", "token")},
			{Name: "files", Shape: ObjectListField, Noun: "file", check: (*fields).fileEntry, Fields: []TriggerField{
				{Name: "path", Shape: TextField, Required: true},
				{Name: "content"},
				{Name: "delete"},
				{Name: "set", Shape: ObjectField},
				{Name: "append", Shape: ObjectField},
				{Name: "remove"},
			}},
		},
		Confidential: []string{"auth"},
		Opens:        "pull request",
	},
}

var webhookAuthTypes = []TriggerField{
	{Name: "bearer", Fields: anyFields("type", "token")},
	{Name: "basic", Fields: anyFields("type", "username", "password")},
	{Name: "header", Fields: anyFields("type", "name", "value")},
}

// The limits of a webhook's "retry".
const (
	MaxWebhookAttempts = 10
	MaxWebhookDelayMs  = 60_000
)

// storedOnlyTriggers can be declared and are stored as given, but cannot be run.
var storedOnlyTriggers = []string{"terraform-cloud", "atmos-workflow", "atlantis"}

func anyFields(names ...string) []TriggerField {
	list := make([]TriggerField, len(names))
	for i, name := range names {
		list[i].Name = name
	}
	return list
}

// TriggerFieldNames returns the names of fields, in order.
func TriggerFieldNames(list []TriggerField) []string {
	names := make([]string, len(list))
	for i, field := range list {
		names[i] = field.Name
	}
	return names
}

// TriggerTypeOf returns the row for a trigger's "type". If that type cannot be run, it returns the
// zero TriggerType and false.
func TriggerTypeOf(trigger value.Value) (TriggerType, bool) {
	name := trigger.Get("type").Scalar()
	for _, t := range TriggerTypes {
		if t.Name == name {
			return t, true
		}
	}
	return TriggerType{}, false
}

// IsConfidential reports whether a top-level field may use secrets and the callback token.
func (t TriggerType) IsConfidential(field string) bool { return slices.Contains(t.Confidential, field) }

func (t TriggerType) keys() []string { return append([]string{"type"}, TriggerFieldNames(t.Fields)...) }

// ConfidentialTriggerFields returns the fields that are confidential in any type of trigger, for messages.
func ConfidentialTriggerFields() []string {
	var names []string
	for _, t := range TriggerTypes {
		for _, name := range t.Confidential {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// trigger checks the type of a trigger and the shapes of its fields, and returns it as it was given.
func (f *fields) trigger(overrides value.Value) value.Value {
	var names []string
	for _, t := range TriggerTypes {
		names = append(names, t.Name)
	}
	f.required().oneOf("type", append(names, storedOnlyTriggers...)...)
	t, _ := TriggerTypeOf(f.object)
	for _, field := range t.Fields {
		if field.Required && isSetByAnOverride(overrides, field.Name) {
			continue
		}
		f.triggerField(field)
	}
	return f.object
}

func isSetByAnOverride(overrides value.Value, key string) bool {
	for _, override := range overrides.Members() {
		if !override.Get(key).IsNull() {
			return true
		}
	}
	return false
}

func (f *fields) triggerField(field TriggerField) {
	if field.Required {
		f.required()
	}
	switch {
	case field.Choices != nil:
		f.oneOf(field.Name, field.Choices...)
	case field.Shape == TextField:
		f.text(field.Name)
	case field.Shape == ObjectField:
		f.freeObject(field.Name)
	case field.Shape == ObjectListField:
		f.each(field.Name, field.Noun, func(element *fields) {
			for _, nested := range field.Fields {
				element.triggerField(nested)
			}
			if field.check != nil {
				field.check(element)
			}
		})
	default:
		f.value(field.Name)
	}
}
