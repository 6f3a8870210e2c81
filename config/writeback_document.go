package config

import (
	"hash/maphash"
	"slices"

	"terrantula/config/document"
	"terrantula/config/value"
)

func documentSyntax(style document.Style) *syntax {
	return &syntax{printValue: style.Value, printMember: style.Member, needsCommas: true}
}

func (f *documentFile) text() []byte { return f.source }

func (f *documentFile) literalsAt(targets []target) []*literal {
	literals := make([]*literal, len(targets))
	byStart := indexTargets(targets)
	err := f.each(func(d document.Document) {
		if len(byStart[d.Position]) == 0 {
			return
		}
		tree := d.Tree()
		for _, i := range byStart[d.Position] {
			if node, found := followField(d.Value, tree, []string{"properties", targets[i].Property}); found {
				literals[i] = f.literalOf(node)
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

func (f *documentFile) literalOf(n *document.Node) *literal {
	style := document.Style{Format: n.Format}
	if n.Replaceable && n.Shape == value.TextShape && (f.source[n.Start] == '"' || f.source[n.Start] == '\'') {
		style.Quote = f.source[n.Start]
	}
	l := &literal{
		syntax: documentSyntax(style), at: rangeIn(f.path, n.Position), start: n.Start, end: n.End,
		plain: n.Replaceable, shape: n.Shape, fixedKeys: !n.Replaceable, key: n.Key, keyStart: n.KeyStart,
	}
	for _, child := range n.Children {
		l.children = append(l.children, f.literalOf(child))
	}
	return l
}

// verify parses the edited text, and checks that it differs from the original only by the edits.
func (f *documentFile) verify(edited []byte, made []target) error {
	seed := maphash.MakeSeed()
	byStart := indexTargets(made)
	digests := func(file *documentFile, edits map[document.Position][]int) (sums []uint64, err error) {
		var buffer []byte
		err = file.each(func(d document.Document) {
			for _, i := range edits[d.Position] {
				d.Value = withProperty(d.Value, made[i].Property, made[i].Value)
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

// withProperty sets a property of a flat or wrapped entity. Unlike Value.With, it keeps a null.
func withProperty(v value.Value, property string, val value.Value) value.Value {
	if has(v, "spec") {
		return v.With("spec", withProperty(v.Get("spec"), property, val))
	}
	var members []value.Member
	for key, val := range v.Get("properties").Members() {
		members = append(members, value.Member{Key: key, Value: val})
	}
	return v.With("properties", value.Object(append(members, value.Member{Key: property, Value: val})...))
}
