package edit

import (
	"bytes"
	"slices"
	"strings"

	"terrantula/config/document"
	"terrantula/config/value"
)

// Literal is a value as it is written in a file, in any syntax that has lists and objects.
type Literal struct {
	document.Position
	Syntax     *Syntax
	Start, End int  // bytes of the value
	Plain      bool // it contains no expression, so it may be replaced whole
	// Shape is list or object if its children are written out.
	Shape    value.Shape
	Children []*Literal
	// FixedKeys means that members may be changed, but not added or removed.
	FixedKeys bool
	Key       string // as a child of an object
	KeyStart  int
}

// Syntax describes how one file format writes values.
type Syntax struct {
	PrintValue  func(value.Value) string // on one line
	PrintMember func(key string, val value.Value) string
	// NeedsCommas is false where a line break is enough between members.
	NeedsCommas bool
}

// Change returns the smallest splices that turn the literal from one value into another.
func (l *Literal) Change(source []byte, from, to value.Value) (splices []Splice, ok bool) {
	switch {
	case l == nil:
		return nil, false
	case from.Equal(to):
		return nil, true
	case l.Shape == value.ObjectShape && to.Shape() == value.ObjectShape:
		splices, ok = l.changeMembers(source, from, to)
	case l.Shape == value.ListShape && to.Shape() == value.ListShape && to.Len() == len(l.Children):
		ok = true
		for i, child := range l.Children {
			own, childOK := child.Change(source, from.Index(i), to.Index(i))
			splices = append(splices, own...)
			ok = ok && childOK
		}
	}
	if ok {
		return splices, true
	}
	return []Splice{{l.Start, l.End, l.Syntax.PrintValue(to)}}, l.Plain
}

// changeMembers edits an object in place, so that its layout and comments stay.
func (l *Literal) changeMembers(source []byte, from, to value.Value) (splices []Splice, ok bool) {
	if l.FixedKeys && !slices.Equal(from.Keys(), to.Keys()) {
		return nil, false
	}
	var last *Literal // the last member that is kept
	for _, child := range l.Children {
		if val, stays := to.Lookup(child.Key); stays {
			own, ok := child.Change(source, from.Get(child.Key), val)
			if !ok {
				return nil, false
			}
			splices = append(splices, own...)
			last = child
		}
	}
	if last == nil {
		return nil, false
	}
	for i, child := range l.Children {
		if _, stays := to.Lookup(child.Key); !stays {
			splices = append(splices, l.remove(source, i, child.Start > last.Start))
		}
	}
	for key, val := range to.Members() {
		if !slices.ContainsFunc(l.Children, func(child *Literal) bool { return child.Key == key }) {
			splices = append(splices, last.insertAfter(source, l.Syntax.PrintMember(key, val)))
		}
	}
	return splices, true
}

// remove returns the splice that deletes a member. It deletes whole lines if the member has them to itself, and
// otherwise the member and one separator.
func (l *Literal) remove(source []byte, index int, trailing bool) Splice {
	child := l.Children[index]
	if indent, _, lineEnd := child.ownLines(source); lineEnd > 0 && (!trailing || !l.Syntax.NeedsCommas) {
		return Splice{start: child.KeyStart - len(indent), end: lineEnd}
	}
	if trailing {
		return Splice{start: l.Children[index-1].End, end: child.End}
	}
	return Splice{start: child.KeyStart, end: l.Children[index+1].KeyStart}
}

func (l *Literal) insertAfter(source []byte, member string) Splice {
	indent, lineBreak, lineEnd := l.ownLines(source)
	switch {
	case lineEnd == 0:
		return Splice{l.End, l.End, ", " + member}
	case l.Syntax.NeedsCommas:
		return Splice{l.End, l.End, "," + lineBreak + indent + member}
	}
	return Splice{lineEnd, lineEnd, indent + member + lineBreak}
}

// ownLines returns the layout of a member that shares its lines with nothing but a comma and a comment. For any
// other member, lineEnd is 0.
func (l *Literal) ownLines(source []byte) (indent, lineBreak string, lineEnd int) {
	indent = string(source[bytes.LastIndexByte(source[:l.KeyStart], '\n')+1 : l.KeyStart])
	tail, _, ended := bytes.Cut(source[l.End:], []byte("\n"))
	rest := strings.TrimLeft(string(tail), " \t\r,")
	if !ended || strings.TrimSpace(indent) != "" || rest != "" && rest[0] != '#' && !strings.HasPrefix(rest, "//") {
		return "", "", 0
	}
	lineBreak = "\n"
	if bytes.HasSuffix(tail, []byte("\r")) {
		lineBreak = "\r\n"
	}
	return indent, lineBreak, l.End + len(tail) + 1
}
