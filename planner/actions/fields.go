package actions

import (
	"fmt"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/state"
)

// Fields renders the fields of a run's trigger. A field's name is a dotted path, such as "auth.token".
//
// The methods return no errors. Fields records the first one, and the Runner reports it, so a trigger can
// read all of its fields in a row.
type Fields struct {
	Type kinds.TriggerType
	Run  *state.Run

	scope scope
	err   error
}

// Fail records that a field is invalid. It does nothing if err is nil.
func (f *Fields) Fail(name string, err error) {
	if err != nil && f.err == nil {
		f.err = kinds.Refuse(kinds.Invalid, "the trigger's %s: %s", name, err)
	}
}

// Template returns a field as it was declared, with its placeholders not filled in.
func (f *Fields) Template(name string) value.Value {
	template, _ := lookup(f.Run.Trigger, name)
	return template
}

// Uses reports whether any field has a placeholder with this path.
func (f *Fields) Uses(path string) bool { return uses(f.Run.Trigger, path) }

// scopeOf hides the secrets and the callback token from fields that are not confidential.
func (f *Fields) scopeOf(name string) scope {
	top, _, _ := strings.Cut(name, ".")
	if f.Type.IsConfidential(top) {
		return f.scope
	}
	return f.scope.public()
}

// Text renders a field that must be text, and escapes each value that it inserts. An absent field is "".
func (f *Fields) Text(name string, escape Escaper) string {
	template := f.Template(name)
	if template.Shape() >= value.ListShape {
		f.Fail(name, fmt.Errorf("text is required, not %s", template.Shape()))
	}
	text, err := f.scopeOf(name).text(template, escape)
	f.Fail(name, err)
	return text
}

// Value renders a field of any shape. Nothing is escaped, since values stay apart from the structure.
func (f *Fields) Value(name string) value.Value {
	rendered, err := f.scopeOf(name).render(f.Template(name))
	f.Fail(name, err)
	return rendered
}

// FileText renders a field that is the text of a file with this name.
func (f *Fields) FileText(name, path string) string {
	text, err := f.scopeOf(name).fileText(f.Template(name), path)
	f.Fail(name, err)
	return text
}

// AtPointer renders a JSON pointer and a value, which are both parts of a field.
func (f *Fields) AtPointer(name, pointer string, template value.Value) (string, value.Value) {
	pointer, err := f.scopeOf(name).text(value.Verbatim(pointer), InPointer)
	f.Fail(name, err)
	rendered, err := f.scopeOf(name).render(template)
	f.Fail(name, err)
	return pointer, rendered
}

// IsText reports whether a field is text other than a lone placeholder, and so always renders as text.
func (f *Fields) IsText(name string) bool {
	template := f.Template(name)
	_, lone := kinds.LonePlaceholder(template.Scalar())
	return template.Shape() == value.TextShape && !lone
}

// Int returns a field that must be a whole number from least to most, or fallback if it is absent.
func (f *Fields) Int(name string, fallback, least, most int) int {
	given := f.Template(name)
	if given.IsNull() {
		return fallback
	}
	n, ok := given.AsInt()
	if !ok || n < least || n > most {
		f.Fail(name, fmt.Errorf("it must be a whole number from %d to %d", least, most))
	}
	return n
}

func uses(template value.Value, path string) bool {
	for used := range kinds.Placeholders(template) {
		if used == path {
			return true
		}
	}
	return false
}

// MarkdownText escapes a rendered text as InMarkdown escapes a value.
func MarkdownText(text string) string { return markdownEscaper.Replace(text) }
