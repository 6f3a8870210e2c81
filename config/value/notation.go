package value

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Notation is how a sheet writes its numbers. A cell is text until a declared type asks for a number, so the text
// carries its notation until then. The notation is no part of the value: it is not compared, printed or stored.
type Notation string

// The notations. Text that is not from a sheet has none.
const (
	PlainDecimals Notation = "plain"  // 1234.5, and nothing else
	PointDecimals Notation = "point"  // 1,234.5
	CommaDecimals Notation = "comma"  // 1.234,5
	EitherMark    Notation = "either" // whichever of the last two fits
)

var notationForms = map[Notation]*form{
	PlainDecimals: {shape: TextShape}, PointDecimals: {shape: TextShape},
	CommaDecimals: {shape: TextShape}, EitherMark: {shape: TextShape},
}

// WithNotation returns text that converts to a number by that notation. It returns any other shape as it is.
func (v Value) WithNotation(n Notation) Value {
	if form := notationForms[n]; form != nil && v.Shape() == TextShape {
		v.form = form
	}
	return v
}

func (v Value) notation() Notation {
	if v.form != textForm {
		for n, form := range notationForms {
			if v.form == form {
				return n
			}
		}
	}
	return ""
}

// Affects reports whether text may convert to a number differently in the notation than without one.
func (n Notation) Affects(text string) bool {
	whole, fraction, hasPoint := strings.Cut(strings.TrimLeft(text, "+-"), ".")
	if isDigits(whole) && isDigits(fraction) {
		return hasPoint && (n == CommaDecimals || n == EitherMark && len(fraction) == 3)
	}
	return n != "" && strings.Trim(text, "0123456789.,eE+-"+spacers) == ""
}

// spacers separate thousands under either decimal mark: three kinds of space, and the Swiss apostrophes.
const spacers = " \u00A0\u202F'\u2019"

// numeral matches a number with one decimal mark. Its groups are the sign, whole part, fraction and exponent.
func numeral(mark, thousands string) *regexp.Regexp {
	return regexp.MustCompile(`^([+-]?)(\d*|[1-9]\d{0,2}(?:[` + thousands + `]\d{3})+|[1-9]\d{0,2}(?:[` + spacers +
		`]\d{3})+)(?:[` + mark + `](\d*))?([eE][+-]?\d+)?$`)
}

var pointNumeral, commaNumeral = numeral(".", ","), numeral(",", ".")

func readNumeral(pattern *regexp.Regexp, text string) (Value, error) {
	parts := pattern.FindStringSubmatch(text)
	// A number with an exponent has no thousands.
	if parts == nil || parts[4] != "" && !isDigits(parts[2]) {
		return Value{}, errNotNumber
	}
	whole := strings.Map(func(c rune) rune {
		if c < '0' || c > '9' {
			return -1
		}
		return c
	}, parts[2])
	return Number(parts[1] + whole + "." + parts[3] + parts[4])
}

const nameTheMark = `Name the sheet's decimal mark, as in csvdecode(text, ",") or csvdecode(text, ".")`

// number reads text in the notation. It returns errNotNumber for text that is a number in none.
func (n Notation) number(text string) (Value, error) {
	if !n.Affects(text) {
		return Number(text)
	}
	byPoint, pointErr := readNumeral(pointNumeral, text)
	byComma, commaErr := readNumeral(commaNumeral, text)
	switch {
	case pointErr != nil && commaErr != nil:
		return Number(text)
	case n == PlainDecimals:
		if number, err := Number(text); err == nil {
			return number, nil
		}
		return Value{}, fmt.Errorf("%s has a decimal comma or a separator of thousands. %s",
			Brief(Text(text)), nameTheMark)
	case n == EitherMark && pointErr == nil && commaErr == nil && !byPoint.Equal(byComma):
		return Value{}, fmt.Errorf("%s could be %s or %s. %s", Brief(Text(text)), byPoint, byComma, nameTheMark)
	case n != CommaDecimals && pointErr == nil:
		return byPoint, nil
	case n != PointDecimals && commaErr == nil:
		return byComma, nil
	}
	return Value{}, fmt.Errorf("%s is not a number with a decimal %s, the mark named in csvdecode. Correct it",
		Brief(Text(text)), n)
}

// roundedNumeral is how a spreadsheet shows, and then saves, a number that is too long for its cell.
var roundedNumeral = regexp.MustCompile(`^[+-]?(\d)(?:[.,](\d+))?[eE]\+\d+$`)

// hasDroppedDigits reports whether a cell spells fewer digits than the whole number that it stands for has.
func hasDroppedDigits(cell, number Value) bool {
	if cell.notation() == "" {
		return false
	}
	parts := roundedNumeral.FindStringSubmatch(strings.TrimSpace(cell.scalar))
	return parts != nil && len(parts[1]+parts[2]) < len(strings.TrimPrefix(number.scalar, "-"))
}

// ReplaceTexts returns v with each text in it replaced. The steps lead to the text, and are valid only during the
// call. The parts of v in which nothing changes are shared.
func (v Value) ReplaceTexts(replace func(steps []string, text Value) Value) Value {
	return v.replaceTexts(make([]string, 0, 8), replace)
}

func (v Value) replaceTexts(steps []string, replace func([]string, Value) Value) Value {
	if v.Shape() == TextShape {
		return replace(steps, v)
	}
	var changed []Member
	for i, member := range v.members() {
		step := member.Key
		if v.Shape() == ListShape {
			step = strconv.Itoa(i)
		}
		if replaced := member.Value.replaceTexts(append(steps, step), replace); replaced != member.Value {
			if changed == nil {
				changed = slices.Clone(v.members())
			}
			changed[i].Value = replaced
		}
	}
	if changed == nil {
		return v
	}
	return collection(v.Shape(), changed)
}
