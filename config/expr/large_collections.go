package expr

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// To convert a tuple to a list, or an object to a map, cty compares the type of every element with that of every
// other. This file converts large values without that quadratic step.

// manyElements is the size at which cty's conversion becomes noticeably slow.
const manyElements = 256

func isLarge(v cty.Value) bool {
	return (v.Type().IsTupleType() || v.Type().IsObjectType()) && !v.IsMarked() && v.IsKnown() && !v.IsNull() &&
		v.LengthInt() > manyElements
}

// Convert is cty's conversion, in linear time for a long list or a large map.
func Convert(v cty.Value, want cty.Type) (cty.Value, error) {
	if !isLarge(v) || !want.IsCollectionType() || want.IsMapType() != v.Type().IsObjectType() {
		return convert.Convert(v, want)
	}
	elements := v.AsValueSlice()
	if err := convertAll(elements, want.ElementType()); err != nil {
		return cty.NilVal, err
	}
	if err := unifyAll(elements); err != nil {
		return cty.NilVal, err
	}
	switch {
	case want.IsListType():
		return cty.ListVal(elements), nil
	case want.IsSetType():
		return cty.SetVal(elements), nil
	}
	members := make(map[string]cty.Value, len(elements))
	for key := range v.Elements() {
		members[key.AsString()] = elements[len(members)]
	}
	return cty.MapVal(members), nil
}

func convertAll(elements []cty.Value, want cty.Type) (err error) {
	for i := range elements {
		if elements[i], err = Convert(elements[i], want); err != nil {
			return fmt.Errorf("element %d: %w", i, err)
		}
	}
	return nil
}

var errMixedTypes = errors.New("all elements must have the same type")

// unifyAll converts elements to the type that they have in common.
func unifyAll(elements []cty.Value) error {
	var types []cty.Type
	for _, element := range elements {
		if ty := element.Type(); ty != cty.DynamicPseudoType && !slices.ContainsFunc(types, ty.Equals) {
			types = append(types, ty)
			if len(types) > manyElements {
				return errMixedTypes
			}
		}
	}
	if len(types) == 0 {
		return nil
	}
	common, _ := convert.UnifyUnsafe(types)
	if common == cty.NilType || convertAll(elements, common) != nil || !cty.CanListVal(elements) {
		return errMixedTypes
	}
	return nil
}

// collectionWanted returns the collection type that a function converts an argument to, or cty.NilType.
func collectionWanted(name string, position int) cty.Type {
	switch name {
	case "tolist", "toset":
		return cty.List(cty.DynamicPseudoType)
	case "tomap":
		return cty.Map(cty.DynamicPseudoType)
	}
	f, known := Functions()[name]
	if !known {
		return cty.NilType
	}
	parameter := f.VarParam()
	if params := f.Params(); position < len(params) {
		parameter = &params[position]
	}
	if parameter == nil || !parameter.Type.IsCollectionType() {
		return cty.NilType
	}
	return parameter.Type
}

// convertedArgument is a function argument that is converted with Convert, so that HCL's slower conversion has
// nothing to do.
type convertedArgument struct {
	hclsyntax.ParenthesesExpr
	want cty.Type
}

func (c *convertedArgument) Value(scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	value, diagnostics := c.Expression.Value(scope)
	if diagnostics.HasErrors() {
		return cty.DynamicVal, diagnostics
	}
	if !isLarge(value) {
		return value, diagnostics
	}
	value, err := Convert(value, c.want)
	if err != nil {
		return cty.DynamicVal, failure(c,
			fmt.Errorf("the argument must be a %s: %w", c.want.FriendlyNameForConstraint(), err))
	}
	return value, diagnostics
}

// conditional is a conditional expression. If either result is large, it returns the chosen one unchanged, and
// skips HCL's search for a type that fits both.
type conditional struct{ hclsyntax.ConditionalExpr }

func (c *conditional) Value(scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	condition := evaluateNow(c.Condition, scope)
	ifTrue := evaluateNow(c.TrueResult, scope)
	ifFalse := evaluateNow(c.FalseResult, scope)
	if isLarge(ifTrue.value) || isLarge(ifFalse.value) {
		switch truth, err := convert.Convert(condition.value, cty.Bool); {
		case err != nil || !condition.isPlain() || ifTrue.value.IsMarked() || ifFalse.value.IsMarked():
		case truth.True():
			return ifTrue.Value(scope)
		default:
			return ifFalse.Value(scope)
		}
	}
	return (&hclsyntax.ConditionalExpr{
		Condition:   condition,
		TrueResult:  ifTrue,
		FalseResult: ifFalse,
		SrcRange:    c.SrcRange,
	}).Value(scope)
}
