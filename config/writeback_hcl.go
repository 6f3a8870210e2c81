package config

import (
	"bytes"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
)

var hclSyntax = &syntax{printValue: printHCL, printMember: printHCLMember}

// stepSyntax writes a name as a step of an address.
var stepSyntax = &syntax{printValue: func(name value.Value) string {
	if words.IsIdentifier(name.Scalar()) {
		return "." + name.Scalar()
	}
	return "[" + printHCL(name) + "]"
}}

func (f *hclFile) text() []byte { return f.source }

func (f *hclFile) literalAt(item kinds.Range, steps []string) *literal {
	index := f.statementAt(item.Line)
	if index < 0 {
		return nil
	}
	body, diagnostics := f.parse(f.Statements[index], f.Statements[index])
	if diagnostics.HasErrors() || len(body.Blocks) == 0 || startOf(body.Blocks[0].TypeRange) != item {
		return nil
	}
	block := body.Blocks[0]
	found := new(locator).locate(block, steps)
	// Under for_each a literal belongs to every item of the block.
	if found.value == nil || block.Body.Attributes[forEachArgument] != nil {
		return nil
	}
	written := withoutParentheses(found.value)
	if address := asAddress(written); address.kind() == kinds.KindEntity && len(address.steps) > 0 {
		return f.lastStepOf(address)
	}
	return f.literalOf(written)
}

func withoutParentheses(e hclsyntax.Expression) hclsyntax.Expression {
	if parentheses, ok := e.(*hclsyntax.ParenthesesExpr); ok {
		return withoutParentheses(parentheses.Expression)
	}
	return e
}

// lastStepOf returns the name at the end of an address such as entity.Cluster.us1 or entity.Cluster["us1"].
func (f *hclFile) lastStepOf(address writtenAddress) *literal {
	l := f.literalOf(address.steps[len(address.steps)-1])
	written := f.source[l.start:l.end]
	// The range of a literal step includes its dot or brackets.
	switch opening, closing := bytes.IndexByte(written, '"'), bytes.LastIndexByte(written, '"'); {
	case !l.plain:
	case bytes.HasPrefix(written, []byte(".")):
		l.syntax = stepSyntax
	case opening > 0 && len(bytes.Trim(written[:opening], "[ \t\r\n")) == 0 &&
		len(bytes.Trim(written[closing+1:], "] \t\r\n")) == 0:
		l.start, l.end = l.start+opening, l.start+closing+1
	default:
		l.plain = false // a number, or a name with a comment beside it
	}
	return l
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
		literals[i] = f.literalAt(t.item, t.steps())
	}
	return literals
}
