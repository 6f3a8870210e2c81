package expr

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// On every function call, cty walks each argument completely to look for marks. A call that is made once for each
// row of a table, with the table as an argument, therefore takes quadratic time. The nodes in this file avoid
// that.

// evaluated is a node whose result is already known.
type evaluated struct {
	hclsyntax.ParenthesesExpr
	value       cty.Value
	diagnostics hcl.Diagnostics
}

func evaluateNow(e hclsyntax.Expression, scope *hcl.EvalContext) *evaluated {
	value, diagnostics := e.Value(scope)
	return &evaluated{wrapNode(e), value, diagnostics}
}

func (e *evaluated) Value(*hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	return e.value, slices.Clip(e.diagnostics)
}

// isPlain reports whether the value can be used directly: it is known, unmarked and not null, and has no
// diagnostics.
func (e *evaluated) isPlain() bool {
	return len(e.diagnostics) == 0 && !e.value.IsMarked() && e.value.IsKnown() && !e.value.IsNull()
}

// constant is a node that is evaluated once and then returns its cached result.
type constant struct {
	hclsyntax.ParenthesesExpr
	mutex   sync.Mutex
	outcome *evaluated
}

func (c *constant) Value(scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.outcome == nil {
		outcome := evaluateNow(c.Expression, scope)
		usage := budgetOf(scope)
		if err := usage.evaluator.Keep(outcome.value); err != nil && usage.exceeded == nil {
			usage.exceeded = err
		}
		if usage.exceeded != nil { // the value is incomplete
			return cty.DynamicVal, nil
		}
		c.outcome = outcome
	}
	return c.outcome.Value(scope)
}

// shortcutCall is a call to a function such as lookup, which needs only one element or the length of its first
// argument.
type shortcutCall struct {
	hclsyntax.FunctionCallExpr
	shortcut   shortcut
	isConstant bool // the first argument is constant, so indexing it pays off

	indexOnce sync.Once
	positions map[string]int
}

// shortcut computes a call's result in the common case. It returns errNoShortcut if the real function must be
// called.
type shortcut func(p *shortcutCall, collection cty.Value, rest []cty.Value) (cty.Value, error)

var errNoShortcut = errors.New("no shortcut")

var shortcuts = map[string]shortcut{
	"contains": shortContains, "element": shortElement, "index": shortIndex, "length": shortLength,
	"lookup": shortLookup,
}

func (p *shortcutCall) Value(scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	call := p.FunctionCallExpr
	values := make([]cty.Value, len(p.Args))
	call.Args = make([]hclsyntax.Expression, len(p.Args))
	usual := true
	var diagnostics hcl.Diagnostics
	for i, argument := range p.Args {
		outcome := evaluateNow(argument, scope)
		call.Args[i] = outcome
		values[i] = outcome.value
		diagnostics = diagnostics.Extend(outcome.diagnostics)
		usual = usual && (outcome.isPlain() || i > 1) // lookup's default may be anything
	}
	// An unknown argument occurs when HCL type-checks a loop's condition.
	if diagnostics.HasErrors() || len(values) > 1 && !values[1].IsKnown() {
		return cty.DynamicVal, diagnostics
	}
	if !usual || !values[0].CanIterateElements() {
		return call.Value(scope)
	}
	switch result, err := p.shortcut(p, values[0], values[1:]); {
	case errors.Is(err, errNoShortcut):
		return call.Value(scope)
	case err != nil:
		return cty.DynamicVal, failure(p, fmt.Errorf("call to function %q failed: %w", p.Name, err))
	default:
		return result, nil
	}
}

// position finds text in a constant list or set, and returns -1 if it is absent. It reports false if no index can
// be used.
func (p *shortcutCall) position(collection cty.Value, rest []cty.Value) (int, bool) {
	if !p.isConstant || !isSequence(collection.Type()) || len(rest) != 1 || rest[0].Type() != cty.String {
		return 0, false
	}
	p.indexOnce.Do(func() {
		if collection.ContainsMarked() || !collection.IsWhollyKnown() {
			return
		}
		p.positions = map[string]int{}
		for i, element := range slices.Backward(collection.AsValueSlice()) {
			if element.Type() == cty.String && !element.IsNull() {
				p.positions[element.AsString()] = i
			}
		}
	})
	if i, found := p.positions[rest[0].AsString()]; found {
		return i, true
	}
	return -1, p.positions != nil
}

func shortContains(p *shortcutCall, collection cty.Value, rest []cty.Value) (cty.Value, error) {
	if i, ok := p.position(collection, rest); ok {
		return cty.BoolVal(i >= 0), nil
	}
	return cty.NilVal, errNoShortcut
}

func shortIndex(p *shortcutCall, list cty.Value, rest []cty.Value) (cty.Value, error) {
	switch i, ok := p.position(list, rest); {
	case !ok || list.Type().IsSetType():
		return cty.NilVal, errNoShortcut
	case i < 0:
		return cty.NilVal, errNotInList
	default:
		return cty.NumberIntVal(int64(i)), nil
	}
}

func shortLength(p *shortcutCall, collection cty.Value, rest []cty.Value) (cty.Value, error) {
	// The unknown elements of a set, which a Terraform plan can have, may turn out to be equal.
	if len(rest) > 0 || !p.isConstant && collection.Type().IsSetType() && !collection.IsWhollyKnown() {
		return cty.NilVal, errNoShortcut
	}
	return cty.NumberIntVal(int64(collection.LengthInt())), nil
}

func shortElement(_ *shortcutCall, list cty.Value, rest []cty.Value) (cty.Value, error) {
	ty := list.Type()
	if !ty.IsListType() && !ty.IsTupleType() || list.LengthInt() == 0 || len(rest) != 1 ||
		rest[0].Type() != cty.Number {
		return cty.NilVal, errNoShortcut
	}
	i, accuracy := rest[0].AsBigFloat().Int64()
	if i < 0 || accuracy != big.Exact || !rest[0].AsBigFloat().IsInt() {
		return cty.NilVal, errNoShortcut
	}
	return list.Index(cty.NumberIntVal(i % int64(list.LengthInt()))), nil
}

func shortLookup(_ *shortcutCall, collection cty.Value, rest []cty.Value) (cty.Value, error) {
	if len(rest) == 0 || isSequence(collection.Type()) {
		return cty.NilVal, errNoShortcut
	}
	key, err := convert.Convert(rest[0], cty.String)
	if err != nil {
		return cty.NilVal, errNoShortcut
	}
	return lookup(append([]cty.Value{collection, key}, rest[1:]...))
}
