package config

import (
	"bytes"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"terrantula/config/edit"
	"terrantula/config/expr"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
)

// stepSyntax writes a name as a step of an address.
var stepSyntax = &edit.Syntax{PrintValue: func(name value.Value) string {
	if words.IsIdentifier(name.Scalar()) {
		return "." + name.Scalar()
	}
	return "[" + expr.Print(name) + "]"
}}

func (f *hclFile) text() []byte { return f.source }

// blockAt parses the block that starts at a place. It returns nil if there is none.
func (f *hclFile) blockAt(at kinds.Range) *hclsyntax.Block {
	index := f.statementAt(at.Line)
	if index < 0 {
		return nil
	}
	body, diagnostics := f.parse(f.Statements[index], f.Statements[index])
	if diagnostics.HasErrors() || len(body.Blocks) == 0 || startOf(body.Blocks[0].TypeRange) != at {
		return nil
	}
	return body.Blocks[0]
}

func (f *hclFile) literalIn(block *hclsyntax.Block, steps []string) *edit.Literal {
	// Under for_each a literal belongs to every item of the block.
	if block == nil || block.Body.Attributes[forEachArgument] != nil {
		return nil
	}
	found := new(locator).locate(block, steps)
	if found.value == nil {
		return nil
	}
	written := withoutParentheses(found.value)
	if address := asAddress(written); address.kind() == kinds.KindEntity && len(address.steps) > 0 {
		return f.lastStepOf(address)
	}
	return edit.HCLLiteral(f.source, written)
}

func withoutParentheses(e hclsyntax.Expression) hclsyntax.Expression {
	if parentheses, ok := e.(*hclsyntax.ParenthesesExpr); ok {
		return withoutParentheses(parentheses.Expression)
	}
	return e
}

// lastStepOf returns the name at the end of an address such as entity.Cluster.us1 or entity.Cluster["us1"].
func (f *hclFile) lastStepOf(address writtenAddress) *edit.Literal {
	l := edit.HCLLiteral(f.source, address.steps[len(address.steps)-1])
	written := f.source[l.Start:l.End]
	// The range of a literal step includes its dot or brackets.
	switch opening, closing := bytes.IndexByte(written, '"'), bytes.LastIndexByte(written, '"'); {
	case !l.Plain:
	case bytes.HasPrefix(written, []byte(".")):
		l.Syntax = stepSyntax
	case opening > 0 && len(bytes.Trim(written[:opening], "[ \t\r\n")) == 0 &&
		len(bytes.Trim(written[closing+1:], "] \t\r\n")) == 0:
		l.Start, l.End = l.Start+opening, l.Start+closing+1
	default:
		l.Plain = false // a number, or a name with a comment beside it
	}
	return l
}

func (f *hclFile) literalsAt(targets []target) []*edit.Literal {
	literals := make([]*edit.Literal, len(targets))
	var block *hclsyntax.Block
	for i, t := range targets {
		if i == 0 || t.item != targets[i-1].item {
			block = f.blockAt(t.item)
		}
		literals[i] = f.literalIn(block, t.steps())
	}
	return literals
}
