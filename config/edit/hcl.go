package edit

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"terrantula/config/document"
	"terrantula/config/expr"
	"terrantula/config/prescan"
	"terrantula/config/value"
)

var hclSyntax = &Syntax{PrintValue: expr.Print, PrintMember: expr.PrintMember, align: hclwrite.Format}

// HCLLiteral returns the literal for an expression in an HCL text.
func HCLLiteral(source []byte, e hclsyntax.Expression) *Literal {
	span := e.Range()
	l := &Literal{
		Position: document.Position{Line: span.Start.Line, Column: span.Start.Column},
		Syntax:   hclSyntax, Start: span.Start.Byte, End: span.End.Byte,
	}
	switch e := e.(type) {
	case *hclsyntax.ObjectConsExpr:
		l.Shape, l.Plain = value.ObjectShape, true
		for _, item := range e.Items {
			key, isLiteral := expr.LiteralKey(item.KeyExpr)
			if !isLiteral {
				return &Literal{Syntax: hclSyntax, Position: l.Position, Start: l.Start, End: l.End}
			}
			child := HCLLiteral(source, item.ValueExpr)
			child.Key = key
			child.KeyStart = item.KeyExpr.Range().Start.Byte
			l.Children = append(l.Children, child)
			l.Plain = l.Plain && child.Plain
		}
	case *hclsyntax.TupleConsExpr:
		l.Shape, l.Plain = value.ListShape, true
		for _, element := range e.Exprs {
			child := HCLLiteral(source, element)
			child.KeyStart = child.Start
			l.Children = append(l.Children, child)
			l.Plain = l.Plain && child.Plain
		}
	case *hclsyntax.TemplateExpr:
		l.Plain = true
		for _, part := range e.Parts {
			_, isText := part.(*hclsyntax.LiteralValueExpr)
			l.Plain = l.Plain && isText
		}
	case *hclsyntax.UnaryOpExpr:
		_, l.Plain = e.Val.(*hclsyntax.LiteralValueExpr)
	case *hclsyntax.LiteralValueExpr:
		l.Plain = true
	}
	// A heredoc's range includes the carriage return of its last line.
	if l.End > l.Start && source[l.End-1] == '\r' {
		l.End--
	}
	return l
}

// openVariables reads a .tfvars file as an object.
func openVariables(text []byte) (value.Value, layout, error) {
	outline, exceeded := prescan.File(text)
	if exceeded != nil {
		return value.Value{}, nil, fmt.Errorf("line %d: %w", exceeded.Line, exceeded.Err)
	} else if outline.Broken {
		return value.Value{}, nil, fmt.Errorf("line %d: the brackets or quotes that start here do not match",
			outline.Statements[len(outline.Statements)-1].Line)
	}
	file, problems := hclsyntax.ParseConfig(slices.Concat(text, []byte("\n")), "", hcl.InitialPos)
	if !problems.HasErrors() {
		_, problems = file.Body.JustAttributes()
	}
	if problems.HasErrors() { // the detail may quote a value
		return value.Value{}, nil, fmt.Errorf("line %d: %s", problems[0].Subject.Start.Line, problems[0].Summary)
	}
	root := &Literal{Syntax: hclSyntax, End: len(text), Shape: value.ObjectShape, form: wholeFile}
	var members []value.Member
	for name, attribute := range file.Body.(*hclsyntax.Body).Attributes {
		child := HCLLiteral(text, attribute.Expr)
		child.Key, child.KeyStart = value.Normalize(name), attribute.NameRange.Start.Byte
		root.Children = append(root.Children, child)
		members = append(members, value.Member{Key: name, Value: hclValue(text, attribute.Expr, child)})
	}
	slices.SortFunc(root.Children, func(a, b *Literal) int { return a.KeyStart - b.KeyStart })
	return value.Object(members...), literalLayout{text, root}, nil
}

// hclValue returns a literal's value. A computed part is not evaluated: its source stands for it, which is enough
// to tell that an edit has left it alone.
func hclValue(source []byte, e hclsyntax.Expression, l *Literal) value.Value {
	switch l.Shape {
	case value.ObjectShape:
		members := make([]value.Member, len(l.Children))
		for i, item := range e.(*hclsyntax.ObjectConsExpr).Items {
			members[i] = value.Member{Key: l.Children[i].Key, Value: hclValue(source, item.ValueExpr, l.Children[i])}
		}
		return value.Object(members...)
	case value.ListShape:
		elements := make([]value.Value, len(l.Children))
		for i, element := range e.(*hclsyntax.TupleConsExpr).Exprs {
			elements[i] = hclValue(source, element, l.Children[i])
		}
		return value.List(elements...)
	}
	if l.Plain {
		evaluated, problems := e.Value(nil)
		if val, err := expr.FromCty(evaluated, 1); err == nil && !problems.HasErrors() {
			return val
		}
	}
	return value.Text("${" + string(bytes.TrimSpace(source[l.Start:l.End])) + "}")
}
