package config

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"terrantula/config/document"
	"terrantula/config/edit"
	"terrantula/config/expr"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
)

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
	e := Edit{Address: item, Path: value.Pointer(steps...), Value: val}
	if len(steps) == 2 && steps[0] == "properties" {
		e.Property = steps[1]
	}
	return e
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
	literalsAt(targets []target) []*edit.Literal
}

// target is an edit together with the value that the blueprint declares now.
type target struct {
	Edit
	item      kinds.Range // where the item starts
	instance  int         // which of a for_each block's items it is
	declared  value.Value
	valueType value.Type // to which an apply converts the value
}

// editedFile is a file's text with edits that are not saved yet.
type editedFile struct {
	path          string
	isData        bool   // expressions read it
	encoding      string // as the blueprint names it for a data file
	before, after []byte
	targets       []target
}

// WriteBack makes the edits in the files of a request that Load returned for these options, or in the data files that
// the values come from. It replaces byte ranges, so that nothing but those values changes, and saves nothing unless the
// edited blueprint loads and differs from the request only by the edits. It returns the edits that it made, and for
// each of the others a finding that says how to make it by hand.
func WriteBack(
	ctx context.Context, options Options, request *kinds.Request, edits []Edit,
) (made []Edit, findings kinds.Findings) {
	byFile, findings := targetsByFile(request, edits)
	v := &verifier{ctx: ctx, options: options, request: request}
	var notLiteral []target
	for _, path := range slices.Sorted(maps.Keys(byFile)) {
		file, others, err := editLiterals(path, byFile[path])
		notLiteral = append(notLiteral, others...)
		if err != nil {
			findings = append(findings, file.notSaved(err)...)
		} else if len(file.targets) > 0 {
			v.literals = append(v.literals, file)
		}
	}
	dataEdits, manual := findDataEdits(ctx, options, request, notLiteral)
	files, refused := v.safeFiles(dataEdits)
	findings = slices.Concat(findings, manual, refused)
	for _, file := range files {
		if err := saveText(file.path, file.encoding, file.before, file.after); err != nil {
			findings = append(findings, file.notSaved(err)...)
			continue
		}
		for _, t := range file.targets {
			made = append(made, t.Edit)
		}
	}
	return made, findings
}

func (f editedFile) notSaved(why error) (findings kinds.Findings) {
	for _, t := range f.targets {
		findings = append(findings, t.manualEdit(fmt.Sprintf("The file cannot be saved: %v", why)))
	}
	return findings
}

// targetsByFile finds the declaration for each edit. It leaves out the edits that would change nothing.
func targetsByFile(request *kinds.Request, edits []Edit) (byFile map[string][]target, findings kinds.Findings) {
	indexes, blockStarts := map[kinds.Address]int{}, map[kinds.Range]int{}
	for i := range request.Items {
		indexes[request.Items[i].Address()] = i
		if i == 0 || request.Items[i].Range != request.Items[i-1].Range {
			blockStarts[request.Items[i].Range] = i
		}
	}
	byFile = map[string][]target{}
	for _, e := range edits {
		index, isDeclared := indexes[e.Address]
		if !isDeclared {
			findings = append(findings, target{Edit: e}.manualEdit(
				"The blueprint that was read does not declare the "+e.Address.Kind.Noun()))
			continue
		}
		declaration := &request.Items[index]
		t := target{
			Edit: e, item: declaration.Range, instance: index - blockStarts[declaration.Range],
			declared: valueAt(declaration.Item.Wire(), e.steps()),
		}
		var itemType kinds.Item
		if i, found := indexes[typeAddress(e.Address)]; found {
			itemType = request.Items[i].Item
		}
		t.valueType = valueTypeFor(e, itemType)
		if !t.declared.Equal(e.Value) {
			byFile[t.item.File] = append(byFile[t.item.File], t)
		}
	}
	return byFile, findings
}

func typeAddress(item kinds.Address) kinds.Address {
	if item.Kind == kinds.KindRelationship {
		return kinds.Named(kinds.KindRelationshipType, item.Type)
	}
	return kinds.Named(kinds.KindEntityType, item.Type)
}

// valueTypeFor returns the type of the property that an edit sets. If another blueprint declares the item's type, the
// accepted value shows it, since the catalog has converted that value.
func valueTypeFor(e Edit, itemType kinds.Item) value.Type {
	if modeled, isKnown := itemType.(kinds.Modeled); isKnown {
		return modeled.ItemModel().TypeOf(e.Property)
	}
	bases := map[value.Shape]value.Base{value.NumberShape: value.NumberType, value.BoolShape: value.BoolType}
	return value.Type{Base: bases[e.Value.Shape()]}
}

// manualEdit returns the finding for an edit that the user must make by hand.
func (t target) manualEdit(why string) kinds.Finding {
	printValue := expr.Print
	if format := formatOf(t.item.File); format != "" {
		printValue = document.Style{Format: format}.Value
	}
	return cannotWriteBack("%s. Make %s of %s come out as %s",
		why, words.Quote(t.Name()), t.Address, printValue(t.Value)).About(t.Address).At(t.item).In(t.steps()...)
}

func cannotWriteBack(detail string, args ...any) kinds.Finding {
	return kinds.Errorf(kinds.CodeWriteBack, "Cannot write back", detail, args...)
}

// editLiterals makes those of a file's edits that replace a literal, in memory, and returns the other targets. After an
// error the file must not be saved.
func editLiterals(path string, targets []target) (edited editedFile, others []target, err error) {
	file := openEditable(path)
	edited = editedFile{path: path, before: file.text()}
	var splices []edit.Splice
	for i, written := range file.literalsAt(targets) {
		t := targets[i]
		own, ok := written.Change(file.text(), t.declared, t.Value)
		if !ok {
			others = append(others, t)
			continue
		}
		t.Range = new(rangeIn(path, written.Position))
		edited.targets = append(edited.targets, t)
		splices = append(splices, own...)
	}
	edited.after = edit.ApplySplices(file.text(), splices)
	if documents, ok := file.(*documentFile); ok && len(splices) > 0 {
		err = documents.verify(edited.after, edited.targets)
	}
	return edited, others, err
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
