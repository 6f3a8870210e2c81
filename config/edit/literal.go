package edit

import (
	"errors"
	"slices"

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
	KeyStart  int    // in a list, the same as Start

	form  form
	byKey map[string]*Literal
}

// form is how a literal is set apart from the text around it.
type form uint8

const (
	inline    form = iota // a scalar, or a collection in brackets
	indented              // a YAML collection without brackets
	wholeFile             // the assignments of a .tfvars file
	shared                // YAML with an anchor, which is never edited
)

var errNotReplaceable = errors.New(
	"YAML that is empty, spans several lines, has a tag or is shared through an anchor must be edited by hand")

// Syntax describes how one file format writes values.
type Syntax struct {
	PrintValue  func(value.Value) string // on one line
	PrintMember func(key string, val value.Value) string
	// NeedsCommas is false where a line break is enough between members.
	NeedsCommas bool

	oneLine bool                      // brackets that span lines could not be edited again
	align   func(lines []byte) []byte // formats a new member that has several lines, if the format has rules for that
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
	removed, written := make([]bool, len(l.Children)), map[string]bool{}
	for i, child := range l.Children {
		val, stays := to.Lookup(child.Key)
		removed[i], written[child.Key] = !stays, true
		if stays {
			own, ok := child.Change(source, from.Get(child.Key), val)
			if !ok {
				return nil, false
			}
			splices = append(splices, own...)
		}
	}
	if !slices.Contains(removed, false) {
		return nil, false
	}
	var added []string
	for key, val := range to.Members() {
		if !written[key] {
			added = append(added, l.Syntax.PrintMember(key, val))
		}
	}
	return append(splices, l.resize(source, removed, added)...), true
}

// literalLayout is the layout of YAML, JSON or .tfvars.
type literalLayout struct {
	text []byte
	root *Literal
}

func (l literalLayout) set(steps []string, from, to value.Value) (Change, error) {
	at := l.root
	for _, step := range steps {
		child := at.child(step)
		if child == nil {
			return Change{Position: at.Position}, errNotReplaceable
		}
		at = child
	}
	splices, ok := at.Change(l.text, from, to)
	if !ok {
		return Change{Position: at.Position}, errNotReplaceable
	}
	return Change{Position: at.Position, value: to, splices: splices}, nil
}

// child returns a member by its key or an element by its index, or nil.
func (l *Literal) child(step string) *Literal {
	if i, exists := indexOf(step, len(l.Children)); exists && l.Shape == value.ListShape {
		return l.Children[i]
	}
	if l.byKey == nil && l.Shape == value.ObjectShape {
		l.byKey = make(map[string]*Literal, len(l.Children))
		for _, child := range l.Children {
			l.byKey[child.Key] = child
		}
	}
	return l.byKey[step]
}
