package config

import (
	"bytes"
	"cmp"
	"context"
	"regexp"
	"slices"
	"sort"

	"terrantula/config/document"
	"terrantula/config/kinds"
	"terrantula/config/value"
)

// documentFile is a YAML or JSON file that is read again, to show findings in it or to edit it.
type documentFile struct {
	path       string
	source     []byte
	format     document.Format
	lineStarts []int  // nil until a line is asked for
	secret     []bool // by line
}

// openDocuments gives a file that cannot be read no text.
func openDocuments(path string) *documentFile {
	source, _ := readText(path)
	return &documentFile{path: path, source: source, format: formatOf(path)}
}

func (f *documentFile) each(visit func(document.Document)) error {
	return document.Read(context.Background(), f.source, f.format, visit)
}

func (f *documentFile) narrow(findings []*kinds.Finding) {
	byStart := map[document.Position][]*kinds.Finding{}
	for _, finding := range findings {
		start := positionOf(*finding.Range)
		byStart[start] = append(byStart[start], finding)
	}
	// If the file no longer parses, the findings stay where they are.
	_ = f.each(func(d document.Document) {
		if len(byStart[d.Position]) == 0 {
			return
		}
		tree := d.Tree()
		for _, finding := range byStart[d.Position] {
			node, _ := followField(d.Value, tree, value.PointerSteps(finding.Path))
			*finding = finding.At(rangeIn(f.path, node.Place()))
		}
	})
}

// followField follows steps into an item's flat form, wherever the document's
// shape puts them. It reports whether they led all the way.
func followField(v value.Value, tree *document.Node, steps []string) (*document.Node, bool) {
	node, taken := tree.Follow(steps...)
	for _, wrapper := range []string{"metadata", "spec"} {
		if inner := tree.Child(wrapper); inner != nil && isWrapped(v) {
			if other, further := inner.Follow(steps...); further > taken {
				node, taken = other, further
			}
		}
	}
	// A property or metric may be given by its name, as HCL labels it.
	if taken < len(steps) && node.Shape == value.ListShape {
		if i := indexOfNamed(v, steps[:taken], steps[taken]); 0 <= i && i < len(node.Children) {
			node, _ = node.Children[i].Follow(steps[taken+1:]...)
		}
	}
	return node, taken == len(steps)
}

func indexOfNamed(v value.Value, steps []string, name string) int {
	if isWrapped(v) {
		v = v.Get("spec")
	}
	for _, step := range steps {
		v = v.Get(step)
	}
	for i, element := range v.Elements() {
		if element.Get("name").Scalar() == name {
			return i
		}
	}
	return -1
}

// These work on text, since the lines that are shown are often those that do not parse.
var (
	kindField    = regexp.MustCompile(`kind[^\w\n]{1,40}(\w+)`)
	valueField   = regexp.MustCompile(`(?i)\bvalue\W?\s*[:=]|:\\/\\/.*[@?]|\b(?:token|password|authorization)'\s*:`)
	harmlessLine = regexp.MustCompile(`^[\s-]*"?(?:kind|name|apiVersion)"?: *"?[\w./-]+"?,?\s*$`)
)

// maxSnippetBytes keeps a minified file from being shown, or searched, as one line.
const maxSnippetBytes = 4 << 10

// line returns a line that is safe to show.
func (f *documentFile) line(number int) (string, bool) {
	if f.lineStarts == nil {
		f.lineStarts = document.LineStarts(f.source, f.format)
		f.markSecrets()
	}
	if number < 1 || number >= len(f.lineStarts) {
		return "", false
	}
	line := bytes.TrimRight(f.lineText(number), document.LineBreaks)
	if len(line) > maxSnippetBytes || f.secret[number] && !harmlessLine.Match(line) || credentials.Match(line) || valueField.Match(line) {
		return "", false
	}
	return string(line), true
}

func (f *documentFile) lineText(number int) []byte {
	return f.source[f.lineStarts[number-1]:f.lineStarts[number]]
}

// markSecrets marks the lines of every document that may be a Secret.
func (f *documentFile) markSecrets() {
	f.secret = make([]bool, len(f.lineStarts)+1)
	var mentions []int
	for number := 1; number < len(f.lineStarts); number++ {
		if mentionsSecret(f.lineText(number)) {
			mentions = append(mentions, number)
		}
	}
	if len(mentions) == 0 && !bytes.Contains(f.source, []byte("Secret")) {
		return
	}
	spans := f.spans()
	for i, span := range spans {
		last := len(f.lineStarts) - 1
		if i+1 < len(spans) {
			if last = spans[i+1].Line; f.startsItsLine(spans[i+1].Position) {
				last--
			}
		}
		next := sort.SearchInts(mentions, span.Line)
		if span.isSecret || next < len(mentions) && mentions[next] <= last {
			for number := span.Line; number <= last; number++ {
				f.secret[number] = true
			}
		}
	}
}

func mentionsSecret(line []byte) bool {
	return slices.ContainsFunc(kindField.FindAllSubmatch(bytes.ToLower(line), -1), func(match [][]byte) bool {
		return resembles(string(match[1]), "secret")
	})
}

// span is the text from a place up to the next span.
type span struct {
	document.Position
	isSecret bool
}

// spans divides the file by its documents or, if it does not parse, at each "---".
func (f *documentFile) spans() []span {
	spans := []span{{Position: document.Position{Line: 1, Column: 1}}}
	err := f.each(func(d document.Document) {
		spans = append(spans, span{d.Position, d.Value.Get("kind").Scalar() == kinds.KindSecret.String()})
	})
	if err != nil {
		spans = spans[:1]
		for number := 1; number < len(f.lineStarts); number++ {
			if string(bytes.TrimRight(f.lineText(number), " \r\n")) == "---" {
				spans = append(spans, span{Position: document.Position{Line: number, Column: 1}})
			}
		}
	}
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column)) })
	return spans
}

func (f *documentFile) startsItsLine(at document.Position) bool {
	line := f.lineText(min(at.Line, len(f.lineStarts)-1))
	return at.Column-1 <= len(line)-len(bytes.TrimLeft(line, " \t-,[]}"))
}
