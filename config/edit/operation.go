package edit

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"terrantula/config/value"
	"terrantula/config/words"
)

// Verb is what an Operation does.
type Verb string

// The verbs.
const (
	Set    Verb = "set"    // replaces or creates a value, and the objects on the way to it
	Append Verb = "append" // adds an element to a list that exists
	Remove Verb = "remove" // removes a member or an element that exists
)

// Operation is one edit at a JSON pointer. In a CSV, /KEY is the row whose first cell is KEY, and /KEY/COLUMN a cell.
type Operation struct {
	Verb    Verb
	Pointer string
	Value   value.Value
}

// Check refuses an operation that no file could take.
func (o Operation) Check() error {
	if !strings.HasPrefix(o.Pointer, "/") && (o.Pointer != "" || o.Verb != Append) {
		return fmt.Errorf(`the pointer %s must start with "/"`, words.Quote(o.Pointer))
	}
	return nil
}

func (o Operation) steps() []string { return value.PointerSteps(value.Normalize(o.Pointer)) }

func (o Operation) refused(reason error) error {
	return fmt.Errorf("cannot %s %s: %w", strings.Replace(string(o.Verb), "append", "append to", 1),
		words.Quote(o.Pointer), reason)
}

var formatsByExtension = map[string]Format{
	".json": JSON, ".yaml": YAML, ".yml": YAML, ".tfvars": Variables, ".csv": CSV,
}

// FormatOf returns the format that a file's name stands for, or "".
func FormatOf(name string) Format { return formatsByExtension[strings.ToLower(path.Ext(name))] }

// Edit returns the text after the operations, each of which sees the result of those before it. However many they
// are, the text is written once and read back once. No error quotes the file.
func (f *File) Edit(operations []Operation) (Result, error) {
	for _, o := range operations {
		if err := o.Check(); err != nil {
			return Result{}, err
		}
	}
	// With a line break at its end, the last line is edited like any other.
	source, added := f.text, ""
	if len(source) > 0 && !bytes.ContainsAny(source[len(source)-1:], "\r\n") {
		added = lineBreakOf(source)
		source = slices.Concat(source, []byte(added))
	}
	want, splices, err := f.layout.edit(source, f.value, operations)
	if err != nil {
		return Result{}, err
	}
	text, err := f.readBack(bytes.TrimSuffix(ApplySplices(source, splices), []byte(added)), want)
	return Result{text, source, splices}, err
}
