package value

import (
	"cmp"
	"errors"
	"math/big"
	"strconv"
	"strings"
)

var errNotNumber = errors.New("not a number")

// Number reads a decimal such as "-1.50" or "2e3", exactly.
func Number(text string) (Value, error) {
	if isPlainInteger(text) {
		return Value{text, numberForm}, nil
	}
	sign, rest := "", text
	if unsigned, negative := strings.CutPrefix(rest, "-"); negative {
		sign, rest = "-", unsigned
	} else {
		rest = strings.TrimPrefix(rest, "+")
	}
	exponent := int64(0)
	if at := strings.IndexAny(rest, "eE"); at >= 0 {
		var err error
		exponent, err = strconv.ParseInt(rest[at+1:], 10, 32)
		if errors.Is(err, strconv.ErrSyntax) {
			return Value{}, errNotNumber
		}
		rest = rest[:at]
	}
	whole, fraction, _ := strings.Cut(rest, ".")
	all := whole + fraction
	if all == "" || !isDigits(all) {
		return Value{}, errNotNumber
	}
	digits := strings.TrimLeft(all, "0")
	point := int64(len(whole)-(len(all)-len(digits))) + exponent
	digits = strings.TrimRight(digits, "0")
	if digits == "" {
		return Int(0), nil
	}
	if len(digits) > MaxDigits || point-1 > MaxExponent || point-1 < -MaxExponent {
		return Value{}, ErrNumberLimit
	}
	return Value{sign + placePoint(digits, int(point)), numberForm}, nil
}

// placePoint writes digits with the decimal point after the first `point` of them.
func placePoint(digits string, point int) string {
	switch {
	case point <= 0:
		return "0." + strings.Repeat("0", -point) + digits
	case point >= len(digits):
		return digits + strings.Repeat("0", point-len(digits))
	}
	return digits[:point] + "." + digits[point:]
}

func isPlainInteger(text string) bool {
	return text != "" && len(text) <= MaxDigits && text[0] != '0' && isDigits(text)
}

func isDigits(text string) bool {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return true
}

// compareNumbers orders two canonical decimals without parsing them.
func compareNumbers(a, b string) int {
	a, aNegative := strings.CutPrefix(a, "-")
	b, bNegative := strings.CutPrefix(b, "-")
	switch {
	case aNegative && bNegative:
		a, b = b, a
	case aNegative:
		return -1
	case bNegative:
		return 1
	}
	aWhole, _, _ := strings.Cut(a, ".")
	bWhole, _, _ := strings.Cut(b, ".")
	return cmp.Or(cmp.Compare(len(aWhole), len(bWhole)), strings.Compare(a, b))
}

// Rat returns a number's exact value, and zero for any other shape.
func (v Value) Rat() *big.Rat {
	r := new(big.Rat)
	if n, isInt := v.AsInt(); isInt { // much faster than parsing a fraction
		r.SetInt64(int64(n))
	} else if v.Shape() == NumberShape {
		r.SetString(v.scalar)
	}
	return r
}

// AsInt returns a whole number that fits an int.
func (v Value) AsInt() (int, bool) {
	n, err := strconv.Atoi(v.scalar)
	return n, err == nil && v.Shape() == NumberShape
}

// FromRat returns r as a number: exactly if it has a finite decimal form, and
// otherwise, as with an average, to six places.
func FromRat(r *big.Rat) Value {
	places, exact := r.FloatPrec()
	if !exact {
		places = 6
	}
	text := r.FloatString(places)
	if strings.Contains(text, ".") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	if text == "-0" {
		text = "0"
	}
	return Value{text, numberForm}
}
