package expr

import (
	"errors"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// This file has the nodes for Evaluator.NullStops. HCL reports a use of null as one error among many, in words that
// differ from place to place. These nodes report it as ErrNull instead, so that the caller can tell a value that is
// not set from a mistake in the expression.

// ErrNull is the Cause of the diagnostic for a null that was used in an operation.
var ErrNull = errors.New("a value is null")

func usedNull(e hclsyntax.Expression) (cty.Value, hcl.Diagnostics) {
	return cty.DynamicVal, hcl.Diagnostics{{Severity: hcl.DiagError, Subject: e.Range().Ptr(), Extra: ErrNull}}
}

// rewriteForNulls returns the nodes that are evaluated in a different way if NullStops is set, and nil for the rest.
func (c compiler) rewriteForNulls(e hclsyntax.Expression) hclsyntax.Expression {
	switch e := e.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		root := edited(e, func(e *hclsyntax.ScopeTraversalExpr) { e.Traversal = e.Traversal[:1] })
		return &traversal{wrapNode(e), root, e.Traversal[1:]}
	case *hclsyntax.RelativeTraversalExpr:
		return &traversal{wrapNode(e), c.rewrite(e.Source), e.Traversal}
	case *hclsyntax.IndexExpr:
		return &computedKey{wrapNode(e), c.operand(e.Collection), c.operand(e.Key)}
	case *hclsyntax.ConditionalExpr:
		return &choice{wrapNode(e), c.operand(e.Condition), c.rewrite(e.TrueResult), c.rewrite(e.FalseResult)}
	case *hclsyntax.BinaryOpExpr:
		switch e.Op {
		case hclsyntax.OpEqual, hclsyntax.OpNotEqual:
			return &equality{wrapNode(e), c.rewrite(e.LHS), c.rewrite(e.RHS), e.Op == hclsyntax.OpNotEqual}
		case hclsyntax.OpLogicalAnd, hclsyntax.OpLogicalOr:
			return &logical{wrapNode(e), c.operand(e.LHS), c.operand(e.RHS), e.Op == hclsyntax.OpLogicalOr}
		}
	}
	return nil
}

// operand rewrites an expression whose value may not be null.
func (c compiler) operand(e hclsyntax.Expression) hclsyntax.Expression {
	return c.refuseNull(c.rewrite(e))
}

func (c compiler) refuseNull(rewritten hclsyntax.Expression) hclsyntax.Expression {
	if !c.program.evaluator.NullStops || rewritten == nil {
		return rewritten
	}
	return &notNull{wrapNode(rewritten)}
}

type notNull struct{ hclsyntax.ParenthesesExpr }

func (n *notNull) Value(scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	value, diagnostics := n.Expression.Value(scope)
	if value.IsNull() && !diagnostics.HasErrors() {
		return usedNull(n)
	}
	return value, diagnostics
}

// traversal follows attributes and literal keys.
type traversal struct {
	hclsyntax.ParenthesesExpr
	source hclsyntax.Expression
	steps  hcl.Traversal
}

func (p *traversal) Value(scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	value, diagnostics := p.source.Value(scope)
	for _, step := range p.steps {
		switch {
		case diagnostics.HasErrors():
			return cty.DynamicVal, diagnostics
		case value.IsNull():
			return usedNull(p)
		}
		value, diagnostics = follow(value, step)
	}
	return value, diagnostics
}

// follow takes one step of a path. A key that an object lacks, such as a label that is not set, gives null.
func follow(value cty.Value, step hcl.Traverser) (cty.Value, hcl.Diagnostics) {
	name, isName := StepName(step)
	switch {
	case !isName || !value.Type().IsObjectType() || !value.IsKnown():
		return step.TraversalStep(value)
	case value.Type().HasAttribute(name):
		return value.GetAttr(name), nil
	}
	return cty.NullVal(cty.DynamicPseudoType), nil
}

// StepName returns x for the step .x or ["x"].
func StepName(step hcl.Traverser) (string, bool) {
	switch step := step.(type) {
	case hcl.TraverseAttr:
		return cty.NormalizeString(step.Name), true
	case hcl.TraverseIndex:
		if step.Key.Type() == cty.String && step.Key.IsKnown() && !step.Key.IsNull() {
			return step.Key.AsString(), true
		}
	}
	return "", false
}

// computedKey is collection[key].
type computedKey struct {
	hclsyntax.ParenthesesExpr
	collection, key hclsyntax.Expression
}

func (k *computedKey) Value(scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	collection, key, diagnostics := bothValues(k.collection, k.key, scope)
	if diagnostics.HasErrors() {
		return cty.DynamicVal, diagnostics
	}
	return follow(collection, hcl.TraverseIndex{Key: key, SrcRange: k.Range()})
}

func bothValues(a, b hclsyntax.Expression, scope *hcl.EvalContext) (_, _ cty.Value, _ hcl.Diagnostics) {
	first, firstDiagnostics := a.Value(scope)
	second, secondDiagnostics := b.Value(scope)
	return first, second, slices.Concat(firstDiagnostics, secondDiagnostics)
}

// equality is == or !=. It does without HCL's function call, which takes ten times as long as the comparison.
type equality struct {
	hclsyntax.ParenthesesExpr
	left, right hclsyntax.Expression
	isNegated   bool
}

func (e *equality) Value(scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	left, right, diagnostics := bothValues(e.left, e.right, scope)
	switch {
	case diagnostics.HasErrors():
		return cty.DynamicVal, diagnostics
	case e.isNegated:
		return left.NotEqual(right), nil
	}
	return left.Equals(right), nil
}

// logical is && or ||, evaluated from left to right. HCL evaluates both sides, and hides an error on the left if
// the right decides the result.
type logical struct {
	hclsyntax.ParenthesesExpr
	left, right hclsyntax.Expression
	stopsAt     bool
}

func (l *logical) Value(scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	left, diagnostics := truthOf(l.left, scope)
	if !left.IsKnown() || left.True() == l.stopsAt {
		return left, diagnostics
	}
	return truthOf(l.right, scope)
}

// truthOf returns a bool, which is unknown after an error.
func truthOf(e hclsyntax.Expression, scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	value, diagnostics := e.Value(scope)
	if diagnostics.HasErrors() {
		return cty.UnknownVal(cty.Bool), diagnostics
	}
	truth, err := convert.Convert(value, cty.Bool)
	if err != nil {
		return cty.UnknownVal(cty.Bool),
			failure(e, errors.New("this must be true or false, and is a "+value.Type().FriendlyName()))
	}
	return truth, nil
}

// choice is a conditional expression that evaluates only the result that it takes.
type choice struct {
	hclsyntax.ParenthesesExpr
	condition, ifTrue, ifFalse hclsyntax.Expression
}

func (c *choice) Value(scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	truth, diagnostics := truthOf(c.condition, scope)
	switch {
	case !truth.IsKnown():
		return cty.DynamicVal, diagnostics
	case truth.True():
		return c.ifTrue.Value(scope)
	}
	return c.ifFalse.Value(scope)
}

// nullAwareCall is a call that gives ErrNull if it fails and an argument holds a null. Some functions, such as
// coalesce, are meant for nulls, so they cannot be refused beforehand.
type nullAwareCall struct{ hclsyntax.FunctionCallExpr }

func (n *nullAwareCall) Value(scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	call := n.FunctionCallExpr
	call.Args = make([]hclsyntax.Expression, len(n.Args))
	arguments := make([]cty.Value, len(n.Args))
	for i, argument := range n.Args {
		outcome := evaluateNow(argument, scope)
		if outcome.diagnostics.HasErrors() {
			return cty.DynamicVal, outcome.diagnostics
		}
		call.Args[i], arguments[i] = outcome, outcome.value
	}
	value, diagnostics := call.Value(scope)
	if diagnostics.HasErrors() && !IsLimit(Cause(diagnostics[0])) && slices.ContainsFunc(arguments, holdsNull) {
		return usedNull(n)
	}
	return value, diagnostics
}

// holdsNull reports whether a value is null, or is a list with a null in it.
func holdsNull(value cty.Value) bool {
	return value.IsNull() ||
		value.IsKnown() && isSequence(value.Type()) && slices.ContainsFunc(value.AsValueSlice(), cty.Value.IsNull)
}

// callNode returns the node for a call whose arguments have been rewritten.
func (c compiler) callNode(call hclsyntax.FunctionCallExpr) hclsyntax.Expression {
	catchesErrors := call.Name == "try" || call.Name == "can"
	if c.program.evaluator.NullStops && !catchesErrors {
		return c.meter(&nullAwareCall{call})
	}
	return c.meter(&call)
}
