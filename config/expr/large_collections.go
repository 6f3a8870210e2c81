package expr

import (
	"fmt"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// To convert a tuple to a list, or an object to a map, cty compares the type of every element with that of every
// other. This file converts large values without that quadratic step. Size decides only which code
// runs: a result is the same at any size.

// manyElements is the size at which cty's conversion becomes noticeably slow.
const manyElements = 256

// isStructure reports whether v is a tuple or object whose elements can be read.
func isStructure(v cty.Value) bool {
	return (v.Type().IsTupleType() || v.Type().IsObjectType()) && !v.IsMarked() && v.IsKnown() && !v.IsNull()
}

func isLarge(v cty.Value) bool { return isStructure(v) && v.LengthInt() > manyElements }

// Convert is cty's conversion, in linear time for a long list or a large map. It also accepts a null among
// collections.
func Convert(v cty.Value, want cty.Type) (cty.Value, error) {
	if !isStructure(v) || v.LengthInt() == 0 || !want.IsCollectionType() ||
		want.IsMapType() != v.Type().IsObjectType() {
		return convert.Convert(v, want)
	}
	if isLarge(v) {
		return convertElements(v, want)
	}
	converted, err := convert.Convert(v, want)
	if err != nil {
		if converted, err := convertElements(v, want); err == nil {
			return converted, nil
		}
	}
	return converted, err
}

func convertElements(v cty.Value, want cty.Type) (cty.Value, error) {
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

// collectionWanted returns the collection type that a function converts an argument to, or cty.NilType.
func collectionWanted(name string, position int) cty.Type {
	switch name {
	case "tolist", "toset", "setproduct":
		return cty.List(cty.DynamicPseudoType)
	case "tomap":
		return cty.Map(cty.DynamicPseudoType)
	}
	if ty := parameterType(name, position); ty != cty.NilType && ty.IsCollectionType() {
		return ty
	}
	return cty.NilType
}

// parameterType returns the type of a function's parameter, or cty.NilType if there is none.
func parameterType(name string, position int) cty.Type {
	f, known := Functions()[name]
	if !known {
		return cty.NilType
	}
	parameter := f.VarParam()
	if params := f.Params(); position < len(params) {
		parameter = &params[position]
	}
	if parameter == nil {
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
	if !isStructure(value) {
		return value, diagnostics
	}
	converted, err := Convert(value, c.want)
	switch {
	case err == nil:
		return converted, diagnostics
	case !isLarge(value):
		return value, diagnostics // HCL's error names the function and its parameter
	}
	return cty.DynamicVal, failure(c,
		fmt.Errorf("the argument must be a %s: %w", c.want.FriendlyNameForConstraint(), err))
}

// conditional is a conditional expression. It converts a tuple or object to the type that it has in common
// with the other result, in linear time if either is large. If there is none, it returns the chosen one unchanged.
type conditional struct {
	hclsyntax.ConditionalExpr
	hasConstantResults bool // so they need to be converted only once

	convertOnce sync.Once
	converted   [2]cty.Value
}

func (c *conditional) Value(scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	condition := evaluateNow(c.Condition, scope)
	ifTrue := evaluateNow(c.TrueResult, scope)
	ifFalse := evaluateNow(c.FalseResult, scope)
	byHCL := &hclsyntax.ConditionalExpr{
		Condition: condition, TrueResult: ifTrue, FalseResult: ifFalse, SrcRange: c.SrcRange,
	}
	truth, err := convert.Convert(condition.value, cty.Bool)
	if err != nil || !condition.isPlain() || ifTrue.value.IsMarked() || ifFalse.value.IsMarked() ||
		!isStructure(ifTrue.value) && !isStructure(ifFalse.value) {
		return byHCL.Value(scope)
	}
	if !isLarge(ifTrue.value) && !isLarge(ifFalse.value) {
		if result, diagnostics := byHCL.Value(scope); !diagnostics.HasErrors() {
			return result, diagnostics
		}
	}
	results := c.toCommonType([2]cty.Value{ifTrue.value, ifFalse.value})
	if truth.True() {
		return results[0], ifTrue.diagnostics
	}
	return results[1], ifFalse.diagnostics
}

func (c *conditional) toCommonType(results [2]cty.Value) [2]cty.Value {
	if !c.hasConstantResults || !results[0].IsKnown() || !results[1].IsKnown() {
		return toCommonType(results)
	}
	c.convertOnce.Do(func() { c.converted = toCommonType(results) })
	return c.converted
}

func toCommonType(results [2]cty.Value) [2]cty.Value {
	a, b := results[0].Type(), results[1].Type()
	if a == cty.DynamicPseudoType || b == cty.DynamicPseudoType {
		return results
	}
	common := commonType([]cty.Type{a, b})
	if common == cty.NilType {
		return results
	}
	for i, result := range results {
		if converted, err := Convert(result, common); err == nil {
			results[i] = converted
		}
	}
	return results
}
