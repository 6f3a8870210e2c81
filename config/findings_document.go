package config

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"sort"

	"terrantula/config/document"
	"terrantula/config/kinds"
	"terrantula/config/value"
)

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

// These patterns match raw text, because the lines that are shown are often the ones that do not parse.
var (
	kindField    = regexp.MustCompile(`kind[^\w\n]{1,40}(\w+)`)
	valueField   = regexp.MustCompile(`(?i)\bvalue\W?\s*[:=]|:\\/\\/.*[@?]|\b(?:token|password|authorization)'\s*:`)
	notifyField  = regexp.MustCompile(`\bnotify\W?\s*:\s*(?:[\[{#&]|$)`)
	harmlessLine = regexp.MustCompile(`^[\s-]*"?(?:kind|name|apiVersion)"?: *"?[\w./-]+"?,?\s*$`)
)

// maxSnippetBytes keeps a minified file from being shown, or searched, as one line.
const maxSnippetBytes = 4 << 10

// line returns a line of the file. It reports false if the line does not exist or is not safe to show.
func (f *documentFile) line(number int) (string, bool) {
	if f.lineStarts == nil {
		f.lineStarts = document.LineStarts(f.source, f.format)
		f.markSecrets()
	}
	if number < 1 || number >= len(f.lineStarts) {
		return "", false
	}
	line := bytes.TrimRight(f.lineText(number), document.LineBreaks)
	if len(line) > maxSnippetBytes || f.secret[number] && !harmlessLine.Match(line) || credentials.Match(line) ||
		valueField.Match(line) {
		return "", false
	}
	return string(line), true
}

func (f *documentFile) lineText(number int) []byte {
	return f.source[f.lineStarts[number-1]:f.lineStarts[number]]
}

// markSecrets marks the lines of every document that may be a Secret, or have a notify.
func (f *documentFile) markSecrets() {
	f.secret = make([]bool, len(f.lineStarts)+1)
	var mentions []int
	for number := 1; number < len(f.lineStarts); number++ {
		if line := f.lineText(number); mentionsSecret(line) || notifyField.Match(line) {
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
			last = spans[i+1].Line
			if f.startsItsLine(spans[i+1].Position) {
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

// span is the text from a position up to the start of the next span.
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
	slices.SortStableFunc(spans, func(a, b span) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	return spans
}

func (f *documentFile) startsItsLine(at document.Position) bool {
	line := f.lineText(min(at.Line, len(f.lineStarts)-1))
	return at.Column-1 <= len(line)-len(bytes.TrimLeft(line, " \t-,[]}"))
}
