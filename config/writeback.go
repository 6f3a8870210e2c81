package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"terrantula/config/document"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
)

var errEditMisread = errors.New("the edited text would not read back as intended")

// Edit asks that a blueprint declare another value for an entity's property.
type Edit struct {
	Entity   kinds.Address `json:"address"`
	Property string        `json:"property"`
	Value    value.Value   `json:"value"`
	Range    *kinds.Range  `json:"range"` // where it was written; WriteBack sets it
}

// editable is a file in which literals can be found and replaced.
type editable interface {
	text() []byte
	// literalsAt returns what is written for each target, or nil.
	literalsAt(targets []target) []*literal
	// verify returns an error if the edited text is not safe to save.
	verify(edited []byte, made []target) error
}

// target is an edit together with the value that the blueprint declares now.
type target struct {
	Edit
	item     kinds.Range // where the entity starts
	declared value.Value
}

// WriteBack makes the edits in the files that a request was loaded from. It replaces byte ranges, so that nothing
// but those literals changes. It returns the edits that it made, and for each of the others a finding that says
// how to make it by hand.
func WriteBack(request *kinds.Request, edits []Edit) (made []Edit, findings kinds.Findings) {
	declarations := map[kinds.Address]*kinds.Declaration{}
	for i := range request.Items {
		declarations[request.Items[i].Address()] = &request.Items[i]
	}
	byFile := map[string][]target{}
	for _, edit := range edits {
		declaration := declarations[edit.Entity]
		if declaration == nil {
			findings = append(findings,
				target{Edit: edit}.manualEdit("The blueprint that was read does not declare the entity"))
			continue
		}
		declared := declaration.Item.(*kinds.Entity).Properties.Get(edit.Property)
		if !declared.Equal(edit.Value) {
			path := declaration.Range.File
			byFile[path] = append(byFile[path], target{edit, declaration.Range, declared})
		}
	}
	for _, path := range slices.Sorted(maps.Keys(byFile)) {
		written, problems := rewrite(path, byFile[path])
		made = append(made, written...)
		findings = append(findings, problems...)
	}
	return made, findings
}

// manualEdit returns the finding for an edit that the user must make by hand.
func (t target) manualEdit(why string) kinds.Finding {
	printValue := printHCL
	if format := formatOf(t.item.File); format != "" {
		printValue = document.Style{Format: format}.Value
	}
	return kinds.Errorf(kinds.CodeWriteBack, "Cannot write back", "%s. Make %s of %s come out as %s",
		why, words.Quote(t.Property), t.Entity, printValue(t.Value)).About(t.Entity).At(t.item).
		In("properties", t.Property)
}

func rewrite(path string, targets []target) (made []Edit, findings kinds.Findings) {
	file := openEditable(path)
	var possible []target
	var splices []splice
	for i, written := range file.literalsAt(targets) {
		t := targets[i]
		own, ok := written.change(file.text(), t.declared, t.Value)
		if !ok {
			findings = append(findings, t.manualEdit(
				"The value is not a plain literal that only this entity uses, so it must be edited by hand"))
			continue
		}
		t.Range = &written.at
		possible = append(possible, t)
		splices = append(splices, own...)
	}
	if len(possible) == 0 {
		return nil, findings
	}
	edited := applySplices(file.text(), splices)
	err := file.verify(edited, possible)
	if err == nil {
		err = saveText(path, file.text(), edited)
	}
	for _, t := range possible {
		if err != nil {
			findings = append(findings, t.manualEdit(fmt.Sprintf("The file cannot be saved: %v", err)))
		} else {
			made = append(made, t.Edit)
		}
	}
	return made, findings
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
