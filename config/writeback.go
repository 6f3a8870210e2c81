package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"terrantula/config/document"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
)

var errEditMisread = errors.New("the edited blueprint would not read back as intended")

// Edit asks that a blueprint declare another value in one place of an entity or relationship.
type Edit struct {
	Address  kinds.Address `json:"address"`           // as it is declared before the edit
	Path     string        `json:"path"`              // a JSON pointer into the item, such as /to
	Property string        `json:"property,omitzero"` // set if Path is that of a property
	Value    value.Value   `json:"value"`
	Range    *kinds.Range  `json:"range"` // where it was written; WriteBack sets it
}

// NewEdit returns the edit that puts a value at a path in an item's wire form.
func NewEdit(item kinds.Address, val value.Value, steps ...string) Edit {
	edit := Edit{Address: item, Path: value.Pointer(steps...), Value: val}
	if len(steps) == 2 && steps[0] == "properties" {
		edit.Property = steps[1]
	}
	return edit
}

func (e Edit) steps() []string { return value.PointerSteps(e.Path) }

// Name returns the name of the property, label or argument that is edited.
func (e Edit) Name() string {
	steps := e.steps()
	return steps[len(steps)-1]
}

// editable is a file in which literals can be found and replaced.
type editable interface {
	text() []byte
	// literalsAt returns what is written for each target, or nil.
	literalsAt(targets []target) []*literal
}

// target is an edit together with the value that the blueprint declares now.
type target struct {
	Edit
	item     kinds.Range // where the item starts
	declared value.Value
}

// editedFile is a file's text with edits that are not saved yet.
type editedFile struct {
	path          string
	before, after []byte
	targets       []target
	err           error // why it must not be saved
}

// WriteBack makes the edits in the files of a request that Load returned for these options. It replaces byte
// ranges, so that nothing but those literals changes, and saves nothing unless the edited blueprint loads and
// differs from the request only by the edits. It returns the edits that it made, and for each of the others a
// finding that says how to make it by hand.
func WriteBack(
	ctx context.Context, options Options, request *kinds.Request, edits []Edit,
) (made []Edit, findings kinds.Findings) {
	byFile, findings := targetsByFile(request, edits)
	var files []editedFile
	for _, path := range slices.Sorted(maps.Keys(byFile)) {
		file, problems := editFile(path, byFile[path])
		findings = append(findings, problems...)
		if len(file.targets) > 0 {
			files = append(files, file)
		}
	}
	if len(files) == 0 {
		return nil, findings
	}
	misread := verifyEdits(ctx, options, request, files)
	for _, file := range files {
		err := cmp.Or(file.err, misread)
		if err == nil {
			err = saveText(file.path, file.before, file.after)
		}
		for _, t := range file.targets {
			if err != nil {
				findings = append(findings, t.manualEdit(fmt.Sprintf("The file cannot be saved: %v", err)))
			} else {
				made = append(made, t.Edit)
			}
		}
	}
	return made, findings
}

// targetsByFile finds the declaration for each edit. It leaves out the edits that would change nothing.
func targetsByFile(request *kinds.Request, edits []Edit) (byFile map[string][]target, findings kinds.Findings) {
	declarations := map[kinds.Address]*kinds.Declaration{}
	for i := range request.Items {
		declarations[request.Items[i].Address()] = &request.Items[i]
	}
	byFile = map[string][]target{}
	for _, edit := range edits {
		declaration := declarations[edit.Address]
		if declaration == nil {
			findings = append(findings, target{Edit: edit}.manualEdit(
				"The blueprint that was read does not declare the "+edit.Address.Kind.Noun()))
			continue
		}
		if declared := valueAt(declaration.Item.Wire(), edit.steps()); !declared.Equal(edit.Value) {
			path := declaration.Range.File
			byFile[path] = append(byFile[path], target{edit, declaration.Range, declared})
		}
	}
	return byFile, findings
}

// manualEdit returns the finding for an edit that the user must make by hand.
func (t target) manualEdit(why string) kinds.Finding {
	printValue := printHCL
	if format := formatOf(t.item.File); format != "" {
		printValue = document.Style{Format: format}.Value
	}
	return cannotWriteBack("%s. Make %s of %s come out as %s",
		why, words.Quote(t.Name()), t.Address, printValue(t.Value)).About(t.Address).At(t.item).In(t.steps()...)
}

func cannotWriteBack(detail string, args ...any) kinds.Finding {
	return kinds.Errorf(kinds.CodeWriteBack, "Cannot write back", detail, args...)
}

// editFile makes those of a file's edits that it can, in memory.
func editFile(path string, targets []target) (edited editedFile, findings kinds.Findings) {
	file := openEditable(path)
	edited = editedFile{path: path, before: file.text()}
	var splices []splice
	for i, written := range file.literalsAt(targets) {
		t := targets[i]
		own, ok := written.change(file.text(), t.declared, t.Value)
		if !ok {
			findings = append(findings, t.manualEdit("The value is not a plain literal that only this "+
				t.Address.Kind.Noun()+" uses, so it must be edited by hand"))
			continue
		}
		t.Range = &written.at
		edited.targets = append(edited.targets, t)
		splices = append(splices, own...)
	}
	edited.after = applySplices(file.text(), splices)
	if documents, ok := file.(*documentFile); ok && len(splices) > 0 {
		edited.err = documents.verify(edited.after, edited.targets)
	}
	return edited, findings
}

// verifyEdits loads the blueprint with the edited texts in place of their files. It returns an error unless that
// declares the request's items with exactly those edits.
func verifyEdits(ctx context.Context, options Options, request *kinds.Request, files []editedFile) error {
	options.unsaved = map[string][]byte{}
	edits := map[kinds.Address][]Edit{}
	for _, file := range files {
		if file.err != nil {
			continue
		}
		options.unsaved[file.path] = file.after
		for _, t := range file.targets {
			edits[t.Address] = append(edits[t.Address], t.Edit)
		}
	}
	edited := Load(ctx, options)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if edited.Findings.Has(kinds.Error) || len(edited.Items) != len(request.Items) {
		return errEditMisread
	}
	for i, after := range edited.Items {
		before := request.Items[i]
		if after.Problems.Has(kinds.Error) || before.Item == nil {
			return errEditMisread
		}
		want := before.Item.Wire()
		for _, edit := range edits[before.Address()] {
			want = withMember(want, edit.steps(), edit.Value)
		}
		if !after.Item.Wire().Equal(want) {
			return errEditMisread
		}
	}
	return nil
}

// withMember puts a value at a path. Unlike withPath, it keeps a null.
func withMember(object value.Value, path []string, val value.Value) value.Value {
	if len(path) == 0 {
		return val
	}
	members := make([]value.Member, 0, object.Len()+1)
	for key, member := range object.Members() {
		members = append(members, value.Member{Key: key, Value: member})
	}
	changed := value.Member{Key: path[0], Value: withMember(object.Get(path[0]), path[1:], val)}
	return value.Object(append(members, changed)...)
}

func openEditable(path string) editable {
	if formatOf(path) != "" {
		return openDocuments(path)
	}
	return openHCL(input{path: path})
}

// splice replaces the bytes from start up to end.
type splice struct {
	start, end int
	text       string
}

func applySplices(source []byte, splices []splice) []byte {
	slices.SortStableFunc(splices, func(a, b splice) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end))
	})
	var edited []byte
	next := 0
	for _, s := range splices {
		edited = append(append(edited, source[next:max(next, s.start)]...), s.text...)
		next = max(next, s.end)
	}
	return append(edited, source[next:]...)
}
