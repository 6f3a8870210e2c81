package expr

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"terrantula/config/kinds"
)

const (
	timeLimit       = 30 * time.Second
	diagnosticBytes = 4096      // an error in a loop keeps its whole scope alive
	budgetVariable  = " budget" // no identifier, so no expression can name it
)

var (
	errTooSlow = errors.New("the limit for evaluating one block is 30 s")
	budgetType = cty.Capsule("budget", reflect.TypeFor[budget]())
)

// WithTimeLimit returns a context that ends when one block's time is up.
func WithTimeLimit(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, timeLimit, errTooSlow)
}

// Evaluate returns the value of e, within the limit on memory and until ctx
// ends. It rewrites e, and after ctx has ended may go on using it.
func Evaluate(ctx context.Context, e hclsyntax.Expression, scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if !instrument(&e) {
		return evaluateWithin(ctx, e, scope)
	}
	// A call cannot be interrupted, only left behind.
	var value cty.Value
	done := make(chan hcl.Diagnostics, 1)
	go func() {
		var diagnostics hcl.Diagnostics
		value, diagnostics = evaluateWithin(ctx, e, scope)
		done <- diagnostics
	}()
	select {
	case diagnostics := <-done:
		return value, diagnostics
	case <-ctx.Done():
		return cty.DynamicVal, failure(e, context.Cause(ctx))
	}
}

// Guard rewrites e so that each evaluation of it has limits of its own. The
// result may be evaluated by many goroutines at once.
func Guard(e hclsyntax.Expression) hclsyntax.Expression {
	if !instrument(&e) {
		return e
	}
	return &guarded{around(e)}
}

// Cause returns the error behind a diagnostic, or nil.
func Cause(diagnostic *hcl.Diagnostic) error {
	if call, ok := hcl.DiagnosticExtra[hclsyntax.FunctionCallDiagExtra](diagnostic); ok {
		return call.FunctionCallError()
	}
	err, _ := diagnostic.Extra.(error)
	return err
}

func failure(e hclsyntax.Expression, err error) hcl.Diagnostics {
	summary := "Invalid expression"
	if IsLimit(err) {
		summary = "Expression exceeds a limit"
	}
	return hcl.Diagnostics{{Severity: hcl.DiagError, Summary: summary, Detail: kinds.Sentence(err.Error()), Subject: e.Range().Ptr(), Extra: err}}
}

// budget is what one evaluation has left. Once spent it stays spent, so try cannot hide that.
type budget struct {
	ctx       context.Context
	bytesLeft int
	spent     error
}

func (b *budget) isSpent() bool {
	if b.spent == nil {
		b.spent = context.Cause(b.ctx)
	}
	return b.spent != nil
}

func evaluateWithin(ctx context.Context, e hclsyntax.Expression, scope *hcl.EvalContext) (value cty.Value, diagnostics hcl.Diagnostics) {
	defer func() {
		if cause := recover(); cause != nil { // cty panics at values that it does not expect
			value, diagnostics = cty.DynamicVal, failure(e, fmt.Errorf("the expression cannot be evaluated: %v", cause))
		}
	}()
	left := &budget{ctx: ctx, bytesLeft: maxBytes}
	scope = scope.NewChild()
	scope.Variables = map[string]cty.Value{budgetVariable: cty.CapsuleVal(budgetType, left)}
	if value, diagnostics = e.Value(scope); left.spent != nil {
		return cty.DynamicVal, failure(e, left.spent)
	}
	return value, diagnostics
}

func budgetOf(scope *hcl.EvalContext) *budget {
	for ; scope != nil; scope = scope.Parent() {
		if v, ok := scope.Variables[budgetVariable]; ok {
			return v.EncapsulatedValue().(*budget)
		}
	}
	return &budget{ctx: context.Background(), bytesLeft: maxBytes} // a part, evaluated on its own
}

// around makes a node of ours: only by embedding one of HCL's can it sit in a syntax tree.
func around(e hclsyntax.Expression) hclsyntax.ParenthesesExpr {
	return hclsyntax.ParenthesesExpr{Expression: e, SrcRange: e.Range()}
}

// guarded gives each evaluation a fresh budget.
type guarded struct{ hclsyntax.ParenthesesExpr }

func (g *guarded) Value(scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	ctx, cancel := WithTimeLimit(context.Background())
	defer cancel()
	return evaluateWithin(ctx, g.Expression, scope)
}

// metered charges its value to the budget.
type metered struct{ hclsyntax.ParenthesesExpr }

func (m *metered) Value(scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	left := budgetOf(scope)
	if left.isSpent() {
		return cty.DynamicVal, nil // reported once, for the whole expression
	}
	value, diagnostics := m.Expression.Value(scope)
	size, err := measure(left.bytesLeft, value)
	if left.bytesLeft -= size + diagnosticBytes*len(diagnostics); left.bytesLeft < 0 && left.spent == nil {
		left.spent = errTooLarge
	}
	if err != nil {
		return cty.DynamicVal, diagnostics.Extend(failure(m, err))
	}
	return value, diagnostics
}

// instrument meters whatever builds a value or repeats one, and makes arithmetic
// decimal. It reports whether anything needed metering.
func instrument(root *hclsyntax.Expression) (changed bool) {
	meter := func(slot *hclsyntax.Expression) { *slot, changed = &metered{around(*slot)}, true }
	built := func(slots ...*hclsyntax.Expression) {
		for _, slot := range slots {
			switch (*slot).(type) {
			case *hclsyntax.FunctionCallExpr, *hclsyntax.BinaryOpExpr, *hclsyntax.UnaryOpExpr, *hclsyntax.SplatExpr:
				meter(slot)
			}
		}
	}
	kept := func(slot *hclsyntax.Expression) {
		switch (*slot).(type) {
		case *hclsyntax.LiteralValueExpr, *hclsyntax.TemplateExpr, *hclsyntax.TupleConsExpr, *hclsyntax.ObjectConsExpr:
		default:
			meter(slot)
		}
	}
	built(root)
	_ = hclsyntax.VisitAll(*root, func(node hclsyntax.Node) hcl.Diagnostics {
		switch e := node.(type) {
		case *hclsyntax.ForExpr:
			built(&e.CollExpr)
			for _, slot := range []*hclsyntax.Expression{&e.KeyExpr, &e.ValExpr, &e.CondExpr} {
				if *slot != nil {
					meter(slot)
				}
			}
		case *hclsyntax.TemplateExpr:
			for i := range e.Parts {
				kept(&e.Parts[i])
			}
		case *hclsyntax.TupleConsExpr:
			for i := range e.Exprs {
				kept(&e.Exprs[i])
			}
		case *hclsyntax.ObjectConsExpr:
			for i := range e.Items {
				kept(&e.Items[i].ValueExpr)
			}
		case *hclsyntax.FunctionCallExpr:
			for i := range e.Args {
				built(&e.Args[i])
			}
		case *hclsyntax.BinaryOpExpr:
			if exact, ok := decimalOperations[e.Op]; ok {
				e.Op = exact
			}
			built(&e.LHS, &e.RHS)
		case *hclsyntax.UnaryOpExpr:
			built(&e.Val)
		case *hclsyntax.ConditionalExpr:
			built(&e.Condition, &e.TrueResult, &e.FalseResult)
		case *hclsyntax.IndexExpr:
			built(&e.Collection, &e.Key)
		case *hclsyntax.RelativeTraversalExpr:
			built(&e.Source)
		case *hclsyntax.SplatExpr:
			built(&e.Source)
		case *hclsyntax.ParenthesesExpr:
			built(&e.Expression)
		case *hclsyntax.TemplateWrapExpr:
			built(&e.Wrapped)
		}
		return nil
	})
	return changed
}
