package value_test

import (
	"math/big"
	"strings"
	"testing"

	"terrantula/config/value"
)

func FuzzNumber(f *testing.F) {
	for _, seed := range []string{
		"0", "-0.0", "1.10", "+.5", "5.", "1e3", "-12.5E-7", "9007199254740993", "1e1001", "1e999999999999", "007",
		"1,5", "",
	} {
		f.Add(seed, "-1.25")
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		x, errX := value.Number(a)
		y, errY := value.Number(b)
		if errX != nil || errY != nil || x.Scalar() == "0" {
			return
		}
		if want, ok := new(big.Rat).SetString(a); !ok || want.Cmp(x.Rat()) != 0 {
			t.Fatalf("%q was read as %s", a, x)
		}
		if again := value.FromRat(x.Rat()); !again.Equal(x) {
			t.Fatalf("%s is not canonical: %s", x, again)
		}
		if got, want := value.Compare(x, y), x.Rat().Cmp(y.Rat()); got != want {
			t.Fatalf("Compare(%s, %s) = %d, want %d", x, y, got, want)
		}
	})
}

func FuzzParseType(f *testing.F) {
	for _, seed := range []string{
		"bool", "map(set(integer))", `object({ b = optional(json), "a b": list(any) })`, "list(",
		strings.Repeat("list(", 200),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := value.ParseType(text)
		if err != nil {
			return
		}
		if again, err := value.ParseType(parsed.String()); err != nil || again.String() != parsed.String() {
			t.Fatalf("%q is spelled %q, which reads as %q, %v", text, parsed, again, err)
		}
	})
}

func FuzzParseStoredJSONInPlace(f *testing.F) {
	f.Add(`{"a":"","b\"":["x","e\u0301\n",1.5,null],"c":{"é":true}}`)
	for _, seed := range []string{` { "a" : "b" }`, `"x"`, `{"a`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		input := []byte(text)
		got, err := value.ParseStoredJSONInPlace(input)
		want, refusal := value.ParseJSON(text)
		if refusal == nil && (err != nil || !got.Equal(want)) || string(input) != text {
			t.Fatalf("%q gives %s, %v, and leaves %q", text, got, err, input)
		}
	})
}
