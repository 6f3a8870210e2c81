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
	budgetVariable  = " budget" // not a valid identifier, so no expression can refer to it
)

var budgetType = cty.Capsule("budget", reflect.TypeFor[budget]())

// budget tracks the memory that one evaluation uses. Once a limit is exceeded the error stays set, so that the try
// function cannot hide it.
type budget struct {
	ctx       context.Context
	evaluator *Evaluator
	bytesHeld int
	exceeded  error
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
	// Part of an expression is being evaluated on its own.
	return &budget{ctx: context.Background(), evaluator: new(Evaluator)}
}

// metered is a node that adds the size of its value to the budget. That size replaces the sizes of the
// intermediate values from which it was built.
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
	usage.bytesHeld = before + size + diagnosticBytes*len(diagnostics)
	if usage.bytesHeld > limit {
		usage.exceeded = errTooLarge
		// The errors of a long loop used up the budget, so report the first of them instead.
		if diagnostics.HasErrors() {
			usage.exceeded = diagnostics[0]
		}
	}
	if err != nil {
		return cty.DynamicVal, diagnostics.Extend(failure(m, err))
	}
	return value, diagnostics
}
