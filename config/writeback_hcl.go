package config

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"terrantula/config/kinds"
	"terrantula/config/value"
)

var hclSyntax = &syntax{printValue: printHCL, printMember: printHCLMember}

func (f *hclFile) text() []byte { return f.source }

func (f *hclFile) literalAt(item kinds.Range, property string) *literal {
	index := f.statementAt(item.Line)
	if index < 0 {
		return nil
	}
	body, diagnostics := f.parse(f.Statements[index], f.Statements[index])
	if diagnostics.HasErrors() || len(body.Blocks) == 0 || startOf(body.Blocks[0].TypeRange) != item {
		return nil
	}
	block := body.Blocks[0]
	found := new(locator).locate(block, []string{"properties", property})
	// Under for_each a literal belongs to every entity of the block.
	if found.value == nil || block.Body.Attributes[forEachArgument] != nil {
		return nil
	}
	return f.literalOf(found.value)
}

func (f *hclFile) literalOf(e hclsyntax.Expression) *literal {
	span := e.Range()
	l := &literal{syntax: hclSyntax, at: startOf(span), start: span.Start.Byte, end: span.End.Byte}
	switch e := e.(type) {
	case *hclsyntax.ObjectConsExpr:
		l.shape, l.plain = value.ObjectShape, true
		for _, item := range e.Items {
			key, isLiteral := literalKey(item.KeyExpr)
			if !isLiteral {
				return &literal{syntax: hclSyntax, at: l.at}
			}
			child := f.literalOf(item.ValueExpr)
			child.key = key
			child.keyStart = item.KeyExpr.Range().Start.Byte
			l.children = append(l.children, child)
			l.plain = l.plain && child.plain
		}
	case *hclsyntax.TupleConsExpr:
		l.shape, l.plain = value.ListShape, true
		for _, element := range e.Exprs {
			child := f.literalOf(element)
			l.children = append(l.children, child)
			l.plain = l.plain && child.plain
		}
	case *hclsyntax.TemplateExpr:
		l.plain = true
		for _, part := range e.Parts {
			_, isText := part.(*hclsyntax.LiteralValueExpr)
			l.plain = l.plain && isText
		}
	case *hclsyntax.UnaryOpExpr:
		_, l.plain = e.Val.(*hclsyntax.LiteralValueExpr)
	case *hclsyntax.LiteralValueExpr:
		l.plain = true
	}
	// A heredoc's range includes the carriage return of its last line.
	if l.end > l.start && f.source[l.end-1] == '\r' {
		l.end--
	}
	return l
}

func (f *hclFile) literalsAt(targets []target) []*literal {
	literals := make([]*literal, len(targets))
	for i, t := range targets {
		literals[i] = f.literalAt(t.item, t.Property)
	}
	return literals
}

// verify checks that the edited blocks still parse.
func (f *hclFile) verify(edited []byte, made []target) error {
	after := outlineHCL(f.input, edited, chunkBytes)
	if len(after.Statements) != len(f.Statements) {
		return errEditMisread
	}
	for _, t := range made {
		statement := after.Statements[f.statementAt(t.item.Line)]
		if _, diagnostics := after.parse(statement, statement); diagnostics.HasErrors() {
			return errEditMisread
		}
	}
	return nil
}
