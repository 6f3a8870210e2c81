package config

import (
	"bytes"
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/value"
)

// literal is a value as it is written in a file, in any syntax.
type literal struct {
	syntax     *syntax
	at         kinds.Range
	start, end int  // bytes of the value
	plain      bool // it contains no expression, so it may be replaced whole
	// shape is list or object if its children are written out in brackets.
	shape    value.Shape
	children []*literal
	// fixedKeys means that members may be changed, but not added or removed.
	fixedKeys bool
	key       string // as a child of an object
	keyStart  int
}

// syntax describes how one file format writes values.
type syntax struct {
	printValue  func(value.Value) string // on one line
	printMember func(key string, val value.Value) string
	// needsCommas is false where a line break is enough between members.
	needsCommas bool
}

// change returns the smallest splices that turn the literal from one value into another.
func (l *literal) change(source []byte, from, to value.Value) (splices []splice, ok bool) {
	switch {
	case l == nil:
		return nil, false
	case from.Equal(to):
		return nil, true
	case l.shape == value.ObjectShape && to.Shape() == value.ObjectShape:
		splices, ok = l.changeMembers(source, from, to)
	case l.shape == value.ListShape && to.Shape() == value.ListShape && to.Len() == len(l.children):
		ok = true
		for i, child := range l.children {
			own, childOK := child.change(source, from.Index(i), to.Index(i))
			splices = append(splices, own...)
			ok = ok && childOK
		}
	}
	if ok {
		return splices, true
	}
	return []splice{{l.start, l.end, l.syntax.printValue(to)}}, l.plain
}

// changeMembers edits an object in place, so that its layout and comments stay.
func (l *literal) changeMembers(source []byte, from, to value.Value) (splices []splice, ok bool) {
	if l.fixedKeys && !slices.Equal(from.Keys(), to.Keys()) {
		return nil, false
	}
	var last *literal // the last member that is kept
	for _, child := range l.children {
		if val, stays := to.Lookup(child.key); stays {
			own, ok := child.change(source, from.Get(child.key), val)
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
	for i, child := range l.children {
		if _, stays := to.Lookup(child.key); !stays {
			splices = append(splices, l.remove(source, i, child.start > last.start))
		}
	}
	for key, val := range to.Members() {
		if !slices.ContainsFunc(l.children, func(child *literal) bool { return child.key == key }) {
			splices = append(splices, last.insertAfter(source, l.syntax.printMember(key, val)))
		}
	}
	return splices, true
}

// remove returns the splice that deletes a member. It deletes whole lines if the member has them to itself, and
// otherwise the member and one separator.
func (l *literal) remove(source []byte, index int, trailing bool) splice {
	child := l.children[index]
	if indent, _, lineEnd := child.ownLines(source); lineEnd > 0 && (!trailing || !l.syntax.needsCommas) {
		return splice{start: child.keyStart - len(indent), end: lineEnd}
	}
	if trailing {
		return splice{start: l.children[index-1].end, end: child.end}
	}
	return splice{start: child.keyStart, end: l.children[index+1].keyStart}
}

func (l *literal) insertAfter(source []byte, member string) splice {
	indent, lineBreak, lineEnd := l.ownLines(source)
	switch {
	case lineEnd == 0:
		return splice{l.end, l.end, ", " + member}
	case l.syntax.needsCommas:
		return splice{l.end, l.end, "," + lineBreak + indent + member}
	}
	return splice{lineEnd, lineEnd, indent + member + lineBreak}
}

// ownLines returns the layout of a member that shares its lines with nothing but a comma and a comment. For any
// other member, lineEnd is 0.
func (l *literal) ownLines(source []byte) (indent, lineBreak string, lineEnd int) {
	indent = string(source[bytes.LastIndexByte(source[:l.keyStart], '\n')+1 : l.keyStart])
	tail, _, ended := bytes.Cut(source[l.end:], []byte("\n"))
	rest := strings.TrimLeft(string(tail), " \t\r,")
	if !ended || strings.TrimSpace(indent) != "" || rest != "" && rest[0] != '#' && !strings.HasPrefix(rest, "//") {
		return "", "", 0
	}
	lineBreak = "\n"
	if bytes.HasSuffix(tail, []byte("\r")) {
		lineBreak = "\r\n"
	}
	return indent, lineBreak, l.end + len(tail) + 1
}
