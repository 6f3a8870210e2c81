package document

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"terrantula/config/value"
)

func describe(d Document) string {
	if d.Problem != nil {
		return fmt.Sprintf("%d:%d %s %v", d.Line, d.Column, d.List, d.Problem)
	}
	return fmt.Sprintf("%d:%d %s %s", d.Line, d.Column, d.List, d.Value)
}

// firstError returns what is wrong with a text or with one of its documents.
func firstError(ctx context.Context, text string, format Format) (problem *Error) {
	err := Read(ctx, []byte(text), format, func(d Document) {
		if problem == nil {
			problem = d.Problem
		}
	})
	if fatal, ok := errors.AsType[*Error](err); ok {
		return fatal
	}
	return problem
}

func TestDecodeYAML(t *testing.T) {
	for text, want := range map[string]string{
		"":                                  `null`,
		"\uFEFF%YAML 1.2\n---\na: 1\n---\n": `{"a":1}`,
		"[no, on, 2026-01-02, 0123, 1_000, 12:30, 1.2.3, -]":           `["no","on","2026-01-02","0123","1_000","12:30","1.2.3","-"]`,
		"[9007199254740993, 1.10, -.5, +2e3, 0x1F, 0o17, 0]":           `[9007199254740993,1.1,-0.5,2000,31,15,0]`,
		"[~, Null, TRUE, false, 'true', !!str 1, !!int '2']":           `[null,null,true,false,"true","1",2]`,
		"1: a\ntrue: b\n'<<': c":                                       `{"1":"a","<<":"c","true":"b"}`,
		"a: |\r\n  x\r\n  y\r\nb: >-\r\n  x\r\n  y\r\n":                `{"a":"x\ny\n","b":"x y"}`,
		"- &a {x: 1, y: 1}\n- &b {y: 2, z: 2}\n- {x: 3, <<: [*a, *b]}": `[{"x":1,"y":1},{"y":2,"z":2},{"x":3,"y":1,"z":2}]`,
		"[&a 1, *a, &a 2, *a]":                                         `[1,1,2,2]`,
	} {
		if got, err := DecodeYAML(text); err != nil || got.String() != want {
			t.Errorf("%q: got %s, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"a: 1\n---\nb: 2", "a: 1\nb: 2\na: 3", "a: 1\nb: 2\n\tc: 3"} {
		if _, err := DecodeYAML(text); err == nil || !strings.HasPrefix(err.Error(), "line 3: ") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func aliasBomb(levels int) string {
	text := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := 1; i < levels; i++ {
		text += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 8))
	}
	return text
}

var errorCases = []struct {
	format Format
	text   string
	line   int
	cause  string
}{
	{YAML, "a:\n  b: 1\n\tc: 2\n", 3, "tab"},
	{YAML, "\ta: 1", 1, "tab"},
	{YAML, "a:\u00a01\nb: 2", 1, "no-break"},
	{YAML, "```yaml\na: 1\n```", 1, "Markdown"},
	{JSON, "```json\n{}\n```", 1, "Markdown"},
	{YAML, "a:\n  b: 1\n  c: 2\n d: 3\n\n# e\ne: 4\n", 4, "indentation"},
	{YAML, "a: 1\n  b: 2\n", 2, "indentation"},
	{YAML, "a: 1\nb: x: y\n", 2, "quote text"},
	{YAML, "a: 1\nb:2\nc: 3\n", 2, "colon"},
	{YAML, "a: 1\nb: \"x\nc: 2\nd: 3\n", 2, "not closed"},
	{YAML, "a: 1\nb: \"x\nc: 2\nd: \"y\"\ne: 1\n", 2, "not closed"},
	{YAML, "a: [1, 2\nb: 2\nc: 3\n", 1, "bracket"},
	{YAML, "a: 1\nb: {x: 1\n", 2, "bracket"},
	{YAML, "a: [\n  \"x\",\n  \"y\"\n  \"z\"\n]\n", 4, "comma"},
	{YAML, "a: 1\nb: “x: y”\n", 2, "curly"},
	{YAML, "a: 1\nb: \"C:\\dir\"\n", 2, "not valid YAML: found unknown escape character"},
	{YAML, "a: 1\nb: @x\n", 2, "not valid YAML: found character that cannot start any token"},
	{YAML, "a: 1\nb: \x1b\nc: 1", 2, "not valid YAML: control characters are not allowed"},
	{YAML, "a: 1\nb: *nowhere\n", 2, "no anchor"},
	{YAML, "a: 1\nb: &b [*b]\n", 2, "own anchor"},
	{YAML, "a: 1\nb: &b {<<: *b}\n", 2, "own anchor"},
	{YAML, "a: 1\n<<: 3\n", 2, "merges"},
	{YAML, "a: 1\nb: {{ x }}\n", 2, "key must be text"},
	{YAML, "a: 1\nb: !Ref x\n", 2, "tags"},
	{YAML, "a: 1\nb: !!int x\n", 2, "asks for a number"},
	{YAML, "a: 1\nb: -.inf\n", 2, "finite"},
	{YAML, "a: 1\nb: 12e45678\n", 2, "quote it"},
	{YAML, "é: 1\nb: 2\ne\u0301: 3\n", 3, "line 1"},
	{YAML, "<<: {a: 1}\n<<: {b: 1}\n", 2, "line 1"},
	{YAML, aliasBomb(30), 6, "1 MiB"},
	{YAML, aliasBomb(5) + strings.Repeat("---\nx: *a4\n", 5000), 0, "256 MiB"},
	{YAML, "a: 1\nb: " + strings.Repeat("[", 100) + strings.Repeat("]", 100), 1, "100 levels"},
	{YAML, "a: 1\nb: " + strings.Repeat("[", 2_000_000), 2, "100 levels"},
	{YAML, strings.Repeat("- ", 1_000_000), 1, "100 levels"},
	{
		YAML, "items:\n" + strings.Repeat("- a: 1\n  b: 2\n", 9000) + "- a: 1\n b: 2\n" + strings.Repeat("- a: 1\n",
			9000), 18003, "indentation",
	},
	{JSON, "{\n\"a\": 1,\n}", 2, "trailing comma"},
	{JSON, "[\n1,\n\n]", 2, "trailing comma"},
	{JSON, "{\n// x\n\"a\": 1}", 2, "comments"},
	{JSON, "{}\n/* x */", 2, "comments"},
	{JSON, "{\n“a”: 1}", 2, "curly"},
	{JSON, "{\n'a': 1}", 2, "single quotes"},
	{JSON, "{\n\u00a0\"a\": 1}", 2, "no-break"},
	{JSON, "{\"a\": 1\n\"b\": 2}", 2, "comma"},
	{JSON, "{\n\"a\" 1}", 2, "not valid JSON: invalid character after object name (expecting ':')"},
	{JSON, "{\"a\": [1\n}", 2, "not valid JSON: invalid character after array element (expecting ',' or ']')"},
	{JSON, "{\n\"a\": \"x\n}", 2, "line break"},
	{JSON, "{\n\"a\": \"C:\\dir\"}", 2, "not valid JSON: invalid escape sequence in string"},
	{JSON, "{\n\"a\": hunter2}", 2, "not valid JSON: invalid character at start of value"},
	{JSON, "{}\nx", 2, "not valid JSON: more text follows its end"},
	{JSON, "{\n\"a\": NaN}", 2, "no NaN"},
	{JSON, "{\n\"a\": 1\n\n", 2, "ends before"},
	{JSON, "{}\n{}", 2, "one list"},
	{JSON, "{\"a\": {\"b\": 1,\n\"b\": 2}}", 2, "line 1"},
	{JSON, "{\"items\": [\n{}],\n\"items\": []}", 3, "line 1"},
	{JSON, "{\n\"a\": 1e99999}", 2, "exponent"},
	{JSON, "\n{\"a\": [" + strings.Repeat("1e999,", 2000) + "1]}", 2, "1 MiB"},
	{JSON, "{\"a\":\n" + strings.Repeat("[", 100) + strings.Repeat("]", 100) + "}", 2, "100 levels"},
	{JSON, "{\"items\":" + strings.Repeat("[", 2_000_000), 1, "100 levels"},
}

func TestErrorsNameLineAndCause(t *testing.T) {
	for _, c := range errorCases {
		problem := firstError(t.Context(), c.text, c.format)
		if problem == nil || c.line != 0 && problem.Line != c.line || !strings.Contains(problem.Cause, c.cause) {
			t.Errorf("%.60q: got %v, want line %d and %q", c.text, problem, c.line, c.cause)
		}
	}
}

func TestRequestListsComeFirst(t *testing.T) {
	for format, c := range map[Format][]string{
		YAML: {
			"items:\n  - a: 1\n  - b\nx: 2\nmoves: [3]\n", `2:5 items {"a":1}`, `3:5 items "b"`, "5:9 moves 3",
			`1:1  {"items":[],"moves":[],"x":2}`,
		},
		JSON: {
			"[{\"é\": 1, \"items\": [2,\n {\"items\": [3]}]}, 4]", "1:21 items 2", `2:2 items {"items":[3]}`,
			`1:2  {"items":[],"é":1}`, "2:20  4",
		},
	} {
		var got []string
		err := Read(t.Context(), []byte(c[0]), format, func(d Document) { got = append(got, describe(d)) })
		if err != nil || !slices.Equal(got, c[1:]) {
			t.Errorf("%s: %q, %v", format, got, err)
		}
	}
}

func TestReadStopsWithItsContext(t *testing.T) {
	for format, text := range map[Format]string{
		YAML: strings.Repeat("- a\n", 100_000),
		JSON: "[" + strings.Repeat("1,", 100_000) + "1]",
	} {
		ctx, cancel := context.WithCancel(t.Context())
		seen := 0
		err := Read(ctx, []byte(text), format, func(Document) { seen++; cancel() })
		if !errors.Is(err, context.Canceled) || seen == 100_000 {
			t.Errorf("%s: %v after %d documents", format, err, seen)
		}
		cancel()
	}
}

var cutCases = []string{
	"a: 1\n---\n# c\n- &x {b: 2}\n- *x\n- <<: *x\n---\n---\nc: *x\n",
	"blueprint: &b {name: x}\nitems: # all\n- a: |\n    - text\n\n- *b\ndeletions:\n- c\n---\nitems:\n  - d\n  - e\n",
	"- \"a\n- b\"\n- [c,\n- d]\n",
	"a: \"x\nitems:\n- y\"\nb: 1\n",
	"%YAML 1.1\n---\na: 1\n...\n%YAML 1.1\n---\nb: 1\n",
	"  - a\r  - b\r\n  - 'c\u2028 d'\n  - e",
	"items:\n- a\n- b\nitems:\n- c\n- d\n",
}

// checkCuts compares cutting at every chance with not cutting at all.
func checkCuts(t *testing.T, text []byte) {
	read := func(bytesPerPiece int) (documents []string, err error) {
		err = readYAML(t.Context(), text, bytesPerPiece, func(d Document) {
			documents = append(documents, describe(d))
			checkTree(t, text, d, YAML)
		})
		return documents, err
	}
	whole, wholeErr := read(len(text) + 1)
	pieces, piecesErr := read(1)
	if (wholeErr == nil) != (piecesErr == nil) || wholeErr == nil && !slices.Equal(whole, pieces) {
		t.Errorf("%q:\nwhole  %q, %v\npieces %q, %v", text, whole, wholeErr, pieces, piecesErr)
	}
}

// checkTree requires the bytes of each replaceable node to spell its value.
func checkTree(t *testing.T, text []byte, d Document, format Format) {
	var check func(*Node, value.Value)
	check = func(n *Node, want value.Value) {
		for i, child := range n.Children {
			if n.Shape == value.ListShape {
				check(child, want.Index(i))
			} else {
				check(child, want.Get(child.Key))
			}
		}
		if !n.Replaceable ||
			len(n.Children) > 0 && (want.Equal(d.Value) || format == YAML && n.Shape == value.ObjectShape) {
			return
		}
		got, err := value.ParseJSON(string(text[n.Start:n.End]))
		if format == YAML {
			if got, err = DecodeYAML("k: " + string(text[n.Start:n.End])); err != nil {
				return // not all that is valid in brackets is valid outside them
			}
			got = got.Get("k")
		}
		if err != nil || !got.Equal(want) {
			t.Errorf("%q: %q is not %s (%v)", text, text[n.Start:n.End], want, err)
		}
	}
	if d.Problem == nil {
		check(d.Tree(), d.Value)
	}
}

func FuzzYAML(f *testing.F) {
	for _, text := range cutCases {
		f.Add([]byte(text))
	}
	addErrorCases(f, YAML)
	f.Fuzz(checkCuts)
}

func FuzzJSON(f *testing.F) {
	f.Add([]byte(`[{"items": [{"a": [1.50, "é\n", null]}], "b": {"c": true}}]`))
	addErrorCases(f, JSON)
	f.Fuzz(func(t *testing.T, text []byte) {
		valid := true
		err := Read(t.Context(), text, JSON, func(d Document) {
			valid = valid && d.Problem == nil
			checkTree(t, text, d, JSON)
		})
		if _, plainErr := value.ParseJSON(string(text)); plainErr == nil && err != nil {
			t.Errorf("%q is valid, but: %v", text, err)
		} else if plainErr != nil && !errors.Is(plainErr, value.ErrTooDeep) && err == nil && valid &&
			strings.Trim(string(text), jsonSpace) != "" {
			t.Errorf("%q was read, but: %v", text, plainErr)
		}
	})
}

func addErrorCases(f *testing.F, format Format) {
	for _, c := range errorCases {
		if c.format == format && len(c.text) < 100 {
			f.Add([]byte(c.text))
		}
	}
}

func TestPrintedValuesReadBack(t *testing.T) {
	texts := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("0179.exo_:-+ #'\"\\<~,\n\u0085"))),
		rapid.SampledFrom([]string{"null", "True", "no", "<<", ".inf", "0x1F", "1e9999", "2026-01-02"}))
	generator := rapid.Custom(func(t *rapid.T) value.Value {
		text := func() value.Value { return value.Text(texts.Draw(t, "text")) }
		return value.List(text(),
			value.Object(value.Member{Key: text().Scalar(), Value: value.List(text(), value.Int(-1), value.Value{})}))
	})
	for seed := range 1000 {
		val := generator.Example(seed)
		for _, style := range []Style{{JSON, 0}, {YAML, 0}, {YAML, '\''}, {YAML, '"'}} {
			for _, want := range []value.Value{val, val.Index(0)} {
				printed := style.Value(want)
				got, err := value.ParseJSON(printed)
				if style.Format == YAML {
					got, err = DecodeYAML("k: " + printed + " # comment")
					got = got.Get("k")
				}
				if err != nil || !got.Equal(want) {
					t.Fatalf("%s as %s reads %s, %v", want, printed, got, err)
				}
			}
		}
	}
}
