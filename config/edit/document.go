package edit

import (
	"terrantula/config/document"
	"terrantula/config/value"
)

func openDocument(text []byte, format document.Format) (value.Value, layout, error) {
	val, tree, err := document.DecodeWithTree(text, format)
	if err != nil {
		return val, nil, err
	}
	return val, literalLayout{text, DocumentLiteral(text, tree)}, nil
}

// documentSyntaxes has the syntax for each style that a node can have.
var documentSyntaxes = func() map[document.Style]*Syntax {
	syntaxes := map[document.Style]*Syntax{}
	for _, format := range []document.Format{document.JSON, document.YAML} {
		for _, quote := range []byte{0, '"', '\''} {
			style := document.Style{Format: format, Quote: quote}
			syntaxes[style] = &Syntax{
				PrintValue: style.Value, PrintMember: style.Member, NeedsCommas: true, oneLine: format == document.YAML,
			}
		}
	}
	return syntaxes
}()

// DocumentLiteral returns the literal for a node of a YAML or JSON text.
func DocumentLiteral(text []byte, n *document.Node) *Literal {
	style := document.Style{Format: n.Format}
	if n.Replaceable && n.Shape == value.TextShape && (text[n.Start] == '"' || text[n.Start] == '\'') {
		style.Quote = text[n.Start]
	}
	l := &Literal{
		Syntax: documentSyntaxes[style], Position: n.Position, Start: n.Start, End: n.End,
		Plain: n.Replaceable, Shape: n.Shape, FixedKeys: !n.Replaceable, Key: n.Key, KeyStart: n.KeyStart,
	}
	switch {
	case n.Shared:
		l.form = shared
	case n.Shape >= value.ListShape && text[n.Start] != '[' && text[n.Start] != '{':
		l.form = indented
	}
	for _, node := range n.Children {
		child := DocumentLiteral(text, node)
		if n.Shape == value.ListShape {
			child.KeyStart = child.Start
		}
		l.Children = append(l.Children, child)
	}
	return l
}
