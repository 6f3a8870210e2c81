package config

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2/maybe"

	"terrantula/config/kinds"
)

// Edit asks that a blueprint declare another value for an entity's property.
type Edit struct {
	Entity   kinds.Address `json:"address"`
	Property string        `json:"property"`
	Value    kinds.Value   `json:"value"`
	Range    *kinds.Range  `json:"range"` // where it was written; WriteBack sets it
}

// editable is a file whose literals can be found by their place.
type editable interface {
	// literalAt returns what is written for a property of the entity that starts at a place, or nil.
	literalAt(item kinds.Range, property string) *literal
	text() []byte
}

// WriteBack makes the edits in the files that a request was loaded from. It
// splices bytes, so that nothing but those literals changes. It returns the edits
// that it made, and for each of the others a finding that says what to put where.
func WriteBack(request *kinds.Request, edits []Edit) (made []Edit, findings kinds.Findings) {
	declarations := map[kinds.Address]*kinds.Declaration{}
	for i := range request.Items {
		declarations[request.Items[i].Address()] = &request.Items[i]
	}
	byFile := map[string][]Edit{}
	for _, edit := range edits {
		declaration := declarations[edit.Entity]
		if declaration == nil {
			findings = append(findings, edit.byHand("The blueprint that was read does not declare the entity"))
		} else if !declaredValue(declaration, edit).Equal(edit.Value) {
			byFile[declaration.Range.File] = append(byFile[declaration.Range.File], edit)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(byFile)) {
		written, problems := rewrite(path, byFile[path], declarations)
		made, findings = append(made, written...), append(findings, problems...)
	}
	return made, findings
}

func declaredValue(declaration *kinds.Declaration, edit Edit) kinds.Value {
	return declaration.Item.(*kinds.Entity).Properties.Get(edit.Property)
}

func (e Edit) byHand(why string) kinds.Finding {
	return kinds.Errorf(kinds.CodeWriteBack, "Cannot write back", "%s. Make %s of %s come out as %s",
		why, kinds.Quote(e.Property), e.Entity, hclSyntax.spell(e.Value)).About(e.Entity).In("properties", e.Property)
}

func rewrite(path string, edits []Edit, declarations map[kinds.Address]*kinds.Declaration) (made []Edit, findings kinds.Findings) {
	file := openEditable(path)
	var splices []splice
	for _, edit := range edits {
		declaration := declarations[edit.Entity]
		written := file.literalAt(declaration.Range, edit.Property)
		own, ok := written.change(file.text(), declaredValue(declaration, edit), edit.Value)
		if !ok {
			findings = append(findings, edit.byHand("The value is not a plain literal of this entity alone, so only you can tell what to change").At(declaration.Range))
			continue
		}
		edit.Range = &written.at
		made, splices = append(made, edit), append(splices, own...)
	}
	if len(made) == 0 {
		return nil, findings
	}
	if err := saveText(path, file.text(), applySplices(file.text(), splices)); err != nil {
		for _, edit := range made {
			findings = append(findings, edit.byHand(fmt.Sprintf("The file cannot be saved: %v", err)).At(declarations[edit.Entity].Range))
		}
		return nil, findings
	}
	return made, findings
}

func openEditable(path string) editable { return openHCL(input{path: path}) }

// splice replaces the bytes from start up to end.
type splice struct {
	start, end int
	text       string
}

func applySplices(source []byte, splices []splice) []byte {
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end)) })
	var edited []byte
	next := 0
	for _, s := range splices {
		edited = append(append(edited, source[next:max(next, s.start)]...), s.text...)
		next = max(next, s.end)
	}
	return append(edited, source[next:]...)
}

// saveText replaces a file's text at one stroke, and keeps its encoding, its mode
// and any link to it. It refuses if the text is no longer what was read.
func saveText(path string, was, text []byte) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0) // a rename would not notice a read-only file
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if now, err := decodeText(content); err != nil || !bytes.Equal(now, was) {
		return fmt.Errorf("%s changed while it was being edited", path)
	}
	if text, err = encodeLike(content, text); err != nil {
		return err
	}
	return maybe.WriteFile(path, text, info.Mode().Perm())
}
