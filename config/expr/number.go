package expr

import (
	"errors"
	"math"
	"math/big"
	"strconv"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"terrantula/config/value"
)

const (
	precision   = 512 // bits in the numbers that HCL parses
	exactDigits = 150 // what those bits hold, less a margin for rounding
	// maxBinaryExponent is a little above value.MaxExponent, in base 2. value.Number checks the exact limit.
	maxBinaryExponent = 3330
)

var errInfinite = errors.New("the result is infinite, as when dividing by zero")

func newFloat() *big.Float { return new(big.Float).SetPrec(precision) }

func numberToCty(v value.Value) cty.Value {
	if n, ok := v.AsInt(); ok {
		return cty.NumberVal(newFloat().SetInt64(int64(n)))
	}
	return cty.MustParseNumberVal(v.Scalar())
}

// checkMagnitude rejects a number so large or small that it would take minutes to format.
func checkMagnitude(f *big.Float) error {
	if f.IsInf() {
		return errInfinite
	}
	if exponent := f.MantExp(nil); exponent > maxBinaryExponent || exponent < -maxBinaryExponent {
		return value.ErrNumberLimit
	}
	return nil
}

func numberFromCty(f *big.Float) (value.Value, error) {
	if err := checkMagnitude(f); err != nil {
		return value.Value{}, err
	}
	text, ok := shortDecimal(f)
	if !ok {
		text = f.Text('e', exactDigits-1)
	}
	return value.Number(text)
}

// shortDecimal returns f as a short decimal, if it is an int64 or has at most the digits of a float64. big.Float's
// own search for the shortest form is about fifty times slower.
func shortDecimal(f *big.Float) (string, bool) {
	if n, accuracy := f.Int64(); accuracy == big.Exact && f.IsInt() {
		return strconv.FormatInt(n, 10), true
	}
	nearest, _ := f.Float64()
	if math.IsInf(nearest, 0) {
		return "", false
	}
	text := strconv.FormatFloat(nearest, 'e', -1, 64)
	parsed, _, err := big.ParseFloat(text, 10, f.Prec(), big.ToNearestEven)
	return text, err == nil && parsed.Cmp(f) == 0
}

// decimalOperations replace HCL's binary arithmetic, in which 1.1 + 2.2 is not 3.3.
var decimalOperations = map[*hclsyntax.Operation]*hclsyntax.Operation{
	hclsyntax.OpAdd:      decimal(hclsyntax.OpAdd, (*big.Rat).Add),
	hclsyntax.OpSubtract: decimal(hclsyntax.OpSubtract, (*big.Rat).Sub),
	hclsyntax.OpMultiply: decimal(hclsyntax.OpMultiply, (*big.Rat).Mul),
	hclsyntax.OpDivide:   decimal(hclsyntax.OpDivide, (*big.Rat).Quo),
}

// decimal returns an operation that is exact when both operands are short decimals. For other operands it falls
// back to the binary operation.
func decimal(binary *hclsyntax.Operation, exact func(result, a, b *big.Rat) *big.Rat) *hclsyntax.Operation {
	return &hclsyntax.Operation{Type: cty.Number, Impl: function.New(&function.Spec{
		Params: []function.Parameter{{Name: "a", Type: cty.Number}, {Name: "b", Type: cty.Number}},
		Type:   function.StaticReturnType(cty.Number),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			var operands [2]*big.Rat
			for i, arg := range args {
				f := arg.AsBigFloat()
				if err := checkMagnitude(f); err != nil {
					return cty.NilVal, err
				}
				if text, ok := shortDecimal(f); ok {
					operands[i], _ = new(big.Rat).SetString(text)
				}
			}
			if operands[0] == nil || operands[1] == nil || operands[1].Sign() == 0 {
				return binary.Impl.Call(args)
			}
			return cty.NumberVal(newFloat().SetRat(exact(new(big.Rat), operands[0], operands[1]))), nil
		},
	})}
}
