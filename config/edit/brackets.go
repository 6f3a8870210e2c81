package edit

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"terrantula/config/value"
)

// resize returns the splices that remove children of a collection in brackets, and add printed ones at its end.
// At least one child must stay.
func (l *Literal) resize(source []byte, removed []bool, added []string) (splices []Splice) {
	last := len(removed) - 1
	for removed[last] {
		last--
	}
	kept, final := l.Children[last], l.Children[len(removed)-1]
	_, keptEnd := kept.ownLines(source)
	// If the last child that stays and all after it have their own lines, the end is edited by whole lines.
	byLines := !slices.ContainsFunc(l.Children[last:], func(child *Literal) bool {
		_, lineEnd := child.ownLines(source)
		return lineEnd == 0
	})
	for i, child := range l.Children {
		switch indent, lineEnd := child.ownLines(source); {
		case !removed[i]:
		case lineEnd > 0 && (i < last || byLines):
			splices = append(splices, Splice{start: child.KeyStart - len(indent), end: lineEnd})
		case i < last:
			splices = append(splices, Splice{start: child.KeyStart, end: l.Children[i+1].KeyStart})
		default:
			splices = append(splices, Splice{start: l.Children[i-1].End, end: child.End})
		}
	}
	if !byLines {
		for _, text := range added {
			splices = append(splices, Splice{final.End, final.End, ", " + text})
		}
		return splices
	}

	hasFinalComma := final.commaEnd(source) > 0
	separated := l.needsCommas() || hasFinalComma
	switch commaEnd := kept.commaEnd(source); {
	case len(added) > 0 && separated && commaEnd == 0:
		splices = append(splices, Splice{kept.End, kept.End, ","})
	case len(added) == 0 && !hasFinalComma && commaEnd > 0:
		splices = append(splices, Splice{start: commaEnd - 1, end: commaEnd})
	}
	indent, _ := kept.ownLines(source)
	lines := joinLines(added, separated, hasFinalComma)
	return append(splices, Splice{keptEnd, keptEnd, indentLines(lines, indent, lineBreakOf(source[kept.End:]))})
}

// refill is resize where no child stays. It fails unless the children and the closing bracket have their own lines.
func (l *Literal) refill(source []byte, added []string) (splices []Splice, ok bool) {
	closerIndent, startsLine := indentBefore(source, max(l.End-1, 0))
	at, indent := l.End-1-len(closerIndent), closerIndent+cmp.Or(firstIndent(source), "  ")
	if l.form == wholeFile {
		at, indent, startsLine = len(source), "", true
	}
	for _, child := range l.Children {
		own, lineEnd := child.ownLines(source)
		if lineEnd == 0 {
			return nil, false
		}
		splices = append(splices, Splice{start: child.KeyStart - len(own), end: lineEnd})
	}
	lines := indentLines(joinLines(added, l.needsCommas(), false), indent, lineBreakOf(source))
	return append(splices, Splice{at, at, lines}), startsLine
}

func (l *Literal) needsCommas() bool { return l.Syntax.NeedsCommas || l.Shape == value.ListShape }

// commaEnd returns the offset after the comma that follows a value on its line, or 0.
func (l *Literal) commaEnd(source []byte) int {
	rest, found := bytes.CutPrefix(bytes.TrimLeft(source[l.End:], " \t"), []byte(","))
	if !found {
		return 0
	}
	return len(source) - len(rest)
}

// ownLines returns the layout of a child that shares its lines with nothing but a comma and a comment. For any
// other child, lineEnd is 0.
func (l *Literal) ownLines(source []byte) (indent string, lineEnd int) {
	indent, startsLine := indentBefore(source, l.KeyStart)
	rest := bytes.TrimLeft(source[l.End:], " \t\r,")
	if !startsLine || len(rest) == 0 || rest[0] != '\n' && rest[0] != '#' && !bytes.HasPrefix(rest, []byte("//")) {
		return "", 0
	}
	length := bytes.IndexByte(rest, '\n')
	if length < 0 {
		return "", 0
	}
	return indent, len(source) - len(rest) + length + 1
}

// printLines writes a value with each member on a line of its own. A list of scalars stays on one line.
func (s *Syntax) printLines(v value.Value, unit string) string {
	var children []string
	isFlat := v.Shape() != value.ObjectShape
	for _, element := range v.Elements() {
		children = append(children, s.printLines(element, unit))
		isFlat = isFlat && element.Len() == 0
	}
	for key, member := range v.Members() {
		children = append(children, s.printKey(key)+s.printLines(member, unit))
	}
	switch {
	case isFlat || v.Len() == 0 || s.oneLine:
		return s.PrintValue(v)
	case v.Shape() == value.ListShape:
		return "[\n" + indentLines(joinLines(children, true, false), unit, "\n") + "]"
	}
	text := "{\n" + indentLines(joinLines(children, s.NeedsCommas, false), unit, "\n") + "}"
	if s.align != nil {
		return string(s.align([]byte(text)))
	}
	return text
}

// printKey returns what stands before a member's value.
func (s *Syntax) printKey(key string) string {
	return strings.TrimSuffix(s.PrintMember(key, value.Value{}), "null")
}
