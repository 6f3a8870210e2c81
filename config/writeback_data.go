package config

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/text/encoding"

	"terrantula/config/edit"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
)

var (
	errComputed       = errors.New("the value does not come unchanged from a data file")
	errBlueprintInput = errors.New("that file also declares items of its own")
)

// editedData is a data file that is open for editing.
type editedData struct {
	dataSource
	shownPath    string
	text         []byte
	usedEncoding encoding.Encoding
	file         *edit.File
	err          error // why it cannot be edited
}

// dataEdit is a target together with the changes of data files that should meet it.
type dataEdit struct {
	target
	changes []dataChange
}

type dataChange struct {
	edit.Change
	data    *editedData
	pointer string
}

// dataEditor works out edits of data files.
type dataEditor struct {
	files     map[string]*editedData
	declaring map[string]bool // the files that declare items, by absolute path
}

// findDataEdits returns the edits for those targets whose values come from data files, and findings for the others.
func findDataEdits(
	ctx context.Context, options Options, request *kinds.Request, targets []target,
) (edits []dataEdit, findings kinds.Findings) {
	if len(targets) == 0 {
		return nil, nil
	}
	tracer := newTracer(ctx, options)
	editor := dataEditor{files: map[string]*editedData{}, declaring: declaringFiles(request)}
	for _, t := range targets {
		e := dataEdit{target: t}
		switch err := editor.set(&e, tracer.originOf(t), t.valueType, t.declared, t.Value); {
		case errors.Is(err, errComputed):
			findings = append(findings, t.manualEdit("The value is neither a plain literal that only this "+
				t.Address.Kind.Noun()+" uses, nor taken unchanged from a data file, so it must be edited by hand"))
		case err != nil:
			findings = append(findings, e.refusal(err))
		case len(e.changes) > 0:
			edits = append(edits, e)
		}
	}
	return edits, findings
}

func (e dataEdit) refusal(why error) kinds.Finding {
	return e.manualEdit(fmt.Sprintf("The value comes from %s, but %v", words.Visible(e.Range.String()), why))
}

// set adds the changes that turn a value, or a part of one, from what is declared into what is wanted.
func (d dataEditor) set(e *dataEdit, from *origin, ty value.Type, declared, wanted value.Value) error {
	switch {
	case readsAs(ty, declared, wanted):
		return nil
	case from == nil || from.source != nil && from.source.Format == "":
		return errComputed
	case from.source != nil:
		// A number or bool that YAML or JSON has in quotes keeps them.
		if declared.Shape() == value.TextShape && (ty.IsNumeric() || ty.Base == value.BoolType) &&
			from.source.Format != edit.CSV && !wanted.IsNull() {
			wanted = value.Text(wanted.Scalar())
		}
		return d.open(*from.source).set(e, from.pointer, wanted)
	case declared.Shape() != wanted.Shape() || wanted.Shape() < value.ListShape,
		wanted.Shape() == value.ListShape && declared.Len() != wanted.Len():
		return errComputed
	}
	for i, element := range wanted.Elements() {
		if err := d.set(e, from.at(strconv.Itoa(i)), ty.Child(""), declared.Index(i), element); err != nil {
			return err
		}
	}
	for _, key := range value.UnionKeys(declared, wanted) {
		if err := d.set(e, from.at(key), ty.Child(key), declared.Get(key), wanted.Get(key)); err != nil {
			return err
		}
	}
	return nil
}

func (d dataEditor) open(source dataSource) *editedData {
	if known := d.files[source.path]; known != nil {
		return known
	}
	data := &editedData{dataSource: source, shownPath: relativeToWorkingDirectory(source.path)}
	d.files[source.path] = data
	data.text, data.usedEncoding, data.err = readEditable(source.path, source.encoding)
	if data.err == nil {
		data.file, data.err = edit.Open(data.text, source.Options)
	}
	if d.declaring[source.path] {
		data.err = errBlueprintInput
	}
	return data
}

func (d *editedData) set(e *dataEdit, pointer string, to value.Value) error {
	e.Range = &kinds.Range{File: d.shownPath, Line: 1, Column: 1}
	if d.err != nil {
		return d.err
	}
	change, err := d.file.Set(pointer, to)
	if change.Line == 0 { // as when a default stands in for a key that the file lacks
		return errComputed
	}
	e.Range = new(rangeIn(d.shownPath, change.Position))
	if err != nil {
		return err
	}
	if _, err := d.usedEncoding.NewEncoder().String(to.String()); err != nil {
		return fmt.Errorf("the encoding %s lacks a character of the new value", words.Quote(d.encoding))
	}
	e.changes = append(e.changes, dataChange{change, d, pointer})
	return nil
}

// applyDataEdits returns the data files with the edits, in the order of their first edit.
func applyDataEdits(edits []dataEdit) ([]editedFile, error) {
	var order []*editedData
	changes, targets := map[*editedData][]edit.Change{}, map[*editedData][]target{}
	for _, e := range edits {
		for _, change := range e.changes {
			if changes[change.data] == nil {
				order = append(order, change.data)
			}
			changes[change.data] = append(changes[change.data], change.Change)
		}
		last := e.changes[len(e.changes)-1].data // as in its range
		targets[last] = append(targets[last], e.target)
	}
	files := make([]editedFile, len(order))
	for i, data := range order {
		after, err := data.file.Apply(changes[data]...)
		if err != nil {
			return nil, err
		}
		files[i] = editedFile{
			path: data.path, encoding: data.encoding, isData: true,
			before: data.text, after: after, targets: targets[data],
		}
	}
	return files, nil
}

func declaringFiles(request *kinds.Request) map[string]bool {
	var paths []string
	for _, item := range request.Items {
		paths = append(paths, item.Range.File)
	}
	declaring := map[string]bool{}
	for _, path := range slices.Compact(paths) {
		declaring[resolvedPath(path)] = true
	}
	return declaring
}

// resolvedPath returns a path as dataFiles knows it, or "" if there is no such file.
func resolvedPath(path string) string {
	absolute, _ := filepath.Abs(path)
	resolved, _ := filepath.EvalSymlinks(absolute)
	return resolved
}

func relativeToWorkingDirectory(path string) string {
	if relative, err := filepath.Rel(resolvedPath("."), path); err == nil {
		return relative
	}
	return path
}
