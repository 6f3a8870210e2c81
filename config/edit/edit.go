// Package edit changes values in the text of a CSV, YAML, JSON or .tfvars file, and leaves every other byte as it is.
// A change either gives exactly the value that was asked for, or is refused.
//
// A File is parsed once and never modified. Each change is worked out against the original text, so any selection
// of them can be applied, in one pass.
package edit

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"terrantula/config/document"
	"terrantula/config/value"
	"terrantula/config/words"
)

// Format is a syntax for data.
type Format string

// The formats.
const (
	CSV       Format = "csv"
	YAML      Format = Format(document.YAML)
	JSON      Format = Format(document.JSON)
	Variables Format = "tfvars"
)

const byteOrderMark = "\uFEFF"

var (
	errNoValue = errors.New("the file has no such value")
	errOverlap = errors.New("two changes give the same place different values")
	errMisread = errors.New("the edited file would not read back as intended")
)

// Options says how a file is read.
type Options struct {
	Format Format
	// DecimalMark is "," or "." for the numbers in a CSV. If it is "", the sheet's separator decides.
	DecimalMark string
}

// File is a text that can be edited.
type File struct {
	options    Options
	mark, text []byte // the byte order mark, if there is one, and the rest
	value      value.Value
	layout     layout
}

// layout knows where and how one format writes its values.
type layout interface {
	// set returns the change of the value at a path that exists.
	set(steps []string, from, to value.Value) (Change, error)
	// edit returns the file's value after the operations, and the splices that give it. source is the file's text,
	// and ends with a line break.
	edit(source []byte, from value.Value, operations []Operation) (value.Value, []Splice, error)
}

// Change is an edit of a File that has not been applied.
type Change struct {
	document.Position // of the value that it replaces

	steps   []string
	value   value.Value // as the file will read
	splices []Splice
}

// Open parses UTF-8 text.
func Open(text []byte, options Options) (*File, error) {
	rest := bytes.TrimLeft(text, byteOrderMark)
	f := &File{options: options, mark: text[:len(text)-len(rest)], text: rest}
	var err error
	switch options.Format {
	case CSV:
		f.value, f.layout, err = openSheet(string(rest), options.DecimalMark)
	case Variables:
		f.value, f.layout, err = openVariables(rest)
	default:
		f.value, f.layout, err = openDocument(rest, document.Format(options.Format))
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Set returns the change that replaces the value at a JSON pointer. A CSV is a list of rows, each with its cells by
// column, so /0/plan is a cell of the first row. If Set refuses a value that exists, the result still has its position.
func (f *File) Set(pointer string, to value.Value) (Change, error) {
	if pointer != "" && !strings.HasPrefix(pointer, "/") {
		return Change{}, fmt.Errorf(`the pointer %s must start with "/"`, words.Quote(pointer))
	}
	steps, from := value.PointerSteps(pointer), f.value
	for _, step := range steps {
		child, exists := childOf(from, step)
		if !exists {
			return Change{}, errNoValue
		}
		from = child
	}
	change, err := f.layout.set(steps, from, to)
	change.steps = steps
	return change, err
}

func childOf(v value.Value, step string) (child value.Value, exists bool) {
	if v.Shape() != value.ListShape {
		return v.Lookup(step)
	}
	i, exists := indexOf(step, v.Len())
	return v.Index(i), exists
}

func indexOf(step string, length int) (index int, exists bool) {
	i, err := strconv.Atoi(step)
	return i, err == nil && 0 <= i && i < length && strconv.Itoa(i) == step
}

// Apply returns the text with the changes. It reads the result again, and fails unless only their values differ.
func (f *File) Apply(changes ...Change) ([]byte, error) {
	var splices []Splice
	want, err := withChanges(f.value, changes, 0, &splices)
	if err != nil {
		return nil, err
	}
	return f.readBack(ApplySplices(f.text, splices), want)
}

// readBack returns an edited text with its byte order mark, if it has the wanted value.
func (f *File) readBack(edited []byte, want value.Value) ([]byte, error) {
	text := slices.Concat(f.mark, edited)
	if edited, err := Open(text, f.options); err != nil || !edited.value.Equal(want) {
		return nil, errMisread
	}
	return text, nil
}

// withChanges returns a value after the changes, all of which lead to it in their first depth steps. It collects
// their splices, once for changes that are the same.
func withChanges(v value.Value, changes []Change, depth int, splices *[]Splice) (value.Value, error) {
	if len(changes) == 0 {
		return v, nil
	}
	byStep := map[string][]Change{}
	for _, c := range changes {
		if len(c.steps) > depth {
			byStep[c.steps[depth]] = append(byStep[c.steps[depth]], c)
			continue
		}
		isOther := func(other Change) bool { return len(other.steps) > depth || !other.value.Equal(c.value) }
		if slices.ContainsFunc(changes, isOther) {
			return v, errOverlap
		}
		*splices = append(*splices, c.splices...)
		return c.value, nil
	}
	var failures []error
	changed := func(step string, child value.Value) value.Value {
		child, err := withChanges(child, byStep[step], depth+1, splices)
		if err != nil {
			failures = append(failures, err)
		}
		return child
	}
	if v.Shape() == value.ListShape {
		elements := make([]value.Value, v.Len())
		for i, element := range v.Elements() {
			elements[i] = changed(strconv.Itoa(i), element)
		}
		return value.List(elements...), errors.Join(failures...)
	}
	members := make([]value.Member, 0, v.Len())
	for key, member := range v.Members() {
		members = append(members, value.Member{Key: key, Value: changed(key, member)})
	}
	return value.Object(members...), errors.Join(failures...)
}
