package value

import (
	"strings"
	"testing"
)

var notations = []Notation{PlainDecimals, PointDecimals, CommaDecimals, EitherMark}

// numerals gives the number under each of the notations, or "-" for an error.
var numerals = map[string]string{
	"12":           "12 12 12 12",
	"12,5":         "- - 12.5 12.5",
	"-1.234,5":     "- - -1234.5 -1234.5",
	"1,234.5":      "- 1234.5 - 1234.5",
	"15.000":       "15 15 15000 -",
	"1,200":        "- 1200 1.2 -",
	"1.000.000":    "- - 1000000 1000000",
	"0.125":        "0.125 0.125 - 0.125",
	"1.5":          "1.5 1.5 - 1.5",
	"1234.567":     "1234.567 1234.567 - 1234.567",
	"1\u00a0234,5": "- - 1234.5 1234.5",
	"1'234":        "- 1234 1234 1234",
	"1.250E+3":     "1250 1250 - 1250",
	"1,5E-2":       "- - 0.015 0.015",
	"1.23.456":     "- - - -",
	",":            "- - - -",
	"12,5 kg":      "- - - -",
}

func TestNotations(t *testing.T) {
	for text, want := range numerals {
		var got []string
		for _, n := range notations {
			number, failure := Type{Base: NumberType}.Convert(Text(text).WithNotation(n), Declared)
			if failure != nil {
				number = Text("-")
			}
			got = append(got, number.Scalar())
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestDroppedDigits(t *testing.T) {
	for text, want := range map[string]bool{
		"1.11122E+11": true, "1,11122E+11": true, "1E+11": true, "1.25E+2": false, "111122000000": false,
	} {
		_, failure := Type{Base: IntegerType}.Convert(Text(text).WithNotation(EitherMark), Declared)
		if (failure != nil) != want {
			t.Errorf("%s: %v", text, failure)
		}
	}
}

// FuzzNotation checks that a sheet with no named mark never changes what plain text would have meant.
func FuzzNotation(f *testing.F) {
	for text := range numerals {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		plain, plainErr := Number(text)
		for _, n := range []Notation{PlainDecimals, EitherMark} {
			if got, err := n.number(text); err == nil && plainErr == nil && !got.Equal(plain) {
				t.Errorf("%s: got %s, want %s", n, got, plain)
			}
		}
	})
}
