package config

import (
	"hash/maphash"
	"slices"

	"terrantula/config/document"
	"terrantula/config/edit"
	"terrantula/config/value"
)

func (f *documentFile) text() []byte { return f.source }

func (f *documentFile) literalsAt(targets []target) []*edit.Literal {
	literals := make([]*edit.Literal, len(targets))
	byStart := indexTargets(targets)
	err := f.each(func(d document.Document) {
		if len(byStart[d.Position]) == 0 {
			return
		}
		tree := d.Tree()
		for _, i := range byStart[d.Position] {
			if node, found := followField(d.Value, tree, targets[i].steps()); found {
				literals[i] = edit.DocumentLiteral(f.source, node)
			}
		}
	})
	if err != nil {
		clear(literals)
	}
	return literals
}

func indexTargets(targets []target) map[document.Position][]int {
	byStart := map[document.Position][]int{}
	for i, t := range targets {
		byStart[positionOf(t.item)] = append(byStart[positionOf(t.item)], i)
	}
	return byStart
}

// verify checks that the edited text differs from the original only by the edits. Loading the blueprint cannot
// show that for the documents that declare no item.
func (f *documentFile) verify(edited []byte, made []target) error {
	seed := maphash.MakeSeed()
	byStart := indexTargets(made)
	digests := func(file *documentFile, edits map[document.Position][]int) (sums []uint64, err error) {
		var buffer []byte
		err = file.each(func(d document.Document) {
			for _, i := range edits[d.Position] {
				d.Value = made[i].applyToDocument(d.Value)
			}
			buffer = buffer[:0]
			if d.Problem == nil {
				buffer = d.Value.AppendJSON(buffer)
			}
			sums = append(sums, maphash.Bytes(seed, buffer))
		})
		return sums, err
	}
	want, errBefore := digests(f, byStart)
	got, errAfter := digests(&documentFile{source: edited, format: f.format}, nil)
	if errBefore != nil || errAfter != nil || !slices.Equal(got, want) {
		return errEditMisread
	}
	return nil
}

// applyToDocument makes the edit in a flat or wrapped document.
func (e Edit) applyToDocument(v value.Value) value.Value {
	steps := e.steps()
	for _, wrapper := range []string{"metadata", "spec"} {
		if isWrapped(v) && has(v.Get(wrapper), steps[0]) {
			return withMember(v, append([]string{wrapper}, steps...), e.Value)
		}
	}
	return withMember(v, steps, e.Value)
}
