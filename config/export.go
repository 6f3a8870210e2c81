package config

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"terrantula/config/kinds"
)

// ExportHCL writes items, given in their wire form, as a blueprint. It reads the
// grammar backwards, so whatever HCL can say, it can write.
func ExportHCL(out io.Writer, items []kinds.Value) error {
	e := &hclExporter{ends: map[string][2]string{}}
	buffered := bufio.NewWriter(out)
	for i, item := range items {
		kind := kinds.KindNamed(item.Get("kind").Scalar())
		if kind == kinds.KindRelationshipType {
			e.ends[item.Get("name").Scalar()] = [2]string{item.Get("from").Scalar(), item.Get("to").Scalar()}
		}
		if i > 0 {
			_ = buffered.WriteByte('\n') // Flush reports it
		}
		_, _ = buffered.WriteString(e.block("", kind.Block(), topLevel[kind.Block()], withoutEmpties(item).With("kind", kinds.Value{})))
		if e.err != nil {
			return fmt.Errorf("%s %s: %w", kind.Noun(), item.Get("name"), e.err)
		}
	}
	return buffered.Flush()
}

// withoutEmpties drops the fields that an entity or relationship always has on the wire, where they say nothing.
func withoutEmpties(item kinds.Value) kinds.Value {
	for _, key := range []string{"properties", "labels", "cells"} {
		if value, present := item.Lookup(key); present && value.Len() == 0 {
			item = item.With(key, kinds.Value{})
		}
	}
	return item
}

type hclExporter struct {
	ends map[string][2]string // the entity types of each relationship type
	err  error
}

// assignment is `name = value`; the value may run over several lines.
type assignment struct{ name, value string }

func (e *hclExporter) block(indent, blockType string, grammar *blockType, wire kinds.Value) string {
	header, inner := blockType, indent+"  "
	for _, label := range grammar.labels {
		header += " " + kinds.Quote(wire.Get(label).Scalar())
	}
	var parts []string
	if arguments := e.arguments(inner, grammar, wire); len(arguments) > 0 {
		parts = append(parts, aligned(inner, arguments))
	}
	for _, f := range grammar.fields {
		nested := valueAt(wire, f.path)
		if !f.isBlock() || nested.IsNull() {
			continue
		}
		if f.form == singleBlock {
			nested = kinds.List(nested)
		}
		for _, body := range nested.Elements() {
			parts = append(parts, e.block(inner, f.name, f.inner, body))
		}
	}
	if len(parts) == 0 {
		return indent + header + " {}\n"
	}
	return indent + header + " {\n" + strings.Join(parts, "\n") + indent + "}\n"
}

func valueAt(wire kinds.Value, path []string) kinds.Value {
	for _, step := range path {
		wire = wire.Get(step)
	}
	return wire
}

func (e *hclExporter) arguments(indent string, grammar *blockType, wire kinds.Value) []assignment {
	var arguments []assignment
	// A metric's source is written either in parts or, if it is none that we compute, whole.
	inParts := (&kinds.Metric{Source: wire.Get("source")}).IsComputed()
	for _, f := range grammar.fields {
		value := valueAt(wire, f.path)
		if !f.isBlock() && !value.IsNull() && !slices.Contains(grammar.labels, f.path[0]) && (f.path[0] != "source" || inParts == (len(f.path) > 1)) {
			arguments = append(arguments, assignment{f.name, e.argument(indent, &f, value, wire)})
		}
	}
	for key, value := range wire.Members() {
		if slices.Contains(grammar.labels, key) || slices.ContainsFunc(grammar.fields, func(f field) bool { return f.path[0] == key }) {
			continue
		}
		if !kinds.IsIdentifier(key) {
			e.err = fmt.Errorf("HCL has no way to write the key %s; export as YAML or JSON instead", kinds.Quote(key))
		}
		arguments = append(arguments, assignment{key, layOut(indent, value)})
	}
	// Long values go last, so that the short ones line up.
	slices.SortStableFunc(arguments, func(a, b assignment) int {
		return min(strings.Count(a.value, "\n"), 1) - min(strings.Count(b.value, "\n"), 1)
	})
	return arguments
}

func (e *hclExporter) argument(indent string, f *field, value, wire kinds.Value) string {
	switch {
	case f.form == reference && f.target != kinds.KindEntity:
		return spellReference(f.target, value)
	case f.form == edgeEnd:
		ends := e.ends[wire.Get("relationshipType").Scalar()]
		return kinds.EntityAddress(ends[slices.Index([]string{"from", "to"}, f.name)], value.Scalar()).String()
	case f.form == typeName && !strings.ContainsAny(value.Scalar(), `"{`):
		return strings.Replace(value.Scalar(), "boolean", "bool", 1)
	case f.form == mappingSource:
		return value.Scalar()
	case f.form == mappingSources:
		return braced(indent, value, func(_ string, text kinds.Value) string { return text.Scalar() })
	case f.form == keyedObjects:
		return braced(indent, value, func(indent string, object kinds.Value) string {
			return e.argument(indent, &field{form: keyedObject, inner: f.inner}, object, wire)
		})
	case f.form == keyedObject && value.Shape() == kinds.ObjectShape && value.Len() > 0:
		labelless := &blockType{fields: f.inner.fields}
		return "{\n" + aligned(indent+"  ", e.arguments(indent+"  ", labelless, value)) + indent + "}"
	}
	return layOut(indent, value)
}

func spellReference(target kinds.Kind, value kinds.Value) string {
	if value.Shape() == kinds.TextShape && kinds.CheckName(value.Scalar()) == nil {
		return kinds.Named(target, value.Scalar()).String()
	}
	if value.Shape() != kinds.ListShape {
		return spellHCL(value)
	}
	var names []string
	for _, name := range value.Elements() {
		names = append(names, spellReference(target, name))
	}
	return "[" + strings.Join(names, ", ") + "]"
}

// layOut spells a value on one line if that is short, and else over several.
func layOut(indent string, value kinds.Value) string {
	const maxLine = 72
	if value.Len() == 0 || value.Size() <= maxLine {
		return spellHCL(value)
	}
	if value.Shape() == kinds.ObjectShape {
		return braced(indent, value, layOut)
	}
	var list strings.Builder
	for _, element := range value.Elements() {
		list.WriteString(indent + "  " + layOut(indent+"  ", element) + ",\n")
	}
	return "[\n" + list.String() + indent + "]"
}

func braced(indent string, object kinds.Value, spell func(indent string, value kinds.Value) string) string {
	if object.Len() == 0 {
		return "{}"
	}
	members := make([]assignment, 0, object.Len())
	for key, value := range object.Members() {
		members = append(members, assignment{spellHCLKey(key), spell(indent+"  ", value)})
	}
	return "{\n" + aligned(indent+"  ", members) + indent + "}"
}

// aligned lines up the equals signs of each run of one-line values, as fmt does.
// It does not call the formatter, which would respell a mapping's expressions and so change them.
func aligned(indent string, assignments []assignment) string {
	var out strings.Builder
	for start, end := 0, 0; start < len(assignments); start = end {
		width := 0
		for ; end < len(assignments) && !strings.Contains(assignments[end].value, "\n"); end++ {
			width = max(width, utf8.RuneCountInString(assignments[end].name))
		}
		end = max(end, start+1)
		for _, a := range assignments[start:end] {
			out.WriteString(indent + a.name + strings.Repeat(" ", max(0, width-utf8.RuneCountInString(a.name))) + " = " + a.value + "\n")
		}
	}
	return out.String()
}
