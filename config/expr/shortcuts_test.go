package expr

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
	"pgregory.net/rapid"

	"terrantula/config/value"
)

func TestWhatIsConstantIsEvaluatedOnce(t *testing.T) {
	for text, want := range map[string]int{
		`"${counted(fixed)}${each}"`:              1,
		`counted(each)`:                           3,
		`[for x in [1, 2] : [x, counted(1)]]`:     1,
		`[for fixed in [each] : counted(fixed)]`:  3,
		`[each, [[1], [2]][*][counted(0) + 0]]`:   2,
		`each > 0 ? counted(fixed) : counted(-1)`: 2,
	} {
		calls := 0
		counted := define(parameters{anything("value")}, nil, func(args []cty.Value) (cty.Value, error) {
			calls++
			return args[0], nil
		})
		program := (&Evaluator{Fixed: []string{"fixed"}}).Compile(parse(t, text))
		for i := range int64(3) {
			if _, diagnostics := program.Value(t.Context(), &hcl.EvalContext{
				Functions: map[string]function.Function{"counted": counted},
				Variables: map[string]cty.Value{"fixed": cty.Zero, "each": cty.NumberIntVal(i)},
			}); diagnostics.HasErrors() {
				t.Fatal(diagnostics)
			}
		}
		if calls != want {
			t.Errorf("%s: %d calls, want %d", text, calls, want)
		}
	}
}

// agreesWithHCL checks that compiling changes neither a result nor whether there is one.
func agreesWithHCL(t rapid.TB, text string) {
	scope := testScope.NewChild()
	scope.Functions = map[string]function.Function{"distinct": stdlib.DistinctFunc}
	want := "error"
	if result, diagnostics := parse(t, text).Value(scope); !diagnostics.HasErrors() {
		if val, err := FromCty(result, value.MaxDepth); err == nil {
			want = val.String()
		}
	}
	if got := outcome(t, text); got != want && (want != "error" || !strings.HasPrefix(got, want)) {
		t.Fatalf("%.200s\ngot  %.200s\nwant %.200s", text, got, want)
	}
}

func TestShortcutsAgreeWithTheirFunctions(t *testing.T) {
	collections := []string{
		`["a", "1", "a"]`, `["b", 1, null]`, `[]`, `toset(["a"])`, `tolist(["1", "a"])`, `{ a = 1, "1" = [] }`,
		`tomap({ a = "x" })`, `"a"`, `null`,
	}
	for _, call := range []string{
		"contains(%s, x)", "index(%s, x)", "element(%s, x)", "lookup(%s, x)", "lookup(%s, x, 2)", "lookup(%s, x, null)",
		"length([%s, x][0])", "distinct(%s)",
	} {
		for _, collection := range collections {
			for _, x := range []string{`"a"`, `"z"`, `"1"`, `1`, `4`, `-1`, `0.5`, `null`} {
				agreesWithHCL(t, fmt.Sprintf("[for x in ["+x+"] : "+call+"]", collection))
			}
		}
	}
}

func TestLargeCollectionsConvertAsCtyWould(t *testing.T) {
	for _, element := range []string{
		`"t${i % 7}"`, `[i, "a", null][i % 3]`, `{ a = [i, "x"][i % 2] }`, `[i, []][i % 2]`, `{ "k${i}" = i }`,
		`{ a = { "k${i}" = [i, "x"][i % 2] } }`,
	} {
		list := fmt.Sprintf("[for i in range(%d) : %s]", manyElements+1, element)
		for _, call := range []string{
			"tolist(%s)", "length(toset(%s))", `join("", %s)`, "sort(%s)", "distinct(%s)", "chunklist(%s, 99)",
			"tomap({ for k, v in %s : k => v })", `setproduct(%s, ["a"])`,
		} {
			agreesWithHCL(t, fmt.Sprintf(call, list))
		}
	}
	agreesWithHCL(t, `[for on in [true, false] : on ? { for i in range(300) : i => "a" } : {}]`)
}

// valueSource generates the source of a small value.
func valueSource(depth int) *rapid.Generator[string] {
	scalar := rapid.SampledFrom([]string{`1`, `2`, `"a"`, `true`, `null`, `[]`, `{}`, `toset(["a"])`, `tolist([1])`})
	if depth == 0 {
		return scalar
	}
	return rapid.OneOf(scalar, rapid.Custom(func(t *rapid.T) string {
		forms := []string{"[A]", "[A, B]", "{ a = A }", "{ b = B }", "{ a = A, b = B }"}
		form := rapid.SampledFrom(forms).Draw(t, "form")
		inner := valueSource(depth - 1)
		return strings.NewReplacer("A", inner.Draw(t, "a"), "B", inner.Draw(t, "b")).Replace(form)
	}))
}

func TestAResultDoesNotDependOnSize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := valueSource(2).Draw(t, "a"), valueSource(2).Draw(t, "b")
		use := rapid.SampledFrom([]string{
			"slice(tolist(LIST), 0, 2)", "toset(LIST)", `tomap({ for k, v in LIST : k => v })["1"]`,
			"slice(true ? LIST : [], 0, 2)", `(false ? ["a"] : LIST)[1]`,
		}).Draw(t, "use")
		at := func(size int) string {
			list := fmt.Sprintf("[for i in range(%d) : [%s, %s][i %% 2]]", size, a, b)
			result, _, _ := strings.Cut(outcome(t, strings.Replace(use, "LIST", list, 1)), ": ")
			return result
		}
		if small, large := at(2), at(manyElements+1); small != large {
			t.Fatalf("%s for a short list, %s for a long one", small, large)
		}
	})
}

func TestDataFilesRaiseTheLimit(t *testing.T) {
	var evaluator Evaluator
	e := parse(t, "length([for i in range(140) : big])")
	if _, diagnostics := evaluator.Evaluate(t.Context(), e, testScope); !diagnostics.HasErrors() ||
		!IsLimit(Cause(diagnostics[0])) {
		t.Error(diagnostics)
	}
	evaluator.AddDataBytes(1 << 20)
	if _, diagnostics := evaluator.Evaluate(t.Context(), e, testScope); diagnostics.HasErrors() {
		t.Error(diagnostics)
	}
}
