package kinds

import (
	"slices"
	"strconv"
	"strings"

	"terrantula/config/value"
	"terrantula/config/words"
)

func article(noun string) string {
	if strings.ContainsRune("aeiou", rune(noun[0])) {
		return "An " + noun
	}
	return "A " + noun
}

// fields reads the fields of one wire object. Its methods never fail: they record a problem and return the zero
// value, so that one pass finds every problem.
type fields struct {
	object   value.Value
	owner    string // names the object at the start of a message: "An entity type"
	steps    []string
	spelling Spelling
	problems *Findings
	known    []string
	mustHave bool
	// described, if set, gets a note of each field that is read. See Describe.
	described *Field
}

func (f *fields) fail(problem Finding, steps ...string) {
	*f.problems = append(*f.problems, problem.In(steps...).In(f.steps...))
}

func (f *fields) invalid(key, detail string, args ...any) {
	f.fail(Errorf(CodeInvalidField, "Invalid value", detail, args...), key)
}

// hclBlocks are the wire fields that HCL writes as a repeated block in the singular.
var hclBlocks = []string{
	"constraints", "metrics", "parameters", "recommendations", "conditions", "maps", "relationships",
}

func (f *fields) spell(key string) string {
	switch {
	case f.spelling == WireSpelling:
		return key
	case slices.Contains(hclBlocks, key):
		return strings.TrimSuffix(key, "s")
	}
	return words.SnakeCase(key)
}

func (f *fields) quote(key string) string { return words.Quote(f.spell(key)) }

// required makes the next read record a problem if its field is absent.
func (f *fields) required() *fields {
	f.mustHave = true
	return f
}

func (f *fields) value(key string) value.Value {
	if f.known == nil {
		f.known = make([]string, 0, 12)
	}
	f.known = append(f.known, key)
	if f.described != nil {
		f.described.field(key).Required = f.mustHave
	}
	val := f.object.Get(key)
	if f.mustHave && val.IsNull() {
		f.fail(Errorf(CodeMissingField, "Missing required field", "%s needs %s.", f.owner, f.quote(key)))
	}
	f.mustHave = false
	return val
}

func (f *fields) typed(key string, t value.Type) value.Value {
	mustHave := f.mustHave
	given := f.value(key)
	if f.described != nil {
		f.described.field(key).Type = t
	}
	val, failure := t.Convert(given, value.Declared)
	if failure != nil {
		f.fail(Errorf(CodeInvalidField, "Invalid value",
			"The value of %s has the wrong type: %s", f.quote(key), words.EndSentence(failure.Error())),
			append([]string{key}, failure.Steps...)...)
		return value.Value{}
	}
	if mustHave && val.IsNull() && !given.IsNull() {
		f.invalid(key, "The value of %s cannot be empty.", f.quote(key))
	}
	return val
}

var (
	textType     = value.Type{Base: value.StringType}
	textListType = value.CollectionType(value.ListOf, textType)
	textMapType  = value.CollectionType(value.MapOf, textType)
)

func (f *fields) text(key string) string { return f.typed(key, textType).Scalar() }

func (f *fields) flag(key string) bool {
	return f.typed(key, value.Type{Base: value.BoolType}).IsTrue()
}

func (f *fields) number(key string) value.Value {
	return f.typed(key, value.Type{Base: value.NumberType})
}

// count reads a whole number that is no smaller than least. It returns fallback if the field is absent or invalid.
func (f *fields) count(key string, least, fallback int) int {
	const most = 1_000_000_000
	val := f.typed(key, value.Type{Base: value.IntegerType})
	n, ok := val.AsInt()
	if ok && least <= n && n <= most {
		return n
	}
	if !val.IsNull() {
		f.invalid(key, "The value of %s must be between %d and %d.", f.quote(key), least, most)
	}
	return fallback
}

func (f *fields) name(key string) string { return f.required().optionalName(key) }

func (f *fields) optionalName(key string) string {
	val := f.typed(key, textType)
	if !val.IsNull() {
		f.checkName(val.Scalar(), key)
	}
	return val.Scalar()
}

func (f *fields) checkName(name string, steps ...string) {
	if err := CheckName(name); err != nil {
		f.fail(Errorf(CodeInvalidField, "Invalid name", "%s is not a valid name: %s.", value.Brief(value.Text(name)),
			err), steps...)
	}
}

// names reads a list of names, dropping repeats.
func (f *fields) names(key string) []string {
	var names []string
	var seen map[string]bool
	for i, element := range f.typed(key, textListType).Elements() {
		if seen == nil {
			seen = map[string]bool{}
		}
		f.checkName(element.Scalar(), key, strconv.Itoa(i))
		if !seen[element.Scalar()] {
			seen[element.Scalar()] = true
			names = append(names, element.Scalar())
		}
	}
	return names
}

func (f *fields) sortedNames(key string) []string {
	names := f.names(key)
	slices.Sort(names)
	return names
}

// oneOf reads one of the choices, or "" if the field is absent or holds another.
func (f *fields) oneOf(key string, choices ...string) string {
	val := f.typed(key, textType)
	if f.described != nil {
		f.described.field(key).Choices = slices.Clone(choices)
	}
	if val.IsNull() || slices.Contains(choices, val.Scalar()) {
		return val.Scalar()
	}
	f.invalid(key, "%s is not a valid %s.%s", value.Brief(val), f.quote(key), words.Choices(val.Scalar(), choices))
	return ""
}

// freeObject reads an object with arbitrary keys. Null members are kept.
func (f *fields) freeObject(key string) value.Value {
	val := f.value(key)
	if f.described != nil {
		f.described.field(key).Type = objectType
	}
	if !val.IsNull() && val.Shape() != value.ObjectShape {
		f.invalid(key, "The value of %s must be an object, not %s.", f.quote(key), val.Shape())
		return value.Value{}
	}
	return val
}

func (f *fields) labels() value.Value {
	labels := f.typed("labels", textMapType)
	for key := range labels.Members() {
		f.checkName(key, "labels", key)
	}
	return labels
}

func (f *fields) child(object value.Value, noun string, steps ...string) *fields {
	return &fields{
		object:   object,
		owner:    article(noun),
		steps:    slices.Concat(f.steps, steps),
		spelling: f.spelling,
		problems: f.problems,
	}
}

// nested reads the object under key, if there is one.
func (f *fields) nested(key, noun string, read func(*fields)) {
	if object := f.freeObject(key); !object.IsNull() {
		read(f.child(object, noun, key))
	} else if f.described != nil {
		f.describeChild(key, noun, read)
	}
}

// each reads every object of the list under key.
func (f *fields) each(key, noun string, read func(*fields)) {
	for i, element := range f.typed(key, value.Type{Base: value.ListOf}).Elements() {
		if element.Shape() == value.ObjectShape {
			read(f.child(element, noun, key, strconv.Itoa(i)))
		} else {
			f.fail(Errorf(CodeInvalidField, "Invalid value", "%s must be an object, not %s.", article(noun),
				element.Shape()), key, strconv.Itoa(i))
		}
	}
	if f.described != nil {
		f.describeChild(key, noun, read)
	}
}

// uniqueName reads "name", and records a problem if that name is already in seen.
func (f *fields) uniqueName(seen map[string]bool) string {
	name := f.name("name")
	if seen[name] && name != "" {
		f.fail(Errorf(CodeDuplicate, "Duplicate name",
			"%s named %s is already declared above. Remove or rename one.", f.owner, words.Quote(name)))
	}
	seen[name] = true
	return name
}

// rejectRest records a problem for every field that has not been read.
func (f *fields) rejectRest() {
	if f.described != nil {
		f.described.IsClosed = true
	}
	for key := range f.object.Members() {
		if slices.Contains(f.known, key) {
			continue
		}
		candidates := make([]string, len(f.known))
		for i, known := range f.known {
			candidates[i] = f.spell(known)
		}
		hint := words.DidYouMean(key, candidates)
		if hint == "" && slices.Contains(f.known, "entityType") && slices.Contains(f.known, "cells") {
			hint = ` Your own values go inside "properties".`
		}
		f.fail(Errorf(CodeUnknownField, "Unknown field", "%s has no field %s.%s", f.owner, value.Brief(value.Text(key)),
			hint), key)
	}
}
