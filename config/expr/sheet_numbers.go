package expr

import (
	"errors"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"terrantula/config/value"
)

// takesNumbers reports whether a function converts an argument, or its elements, to numbers.
func takesNumbers(name string, position int) bool {
	return name == "tonumber" || name == "sum" || parameterType(name, position) == cty.Number
}

// numberOperand is an operand or argument that will be converted to a number, or a list of such. It converts the
// cells of a sheet first, by the sheet's notation, since HCL would read 15.000 as 15.
type numberOperand struct {
	hclsyntax.ParenthesesExpr
	sheets *Sheets
}

func (c compiler) asNumber(e hclsyntax.Expression) hclsyntax.Expression {
	if c.program.evaluator.Sheets == nil || isLiteral(e) {
		return e
	}
	return &numberOperand{wrapNode(e), c.program.evaluator.Sheets}
}

func (n *numberOperand) Value(scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	operand, diagnostics := n.Expression.Value(scope)
	if diagnostics.HasErrors() || !operand.IsKnown() || operand.IsNull() || operand.IsMarked() {
		return operand, diagnostics
	}
	if !isSequence(operand.Type()) {
		number, _, diagnostics := n.convert(operand, scope)
		return number, diagnostics
	}
	elements := operand.AsValueSlice()
	anyChanged := false
	for i, element := range elements {
		number, changed, diagnostics := n.convert(element, scope)
		if diagnostics.HasErrors() {
			return cty.DynamicVal, diagnostics
		}
		elements[i], anyChanged = number, anyChanged || changed
	}
	if !anyChanged {
		return operand, diagnostics
	}
	return cty.TupleVal(elements), diagnostics
}

func (n *numberOperand) convert(v cty.Value, scope *hcl.EvalContext) (_ cty.Value, changed bool, _ hcl.Diagnostics) {
	if v.Type() != cty.String || !v.IsKnown() || v.IsNull() || v.IsMarked() {
		return v, false, nil
	}
	row, _ := n.sheets.RowOf(v.AsString())
	if row.Notation == "" {
		return v, false, nil
	}
	cell := value.Text(v.AsString()).WithNotation(row.Notation)
	number, mismatch := value.Type{Base: value.NumberType}.Convert(cell, value.Declared)
	if mismatch == nil {
		return ToCty(number), true, nil
	}
	diagnostics := failure(n, errors.New(mismatch.Error()))
	diagnostics[0].Detail += row.Sentence()
	// Text such as 15.000 is a number, only in doubt. In try(tonumber(cell), 0), it must not pass for none.
	if _, err := value.Number(strings.TrimSpace(cell.Scalar())); err == nil {
		if usage := budgetOf(scope); usage.exceeded == nil {
			usage.exceeded = diagnostics[0]
		}
	}
	return cty.DynamicVal, false, diagnostics
}
