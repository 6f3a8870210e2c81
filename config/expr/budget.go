package expr

import (
	"context"
	"reflect"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

const (
	diagnosticBytes = 4096      // an error in a loop keeps its whole scope alive
	budgetVariable  = " budget" // no identifier, so no expression can name it
)

var budgetType = cty.Capsule("budget", reflect.TypeFor[budget]())

// budget is what one evaluation holds. Once spent it stays spent, so try cannot hide that.
type budget struct {
	ctx       context.Context
	evaluator *Evaluator
	bytesHeld int
	exceeded     error
}

func (b *budget) isExceeded() bool {
	if b.exceeded == nil {
		b.exceeded = context.Cause(b.ctx)
	}
	return b.exceeded != nil
}

func (b *budget) attach(scope *hcl.EvalContext) *hcl.EvalContext {
	scope = scope.NewChild()
	scope.Variables = map[string]cty.Value{budgetVariable: cty.CapsuleVal(budgetType, b)}
	return scope
}

func budgetOf(scope *hcl.EvalContext) *budget {
	for ; scope != nil; scope = scope.Parent() {
		if v, ok := scope.Variables[budgetVariable]; ok {
			return v.EncapsulatedValue().(*budget)
		}
	}
	return &budget{ctx: context.Background(), evaluator: new(Evaluator)} // a part, evaluated on its own
}

// metered charges its value to the budget, in place of the parts from which it was made.
type metered struct{ hclsyntax.ParenthesesExpr }

func (m *metered) Value(scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	usage := budgetOf(scope)
	if usage.isExceeded() {
		return cty.DynamicVal, nil // reported once, for the whole expression
	}
	before := usage.bytesHeld
	value, diagnostics := m.Expression.Value(scope)
	if usage.isExceeded() {
		return cty.DynamicVal, nil
	}
	limit := usage.evaluator.limit()
	size, err := measure(limit-before, value)
	if usage.bytesHeld = before + size + diagnosticBytes*len(diagnostics); usage.bytesHeld > limit {
		usage.exceeded = errTooLarge
		if diagnostics.HasErrors() { // a mistake on every turn of a long loop is what to report
			usage.exceeded = diagnostics[0]
		}
	}
	if err != nil {
		return cty.DynamicVal, diagnostics.Extend(failure(m, err))
	}
	return value, diagnostics
}
