package query

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"terrantula/config/expr"
	"terrantula/config/value"
	"terrantula/config/words"
)

// The analysis finds what an expression reads without evaluating it. It follows entities through paths, splats, loop
// variables and the functions that only rearrange lists, and checks each field against the schema on the way. Where
// an entity goes anywhere else, as into jsonencode, all of its own fields count as read. It may come out again, so the
// result is marked as vague: paths on it are still followed, but cannot be checked.

// shape says which entities a part of an expression may hold. The zero value holds none.
type shape struct {
	entities []*Reads
	field    string // "" for the entities themselves, or Properties, Metrics, To or From
	lists    int    // how many levels of lists are around them
	isVague  bool
	kind     string // of a value that holds no entity, if it is known; see checkComparison
}

type analyzer struct {
	scope    *Scope
	self     *Reads
	names    map[string]shape // the loop variables
	elements map[*hclsyntax.AnonSymbolExpr]shape
	short    []string    // the fields and properties that are written without "self."
	bindings value.Value // the part of the scope's bindings that is used
	err      error
}

func (a *analyzer) fail(format string, args ...any) shape {
	if a.err == nil {
		a.err = mistake(format, args...)
	}
	return shape{}
}

// use records that a value is used whole, and returns the shape of anything that is built from it.
func (a *analyzer) use(shapes ...shape) shape {
	built := shape{isVague: true}
	for _, s := range shapes {
		if !s.isVague && (s.field == To || s.field == From) {
			return a.fail("%q cannot be used whole, or with a computed key. "+
				"Name one relationship type, as in self.%[1]s.NAME.", s.field)
		}
		for _, entity := range s.entities {
			if s.field == Properties || s.field == Metrics {
				addName(&entity.Fields, s.field)
			} else if !slices.Contains(built.entities, entity) {
				entity.Fields = slices.Clone(ownFields)
				built.entities = append(built.entities, entity)
			}
		}
	}
	return built
}

// either returns the shape of a value that may be any of several.
func (a *analyzer) either(shapes ...shape) shape {
	var result shape
	for _, s := range shapes {
		switch {
		case len(s.entities) == 0:
		case len(result.entities) == 0:
			result = s
		case s.field != result.field || s.lists != result.lists || s.isVague != result.isVague:
			return a.use(shapes...)
		default:
			result.entities = slices.Clip(result.entities)
			for _, entity := range s.entities {
				if !slices.Contains(result.entities, entity) {
					result.entities = append(result.entities, entity)
				}
			}
		}
	}
	return result
}

func listOf(element shape) shape {
	element.kind = ""
	element.lists++
	return element
}

func (a *analyzer) elementOf(collection shape) shape {
	if collection.lists == 0 || collection.isVague {
		return a.use(collection)
	}
	collection.lists--
	return collection
}

func (a *analyzer) visitAll(expressions ...hclsyntax.Expression) []shape {
	shapes := make([]shape, len(expressions))
	for i, e := range expressions {
		shapes[i] = a.visit(e)
	}
	return shapes
}

func (a *analyzer) visit(e hclsyntax.Expression) shape {
	switch e := e.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		return a.name(e.Traversal)
	case *hclsyntax.RelativeTraversalExpr:
		return a.follow(a.visit(e.Source), e.Traversal)
	case *hclsyntax.IndexExpr:
		a.use(a.visit(e.Key))
		return a.elementOf(a.visit(e.Collection))
	case *hclsyntax.SplatExpr:
		element := a.visit(e.Source)
		element.kind = ""
		element.lists = max(0, element.lists-1) // a splat takes a single value as a list of one
		a.elements[e.Item] = element
		return listOf(a.visit(e.Each))
	case *hclsyntax.AnonSymbolExpr:
		return a.elements[e]
	case *hclsyntax.ForExpr:
		return a.loop(e)
	case *hclsyntax.FunctionCallExpr:
		return a.call(e)
	case *hclsyntax.ConditionalExpr:
		a.use(a.visit(e.Condition))
		return a.either(a.visitAll(e.TrueResult, e.FalseResult)...)
	case *hclsyntax.BinaryOpExpr:
		if operands := a.visitAll(e.LHS, e.RHS); !isNull(e.LHS) && !isNull(e.RHS) {
			a.checkComparison(e, operands)
			a.use(operands...)
		}
	case *hclsyntax.UnaryOpExpr:
		a.use(a.visit(e.Val))
	case *hclsyntax.TupleConsExpr:
		return listOf(a.either(a.visitAll(e.Exprs...)...))
	case *hclsyntax.ObjectConsExpr:
		var parts []shape
		for _, item := range e.Items {
			parts = append(parts, a.visitAll(item.KeyExpr, item.ValueExpr)...)
		}
		return a.use(parts...)
	case *hclsyntax.ObjectConsKeyExpr:
		if e.ForceNonLiteral || hcl.ExprAsKeyword(e.Wrapped) == "" {
			return a.visit(e.Wrapped)
		}
	case *hclsyntax.TemplateExpr:
		a.use(a.visitAll(e.Parts...)...)
		return shape{kind: aText}
	case *hclsyntax.LiteralValueExpr:
		return shape{kind: kindOfLiteral(e.Val)}
	case *hclsyntax.TemplateJoinExpr:
		a.use(a.visit(e.Tuple))
	case *hclsyntax.TemplateWrapExpr:
		return a.visit(e.Wrapped)
	case *hclsyntax.ParenthesesExpr:
		return a.visit(e.Expression)
	}
	return shape{}
}

func isNull(e hclsyntax.Expression) bool {
	literal, isLiteral := e.(*hclsyntax.LiteralValueExpr)
	return isLiteral && literal.Val.IsNull()
}

func (a *analyzer) loop(e *hclsyntax.ForExpr) shape {
	element := a.elementOf(a.visit(e.CollExpr))
	outer := a.names
	defer func() { a.names = outer }()
	a.names = maps.Clone(outer)
	a.names[e.KeyVar], a.names[e.ValVar] = shape{}, element
	a.use(a.visitAll(e.CondExpr, e.KeyExpr)...)
	if e.KeyExpr != nil {
		return a.use(a.visit(e.ValExpr))
	}
	return listOf(a.visit(e.ValExpr))
}

func (a *analyzer) call(e *hclsyntax.FunctionCallExpr) shape {
	if _, isKnown := expr.Functions()[e.Name]; !isKnown {
		return a.fail("There is no function %s here.%s", words.Quote(e.Name),
			words.DidYouMean(e.Name, slices.Sorted(maps.Keys(expr.Functions()))))
	}
	arguments := a.visitAll(e.Args...)
	if len(arguments) == 0 || e.ExpandFinal {
		return a.use(arguments...)
	}
	first := arguments[0]
	switch isList := first.lists > 0; {
	case e.Name == "can", e.Name == "length" && isList:
		return shape{}
	case e.Name == "one", e.Name == "element":
		return a.elementOf(first)
	case e.Name == "flatten" && isList:
		first.lists = 1
		return first
	case slices.Contains([]string{"try", "concat", "reverse", "slice", "coalescelist"}, e.Name):
		return a.either(arguments...)
	}
	return a.use(arguments...)
}
