package config

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"terrantula/config/expr"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
)

// maxExpressionErrors is how many errors are shown for one expression. A loop can repeat the same one many times.
const maxExpressionErrors = 3

// ToCty converts v, lists to tuples and objects to objects.
func ToCty(v value.Value) cty.Value { return expr.ToCty(v) }

// FromCty converts a known, unmarked value. Infinity, and a value past the
// limits of one item, are errors.
func FromCty(v cty.Value) (value.Value, error) { return expr.FromCty(v, value.MaxDepth) }

// value evaluates e. Literals, which are nearly all of a large blueprint, go
// straight from the syntax tree to a Value, without cty.
func (t *translator) value(e hclsyntax.Expression) (value.Value, bool) {
	switch e := e.(type) {
	case *hclsyntax.ObjectConsExpr:
		return t.objectOf(e, t.value)
	case *hclsyntax.TupleConsExpr:
		return t.list(e)
	}
	if val, ok := t.literal(e); ok {
		return val, true
	}
	return t.evaluate(e)
}

func (t *translator) literal(e hclsyntax.Expression) (value.Value, bool) {
	if text, ok := expr.LiteralText(e); ok {
		return value.Text(t.texts.intern(text)), true
	}
	switch e := e.(type) {
	case *hclsyntax.LiteralValueExpr:
		if e.Val.Type() != cty.Number {
			val, err := FromCty(e.Val)
			return val, err == nil
		}
	case *hclsyntax.UnaryOpExpr: // perhaps a negative number
	default:
		return value.Value{}, false
	}
	number, err := value.Number(t.texts.intern(string(e.Range().SliceBytes(t.source))))
	return number, err == nil
}

// checkDepth reports whether one more level of nesting is allowed, and records an error if not. The whole item
// must stay within the depth at which it can be read back.
func (t *translator) checkDepth(e hclsyntax.Expression) bool {
	if len(t.path) >= value.MaxDepth {
		t.failWith(e, value.ErrTooDeep)
		return false
	}
	return true
}

func (t *translator) list(e *hclsyntax.TupleConsExpr) (value.Value, bool) {
	if !t.checkDepth(e) {
		return value.Value{}, false
	}
	defer t.leave(t.enter(""))
	elements := make([]value.Value, len(e.Exprs))
	allOK := true
	for i, element := range e.Exprs {
		val, ok := t.value(element)
		elements[i], allOK = val, allOK && ok
	}
	return value.List(elements...), allOK
}

// objectOf translates an object literal, calling read for each of its values.
func (t *translator) objectOf(
	e hclsyntax.Expression, read func(hclsyntax.Expression) (value.Value, bool),
) (value.Value, bool) {
	written, ok := e.(*hclsyntax.ObjectConsExpr)
	if !ok {
		t.fail(e.Range(), kinds.Errorf(kinds.CodeInvalidField, "Invalid value",
			"Write each property out in braces, as in { version = self.version }."))
	}
	if !ok || !t.checkDepth(e) {
		return value.Value{}, false
	}
	defer t.leave(t.enter(""))
	members := make([]value.Member, len(written.Items))
	allOK := true
	for i, item := range written.Items {
		key, keyOK := t.key(item.KeyExpr)
		val, valueOK := read(item.ValueExpr)
		members[i] = value.Member{Key: key, Value: val}
		allOK = allOK && keyOK && valueOK
	}
	object := value.Object(members...)
	if allOK && object.Len() < len(written.Items) {
		t.reportRepeatedKeys(written)
		return object, false
	}
	return object, allOK
}

func (t *translator) key(e hclsyntax.Expression) (string, bool) {
	if key, ok := expr.LiteralKey(e); ok {
		return t.texts.intern(key), true
	}
	key, ok := t.evaluate(e)
	if ok && (key.IsNull() || key.Shape() > value.TextShape) {
		t.fail(e.Range(), kinds.Errorf(kinds.CodeExpression, "Invalid key", "A key must be text, not %s.", key.Shape()))
		return "", false
	}
	return key.Scalar(), ok
}

func (t *translator) reportRepeatedKeys(object *hclsyntax.ObjectConsExpr) {
	lines := map[string]int{}
	for _, item := range object.Items {
		key, ok := t.key(item.KeyExpr)
		if line, seen := lines[key]; ok && seen {
			t.fail(item.KeyExpr.Range(), kinds.Errorf(kinds.CodeDuplicate, "Repeated key",
				"The key %s is already set on line %d. Remove one.", quoteBrief(key), line))
		} else {
			lines[key] = item.KeyExpr.Range().Start.Line
		}
	}
}

// evaluate evaluates e with HCL, within the block's remaining limits on time and size.
func (t *translator) evaluate(e hclsyntax.Expression) (value.Value, bool) {
	result, ok := t.evaluateRaw(e)
	if !ok {
		return value.Value{}, false
	}
	return t.store(result, e)
}

func (t *translator) evaluateRaw(e hclsyntax.Expression) (result cty.Value, ok bool) {
	if t.bytesUsed > kinds.MaxItemBytes || slices.ContainsFunc(t.problems, isLimit) {
		return cty.NilVal, false // already reported
	}
	var diagnostics hcl.Diagnostics
	if t.forEach != nil {
		result, diagnostics, ok = t.forEach.evaluateFor(t, e)
	} else {
		result, diagnostics, ok = t.evaluateOnce(e)
	}
	if diagnostics.HasErrors() {
		t.problems = append(t.problems, t.scope.explain(diagnostics)...)
	}
	return result, ok && !diagnostics.HasErrors()
}

func (t *translator) evaluateOnce(e hclsyntax.Expression) (result cty.Value, diagnostics hcl.Diagnostics, ok bool) {
	problems, usable := t.scope.nameChecker(t.names).check(e)
	t.problems = append(t.problems, problems...)
	if !usable {
		return cty.NilVal, nil, false
	}
	if t.envUsedAt == nil && t.scope.usesEnv(e) {
		t.envUsedAt = e.Range().Ptr()
	}
	if t.cancelTimeLimit == nil {
		t.ctx, t.cancelTimeLimit = expr.WithTimeLimit(t.ctx)
	}
	result, diagnostics = t.scope.evaluator.Evaluate(t.ctx, e, t.names)
	return result, diagnostics, true
}

// store converts the result of e, and counts it towards the item's size.
func (t *translator) store(result cty.Value, e hclsyntax.Expression) (value.Value, bool) {
	val, err := expr.FromCty(result, value.MaxDepth-len(t.path))
	t.bytesUsed += val.Size()
	if err == nil && t.bytesUsed > kinds.MaxItemBytes {
		err = expr.ErrItemTooLarge
	}
	if err != nil {
		t.failWith(e, err)
	}
	return val, err == nil
}

func (t *translator) failWith(e hclsyntax.Expression, err error) {
	t.fail(e.Range(),
		kinds.Errorf(codeOf(err, kinds.CodeExpression), "Value cannot be stored", "%s", words.Sentence(err.Error())))
}

func (t *translator) release() {
	if t.cancelTimeLimit != nil {
		t.cancelTimeLimit()
	}
}

// typeName reads a type that is written with or without quotes.
func (t *translator) typeName(e hclsyntax.Expression) (value.Value, bool) {
	if _, isCall := e.(*hclsyntax.FunctionCallExpr); isCall || hcl.ExprAsKeyword(e) != "" {
		return value.Text(t.formatType(e)), true
	}
	return t.value(e)
}

// formatType returns a type expression as text without comments, for value.ParseType.
func (t *translator) formatType(e hclsyntax.Expression) string {
	var parts []string
	switch e := e.(type) {
	case *hclsyntax.FunctionCallExpr:
		for _, argument := range e.Args {
			parts = append(parts, t.formatType(argument))
		}
		return e.Name + "(" + strings.Join(parts, ", ") + ")"
	case *hclsyntax.ObjectConsExpr:
		for _, item := range e.Items {
			parts = append(parts, t.formatType(item.KeyExpr)+" = "+t.formatType(item.ValueExpr))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return string(e.Range().SliceBytes(t.source))
}
