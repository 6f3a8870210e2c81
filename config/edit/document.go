package edit

import (
	"errors"

	"terrantula/config/document"
	"terrantula/config/value"
)

var errNotReplaceable = errors.New(
	"YAML that is empty, spans several lines, has a tag or is shared through an anchor must be edited by hand")

// documentLayout is the layout of YAML or JSON.
type documentLayout struct {
	text []byte
	tree *document.Node
}

func openDocument(text []byte, format document.Format) (value.Value, layout, error) {
	val, tree, err := document.DecodeWithTree(text, format)
	return val, documentLayout{text, tree}, err
}

func (l documentLayout) set(steps []string, from, to value.Value) (Change, error) {
	node, taken := l.tree.Follow(steps...)
	splices, ok := DocumentLiteral(l.text, node).Change(l.text, from, to)
	if !ok || taken < len(steps) {
		return Change{Position: node.Position}, errNotReplaceable
	}
	return Change{Position: node.Position, value: to, splices: splices}, nil
}

// DocumentLiteral returns the literal for a node of a YAML or JSON text.
func DocumentLiteral(text []byte, n *document.Node) *Literal {
	style := document.Style{Format: n.Format}
	if n.Replaceable && n.Shape == value.TextShape && (text[n.Start] == '"' || text[n.Start] == '\'') {
		style.Quote = text[n.Start]
	}
	l := &Literal{
		Syntax:   &Syntax{PrintValue: style.Value, PrintMember: style.Member, NeedsCommas: true},
		Position: n.Position, Start: n.Start, End: n.End,
		Plain: n.Replaceable, Shape: n.Shape, FixedKeys: !n.Replaceable, Key: n.Key, KeyStart: n.KeyStart,
	}
	for _, child := range n.Children {
		l.Children = append(l.Children, DocumentLiteral(text, child))
	}
	return l
}
