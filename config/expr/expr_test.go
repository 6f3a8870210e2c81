package expr

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"

	"terrantula/config/value"
)

// TestMain fixes rapid's seed; -rapid.seed on the command line still wins.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var testScope = &hcl.EvalContext{Functions: Functions(), Variables: map[string]cty.Value{
	"big":  cty.StringVal(strings.Repeat("123456789\n", 100_000)),
	"self": cty.ObjectVal(map[string]cty.Value{"key": cty.StringVal("12").Mark("sensitive"), "id": cty.StringVal("a")}),
}}

func parse(t rapid.TB, text string) hclsyntax.Expression {
	e, diagnostics := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
	if diagnostics.HasErrors() {
		t.Fatal(diagnostics)
	}
	return e
}

// outcome returns an expression's value as JSON, or its first error.
func outcome(t rapid.TB, text string) string {
	result, diagnostics := new(Evaluator).Evaluate(context.Background(), parse(t, text), testScope)
	if diagnostics.HasErrors() {
		return "error: " + diagnostics[0].Detail
	}
	val, err := FromCty(result, value.MaxDepth)
	if err != nil {
		return "error: " + err.Error()
	}
	return val.String()
}

func TestResults(t *testing.T) {
	for text, want := range map[string]string{
		`[1.1 + 2.2, 1.1 + 2.2 == 3.3, 0.1 + 0.2 - 0.3, "=${0.1 * 3}", 1 / 3 * 3, 7 % 4]`:    `[3.3,true,0,"=0.3",1,3]`,
		`[9007199254740993 + 2, pow(0.1, 1), length("ab") / 20, 1e30 * 10]`:                  `[9007199254740995,0.1,0.1,10000000000000000000000000000000]`,
		`[length("zoë"), length({ a = 1 }), length(toset([1, 1]))]`:                          `[3,1,1]`,
		`[replace("a.b", ".", "/"), replace("a1", "/(\\d)/", "<$1>")]`:                       `["a/b","a<1>"]`,
		`[lookup({ a = 1 }, "a"), lookup({}, "a", null), lookup(tomap({ a = "" }), "b", 1)]`: `[1,null,"1"]`,
		`[coalesce(null, "", "a"), coalesce(1, "a"), index(["a", "b"], "b")]`:                `["a","1",1]`,
		`[one([]), one(toset(["a"])), sum([0.1, "0.2"])]`:                                    `[null,"a",0.3]`,
		`[startswith("ab", "a"), endswith("ab", "a"), strcontains("ab", "b")]`:               `[true,false,true]`,
		`[try(1 / 0, 2), can(self.nope), tonumber("1.50"), tostring(null), tolist([1])]`:     `[2,false,1.5,null,[1]]`,
		`[merge(null, { a = 1 }), jsondecode("[0.10]"), jsonencode({ a = null })]`:           `[{"a":1},[0.1],"{\"a\":null}"]`,
		`[format("%05.1f%%", 2), formatlist("%s-%s", ["a", "b"], "x"), max([1, 2]...)]`:      `["002.0%",["a-x","b-x"],2]`,
		`["%{for k, v in { a = 1 } }${k}${v}%{endfor}", [{ a = 1 }][*].a]`:                   `["a1",[1]]`,
		`[for v in ["1.9", "1.29.8-gke.1", "v1.30.0", "1.100", 2] : versioncmp(v, "1.30")]`:  `[-1,-1,0,1,1]`,
		`[versioncmp("1.9", "1.29.8-gke.1"), versioncmp("1.2.0-rc.9", "1.2.0-rc.10")]`:       `[-1,-1]`,
		`[cidrsubnets("10.0.0.0/8", 8, 4), cidrhost("10.0.0.0/8", -2)]`:                      `[["10.0.0.0/16","10.16.0.0/12"],"10.255.255.254"]`,
		`[transpose({ a = ["x"], b = ["x"] }), matchkeys([1, 2], ["a", "b"], ["b"])]`:        `[{"x":["a","b"]},[2]]`,
		`[length(replace(big, "/\\n/", "")), length(regexall("9", big))]`:                    `[900000,100000]`,
	} {
		if got := outcome(t, text); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", text, got, want)
		}
	}
}

func TestErrors(t *testing.T) {
	doubling := "big"
	for range 30 {
		doubling = "[for a in [" + doubling + "] : [a, a]][0]"
	}
	for text, want := range map[string]string{
		`lookup({}, "a")`:                 "no such key",
		`coalesce("", null)`:              "every argument",
		`one([1, 2])`:                     "one element at most",
		`index([1], 2)`:                   "does not hold",
		`sum([])`:                         "one number or more",
		`versioncmp("1.4", 1.30)`:         "in quotes",
		`versioncmp("latest", "1")`:       `"latest" is not a version`,
		`versioncmp("x${self.key}", "1")`: "the sensitive value is not",
		`setproduct(range(999), range(999), range(999))`: "128 MiB",
		`setproduct([for i in range(99) : [1, 2]]...)`:   "128 MiB",
		`transpose({ (big) = range(999) })`:              "128 MiB",
		`cidrsubnet("10.1.2.0/24", 4, -1)`:               "negative",
		`0 / 0`:                                          "zero",
		`log(-1, 2)`:                                     "NaN",
		`indent(-1, "")`:                                 "negative",
		`self.key`:                                       "sensitive",
		`[big, big]`:                                     "1 MiB",
		`format("%10001s", "")`:                          "10,000",
		`format("%.99999999999999999999f", 1)`:           "10,000",
		`format("%d", "1e99999999")`:                     "exponent",
		`"${tonumber("1e99999999")}"`:                    "exponent",
		`"${-"1e99999999"}"`:                             "exponent",
		`"${1e999 * 1e999}"`:                             "exponent",
		`indent(2000, big)`:                              "128 MiB",
		`replace(big, "1", big)`:                         "128 MiB",
		`replace(big, "/./", big)`:                       "128 MiB",
		`join(big, range(1000))`:                         "128 MiB",
		`formatlist("%s%s", big, range(199))`:            "128 MiB",
		`concat([for i in range(199) : big])`:            "128 MiB",
		`"%{for i in range(199)}${big}%{endfor}"`:        "128 MiB",
		`try(` + doubling + `, 1)`:                       "128 MiB",
		`[for a in range(999) : [for b in range(999) : [for c in range(999) : c.nope]]]`: "attributes",
	} {
		got := outcome(t, text)
		if !strings.HasPrefix(got, "error: ") || !strings.Contains(got, want) || strings.Contains(got, "goroutine") {
			t.Errorf("%.80s: got %.200s, want an error with %q", text, got, want)
		}
	}
}

func TestEvaluationEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(errTooSlow)
	_, diagnostics := new(Evaluator).Evaluate(ctx, parse(t, "[for a in [1] : a]"), testScope)
	if len(diagnostics) != 1 || !errors.Is(Cause(diagnostics[0]), errTooSlow) {
		t.Error(diagnostics)
	}
}

func TestEachGuardedEvaluationHasItsOwnBudget(t *testing.T) {
	within := Guard(parse(t, "[for i in range(80) : big]"))
	beyond := Guard(parse(t, "[for i in range(140) : big]"))
	for range 3 {
		if _, diagnostics := within.Value(testScope); diagnostics.HasErrors() {
			t.Fatal(diagnostics)
		}
	}
	if _, diagnostics := beyond.Value(testScope); !diagnostics.HasErrors() || len(beyond.Variables()) != 1 {
		t.Error(diagnostics, beyond.Variables())
	}
}

func TestMarksFollowValues(t *testing.T) {
	for text, want := range map[string]bool{
		`upper(self.key)`: true, `length(self.key)`: true, `lookup(self, "key")`: true, `lookup({}, self.key, 1)`: true,
		`coalesce("", self.key)`: true, `index(["12"], self.key)`: true, `one([self.key])`: true,
		`sum([self.key])`:             true,
		`replace("a", "b", self.key)`: true, `startswith(self.key, "1")`: true, `jsondecode(self.key)`: true,
		`jsonencode(self)`: true, `tonumber(self.key) + 1`: true, `"a${try(self.key, "")}"`: true,
		`format("%s", self.key)`: true, `versioncmp(self.key, "1")`: true, `sha1(self.key)`: true,
		`base64encode(self.key)`: true, `yamlencode(self)`: true, `transpose({ a = [self.key] })`: true,
		`matchkeys([1], [self.key], ["12"])`: true, `setproduct([self.key], [1])`: true,
		`cidrhost("10.0.0.0/8", self.key)`: true,
		`lookup(self, "id")`:               false, `merge(self, {}).id`: false, `length(self)`: false,
	} {
		val, diagnostics := Guard(parse(t, text)).Value(testScope)
		if diagnostics.HasErrors() || val.ContainsMarked() != want {
			t.Errorf("%s: %#v %v", text, val, diagnostics)
		}
	}
}

func TestNumbersSurviveCty(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`-?[0-9]{1,75}(\.[0-9]{1,75})?(e-?[1-8]?[0-9]{1,2})?`).Draw(t, "number")
		want, _ := value.Number(text)
		if got, err := FromCty(ToCty(want), 0); err != nil || !got.Equal(want) {
			t.Fatalf("got %s (%v), want %s", got, err, want)
		}
	})
}

func TestArithmeticIsDecimal(t *testing.T) {
	amount := rapid.StringMatching(`[1-9][0-9]{0,4}\.[0-9]{1,2}`)
	rapid.Check(t, func(t *rapid.T) {
		a := amount.Draw(t, "a")
		b := amount.Draw(t, "b")
		got := outcome(t, fmt.Sprintf("[%s + %s - %[2]s == %[1]s, %[1]s * %[2]s / %[2]s == %[1]s]", a, b))
		if got != "[true,true]" {
			t.Fatal(got)
		}
	})
}
