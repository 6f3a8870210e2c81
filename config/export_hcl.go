package config

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"terrantula/config/expr"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
)

// ExportHCL writes items, given in their wire form, as an HCL blueprint. It uses the same grammar table as
// loading, so it can write every field that can be read.
func ExportHCL(out io.Writer, items []value.Value) error {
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
		_, _ = buffered.WriteString(e.block("", kind.Block(), topLevel[kind.Block()],
			withoutEmptyFields(item).With("kind", value.Value{})))
		if e.err != nil {
			return fmt.Errorf("%s %s: %w", kind.Noun(), item.Get("name"), e.err)
		}
	}
	return buffered.Flush()
}

// withoutEmptyFields drops the fields that the wire form of an entity or relationship always has, if they are
// empty.
func withoutEmptyFields(item value.Value) value.Value {
	for _, key := range []string{"properties", "labels", "cells"} {
		if val, present := item.Lookup(key); present && val.Len() == 0 {
			item = item.With(key, value.Value{})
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

func (e *hclExporter) block(indent, blockType string, grammar *blockType, wire value.Value) string {
	header, inner := blockType, indent+"  "
	for _, label := range grammar.labels {
		header += " " + words.Quote(wire.Get(label).Scalar())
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
			nested = value.List(nested)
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

func valueAt(wire value.Value, path []string) value.Value {
	for _, step := range path {
		wire = wire.Get(step)
	}
	return wire
}

func (e *hclExporter) arguments(indent string, grammar *blockType, wire value.Value) []assignment {
	var arguments []assignment
	// A metric's source is written as separate arguments if the catalog can compute it, and otherwise as one
	// object.
	inParts := (&kinds.Metric{Source: wire.Get("source")}).IsComputed()
	for _, f := range grammar.fields {
		val := valueAt(wire, f.path)
		isUnusedSourceForm := f.path[0] == "source" && inParts != (len(f.path) > 1)
		if !f.isBlock() && !val.IsNull() && !slices.Contains(grammar.labels, f.path[0]) && !isUnusedSourceForm {
			arguments = append(arguments, assignment{f.name, e.argument(indent, &f, val, wire)})
		}
	}
	for key, val := range wire.Members() {
		if slices.Contains(grammar.labels, key) ||
			slices.ContainsFunc(grammar.fields, func(f field) bool { return f.path[0] == key }) {
			continue
		}
		if !words.IsIdentifier(key) {
			e.err = fmt.Errorf("HCL has no way to write the key %s; export as YAML or JSON instead", words.Quote(key))
		}
		arguments = append(arguments, assignment{key, layOut(indent, val)})
	}
	// Long values go last, so that the short ones line up.
	slices.SortStableFunc(arguments, func(a, b assignment) int {
		return min(strings.Count(a.value, "\n"), 1) - min(strings.Count(b.value, "\n"), 1)
	})
	return arguments
}

func (e *hclExporter) argument(indent string, f *field, val, wire value.Value) string {
	switch {
	case f.form == reference && f.target != kinds.KindEntity:
		return printReference(f.target, val)
	case f.form == relationshipEnd:
		ends := e.ends[wire.Get("relationshipType").Scalar()]
		return kinds.EntityAddress(ends[slices.Index([]string{"from", "to"}, f.name)], val.Scalar()).String()
	case f.form == typeName && !strings.ContainsAny(val.Scalar(), `"{`):
		return strings.Replace(val.Scalar(), "boolean", "bool", 1)
	case f.form == mappingSource:
		return val.Scalar()
	case f.form == mappingSources || f.form == normalizers:
		return braced(indent, val, func(_ string, text value.Value) string { return text.Scalar() })
	case f.form == keyedObjects:
		return braced(indent, val, func(indent string, object value.Value) string {
			return e.argument(indent, &field{form: keyedObject, inner: f.inner}, object, wire)
		})
	case f.form == keyedObject && val.Shape() == value.ObjectShape && val.Len() > 0:
		labelless := &blockType{fields: f.inner.fields}
		return "{\n" + aligned(indent+"  ", e.arguments(indent+"  ", labelless, val)) + indent + "}"
	}
	return layOut(indent, val)
}

func printReference(target kinds.Kind, val value.Value) string {
	if val.Shape() == value.TextShape && kinds.CheckName(val.Scalar()) == nil {
		return kinds.Named(target, val.Scalar()).String()
	}
	if val.Shape() != value.ListShape {
		return expr.Print(val)
	}
	var names []string
	for _, name := range val.Elements() {
		names = append(names, printReference(target, name))
	}
	return "[" + strings.Join(names, ", ") + "]"
}

// layOut formats a value on one line if it is short, and otherwise over several.
func layOut(indent string, val value.Value) string {
	const maxLine = 72
	if val.Len() == 0 || val.Size() <= maxLine {
		return expr.Print(val)
	}
	if val.Shape() == value.ObjectShape {
		return braced(indent, val, layOut)
	}
	var list strings.Builder
	for _, element := range val.Elements() {
		list.WriteString(indent + "  " + layOut(indent+"  ", element) + ",\n")
	}
	return "[\n" + list.String() + indent + "]"
}

func braced(indent string, object value.Value, printValue func(indent string, val value.Value) string) string {
	if object.Len() == 0 {
		return "{}"
	}
	members := make([]assignment, 0, object.Len())
	for key, val := range object.Members() {
		members = append(members, assignment{expr.PrintKey(key), printValue(indent+"  ", val)})
	}
	return "{\n" + aligned(indent+"  ", members) + indent + "}"
}

// aligned lines up the equals signs of consecutive one-line values, as fmt does. It does not call the formatter,
// because that would reformat a mapping's expressions, which are stored as text, and so change them.
func aligned(indent string, assignments []assignment) string {
	var out strings.Builder
	for start, end := 0, 0; start < len(assignments); start = end {
		width := 0
		for ; end < len(assignments) && !strings.Contains(assignments[end].value, "\n"); end++ {
			width = max(width, utf8.RuneCountInString(assignments[end].name))
		}
		end = max(end, start+1)
		for _, a := range assignments[start:end] {
			out.WriteString(indent + a.name + strings.Repeat(" ", max(0, width-utf8.RuneCountInString(a.name))) +
				" = " + a.value + "\n")
		}
	}
	return out.String()
}
