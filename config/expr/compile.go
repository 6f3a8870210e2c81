package expr

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// compiler makes a modified copy of a syntax tree. In the copy, every node that builds or repeats a value is
// metered, arithmetic is decimal, and the constant parts of a loop are evaluated only once.
type compiler struct {
	program  *Program
	fixed    []string // the constant names, except those that a loop variable shadows
	repeated bool     // this part is evaluated more than once
}

// wrapNode returns the node that our own node types embed. HCL's Expression interface has unexported methods, so
// embedding one of its nodes is the only way to implement it.
func wrapNode(e hclsyntax.Expression) hclsyntax.ParenthesesExpr {
	return hclsyntax.ParenthesesExpr{Expression: e, SrcRange: e.Range()}
}

func (c compiler) rewrite(e hclsyntax.Expression) hclsyntax.Expression {
	if e == nil || isLiteral(e) {
		return e
	}
	_, isName := e.(*hclsyntax.ScopeTraversalExpr)
	if !isName && c.repeated && c.isConstant(e) {
		c.repeated, c.program.metered = false, true
		return &constant{ParenthesesExpr: wrapNode(c.rewrite(e))}
	}
	if c.program.evaluator.NullStops {
		if node := c.rewriteForNulls(e); node != nil {
			return node
		}
	}
	switch e := e.(type) {
	case *hclsyntax.ForExpr:
		return c.loop(*e)
	case *hclsyntax.FunctionCallExpr:
		return c.call(*e)
	case *hclsyntax.ObjectConsExpr:
		return c.object(*e)
	case *hclsyntax.TupleConsExpr:
		return edited(e, func(e *hclsyntax.TupleConsExpr) { e.Exprs = mapped(e.Exprs, c.part) })
	case *hclsyntax.TemplateExpr:
		return edited(e, func(e *hclsyntax.TemplateExpr) { e.Parts = mapped(mapped(e.Parts, c.part), c.refuseNull) })
	case *hclsyntax.TemplateJoinExpr:
		return &hclsyntax.TemplateJoinExpr{Tuple: c.rewrite(e.Tuple)}
	case *hclsyntax.TemplateWrapExpr:
		return edited(e, func(e *hclsyntax.TemplateWrapExpr) { e.Wrapped = c.rewrite(e.Wrapped) })
	case *hclsyntax.ParenthesesExpr:
		return edited(e, func(e *hclsyntax.ParenthesesExpr) { e.Expression = c.rewrite(e.Expression) })
	case *hclsyntax.RelativeTraversalExpr:
		return edited(e, func(e *hclsyntax.RelativeTraversalExpr) { e.Source = c.rewrite(e.Source) })
	case *hclsyntax.IndexExpr:
		return edited(e, func(e *hclsyntax.IndexExpr) {
			e.Collection = c.rewrite(e.Collection)
			e.Key = c.rewrite(e.Key)
		})
	case *hclsyntax.ConditionalExpr:
		return c.conditional(*e)
	case *hclsyntax.UnaryOpExpr:
		return c.meter(edited(e, func(e *hclsyntax.UnaryOpExpr) { e.Val = c.operandOf(e.Op, e.Val) }))
	case *hclsyntax.BinaryOpExpr:
		return c.meter(edited(e, func(e *hclsyntax.BinaryOpExpr) {
			e.Op = cmp.Or(decimalOperations[e.Op], e.Op)
			e.LHS = c.operandOf(e.Op, e.LHS)
			e.RHS = c.operandOf(e.Op, e.RHS)
		}))
	case *hclsyntax.SplatExpr:
		return c.meter(edited(e, func(e *hclsyntax.SplatExpr) {
			e.Source = c.rewrite(e.Source)
			c.repeated = false // the element has no name, so isConstant would not see it
			e.Each = c.rewrite(e.Each)
		}))
	}
	return e
}

func edited[Node any](original *Node, edit func(*Node)) *Node {
	node := *original
	edit(&node)
	return &node
}

func mapped[T any](things []T, change func(T) T) []T {
	changed := make([]T, len(things))
	for i, thing := range things {
		changed[i] = change(thing)
	}
	return changed
}

func isLiteral(e hclsyntax.Expression) bool {
	if template, ok := e.(*hclsyntax.TemplateExpr); ok {
		return template.IsStringLiteral()
	}
	_, ok := e.(*hclsyntax.LiteralValueExpr)
	return ok
}

func (c compiler) isConstant(e hclsyntax.Expression) bool {
	return !slices.ContainsFunc(hclsyntax.Variables(e), func(name hcl.Traversal) bool {
		return !slices.Contains(c.fixed, name.RootName())
	})
}

func (c compiler) meter(e hclsyntax.Expression) hclsyntax.Expression {
	if _, already := e.(*metered); already || e == nil {
		return e
	}
	c.program.metered = true
	return &metered{wrapNode(e)}
}

// part rewrites an expression whose value becomes part of a larger value.
func (c compiler) part(e hclsyntax.Expression) hclsyntax.Expression {
	switch e := c.rewrite(e).(type) {
	case *hclsyntax.LiteralValueExpr, *hclsyntax.TemplateExpr, *hclsyntax.TupleConsExpr, *hclsyntax.ObjectConsExpr:
		return e // its own parts are metered
	default:
		return c.meter(e)
	}
}

func (c compiler) operandOf(of *hclsyntax.Operation, e hclsyntax.Expression) hclsyntax.Expression {
	if of.Impl.Params()[0].Type == cty.Number {
		return c.asNumber(c.operand(e))
	}
	return c.operand(e)
}

func (c compiler) conditional(e hclsyntax.ConditionalExpr) hclsyntax.Expression {
	constantResults := c.repeated && c.isConstant(e.TrueResult) && c.isConstant(e.FalseResult)
	e.Condition = c.rewrite(e.Condition)
	e.TrueResult = c.rewrite(e.TrueResult)
	e.FalseResult = c.rewrite(e.FalseResult)
	return &conditional{ConditionalExpr: e, hasConstantResults: constantResults}
}

func (c compiler) object(e hclsyntax.ObjectConsExpr) hclsyntax.Expression {
	e.Items = mapped(e.Items, func(item hclsyntax.ObjectConsItem) hclsyntax.ObjectConsItem {
		if key, ok := item.KeyExpr.(*hclsyntax.ObjectConsKeyExpr); ok {
			item.KeyExpr = edited(key, func(key *hclsyntax.ObjectConsKeyExpr) { key.Wrapped = c.rewrite(key.Wrapped) })
		}
		item.ValueExpr = c.part(item.ValueExpr)
		return item
	})
	return &e
}

func (c compiler) loop(e hclsyntax.ForExpr) hclsyntax.Expression {
	e.CollExpr = c.operand(e.CollExpr)
	c.repeated = true
	c.fixed = slices.DeleteFunc(slices.Clone(c.fixed), func(name string) bool {
		return name == e.KeyVar || name == e.ValVar
	})
	e.KeyExpr = c.meter(c.operand(e.KeyExpr))
	e.ValExpr = c.meter(c.rewrite(e.ValExpr))
	e.CondExpr = c.meter(c.operand(e.CondExpr))
	return &e
}

func (c compiler) call(e hclsyntax.FunctionCallExpr) hclsyntax.Expression {
	written := e.Args
	e.Args = mapped(written, c.rewrite)
	for i, argument := range e.Args {
		if takesNumbers(e.Name, i) && (!e.ExpandFinal || takesNumbers(e.Name, i+1)) {
			e.Args[i] = c.asNumber(argument)
		}
	}
	if len(e.Args) == 0 || e.ExpandFinal {
		return c.callNode(e)
	}
	if fast := shortcuts[e.Name]; fast != nil {
		c.program.metered = true
		for i := range min(len(e.Args), 2) { // the third is lookup's default
			e.Args[i] = c.refuseNull(e.Args[i])
		}
		return &shortcutCall{FunctionCallExpr: e, shortcut: fast, isConstant: c.repeated && c.isConstant(written[0])}
	}
	for i, argument := range e.Args {
		if want := collectionWanted(e.Name, i); want != cty.NilType {
			e.Args[i] = &convertedArgument{wrapNode(argument), want}
		}
	}
	return c.callNode(e)
}
