package edit

import (
	"bytes"
	"regexp"
	"strings"

	"terrantula/config/value"
)

// entry is the range of a member or an element of a YAML collection without brackets. It starts at the key or the
// dash, and ends after the line break of its last line.
type entry struct{ start, end int }

var (
	dash           = regexp.MustCompile(`^-\s`)
	documentMarker = regexp.MustCompile(`^(?:---|\.\.\.)\s`)
	// entryHead is a dash, or a key with its colon.
	entryHead = regexp.MustCompile(`^(-|(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|.*?)[ \t]*:)(?:[ \t]+(#.*)|\s)`)
)

// entries returns the range of each child, and the column of the keys or dashes. The parser does not say where a
// value ends, so this goes by indentation. A child that comes from a merge key has an empty range.
func (l *Literal) entries(source []byte) (ofChildren []entry, column, end int) {
	column = l.Start - (bytes.LastIndexByte(source[:l.Start], '\n') + 1)
	var found []entry
	offset := l.Start
scan:
	for line := range bytes.Lines(source[l.Start:]) {
		start, content := offset, bytes.TrimLeft(line, " ")
		indent := len(line) - len(content)
		offset += len(line)
		switch {
		case found == nil:
			found = []entry{{start, offset}}
		case len(bytes.TrimSpace(content)) == 0, content[0] == '#' && indent <= column:
		case indent > column, indent == column && l.Shape == value.ObjectShape && dash.Match(content):
			found[len(found)-1].end = offset
		case indent < column, documentMarker.Match(line), l.Shape == value.ListShape && !dash.Match(content):
			break scan
		default:
			found = append(found, entry{start + indent, offset})
		}
	}
	ofChildren = make([]entry, len(l.Children))
	if l.Shape == value.ListShape {
		copy(ofChildren, found)
		return ofChildren, column, found[len(found)-1].end
	}
	next := 0
	for i, child := range l.Children {
		for next < len(found)-1 && found[next].start < child.KeyStart {
			next++
		}
		if child.form != shared && found[next].start == child.KeyStart {
			ofChildren[i] = found[next]
		}
	}
	return ofChildren, column, found[len(found)-1].end
}

// remove returns the splice that deletes an entry. If it is on the line of an outer dash, a next entry that
// follows directly takes its place.
func (e entry) remove(source []byte, next entry) Splice {
	indent, startsLine := indentBefore(source, e.start)
	switch {
	case startsLine:
		return Splice{start: e.start - len(indent), end: e.end}
	case next.start >= e.end && len(bytes.TrimSpace(source[e.end:next.start])) == 0:
		return Splice{start: e.start, end: next.start}
	}
	return Splice{e.start, e.end, lineBreakOf(source[e.start:])}
}

// replace returns the splice that gives an entry another value. A comment after its key stays.
func (e entry) replace(source []byte, column int, syntax *Syntax, to value.Value) (Splice, bool) {
	text := source[e.start:e.end]
	head := entryHead.FindSubmatch(text)
	if head == nil {
		return Splice{}, false
	}
	first, rest, _ := strings.Cut(printEntry(syntax, string(head[1]), to, firstIndent(source)), "\n")
	comment, lineBreak := string(head[2]), lineBreakOf(text)
	if comment != "" {
		first += " " + strings.TrimSuffix(comment, "\r")
	}
	return Splice{e.start, e.end, first + lineBreak + indentLines(rest, strings.Repeat(" ", column), lineBreak)}, true
}

// printEntry writes a dash, or a key with its colon, and then a value without brackets.
func printEntry(syntax *Syntax, head string, v value.Value, unit string) string {
	if v.Len() == 0 {
		return head + " " + syntax.PrintValue(v)
	}
	var children []string
	for _, element := range v.Elements() {
		children = append(children, printEntry(syntax, "-", element, unit))
	}
	for key, member := range v.Members() {
		children = append(children, printEntry(syntax, strings.TrimSpace(syntax.printKey(key)), member, unit))
	}
	lines := strings.Join(children, "\n")
	if head == "-" {
		return "- " + strings.ReplaceAll(lines, "\n", "\n  ")
	} else if unit == "" {
		unit = "  "
	}
	return head + strings.ReplaceAll("\n"+lines, "\n", "\n"+unit)
}
