package edit

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"terrantula/config/value"
)

// editText takes operations as "VERB POINTER JSON", separated by " ; ".
func editText(format Format, text, script string) (string, error) {
	result, err := edit(format, text, script)
	return string(result.Text), err
}

func edit(format Format, text, script string) (Result, error) {
	var operations []Operation
	for line := range strings.SplitSeq(script, " ; ") {
		parts := append(strings.SplitN(line, " ", 3), "null", "null")
		to, err := value.ParseJSON(parts[2])
		if err != nil {
			return Result{}, err
		}
		operations = append(operations, Operation{Verb(parts[0]), parts[1], to})
	}
	file, err := Open([]byte(text), Options{Format: format})
	if err != nil {
		return Result{}, err
	}
	return file.Edit(operations)
}

// What is wanted is the whole text, or "!" and part of an error.
var editCases = []struct {
	format               Format
	text, script, wanted string
}{
	{JSON, "{\n\t\"a\": {\n\t\t\"x\": 1.0\n\t}\n}", `set /b/y "1"`, "{\n\t\"a\": {\n\t\t\"x\": 1.0\n\t},\n\t\"b\": {\n\t\t\"y\": \"1\"\n\t}\n}"},
	{JSON, "{\r\n  \"a\": {\"x\": 1}\r\n}\r\n", `set /b/x 2 ; set /c~1d 3`, "{\r\n  \"a\": {\"x\": 1},\r\n  \"b\": {\"x\": 2},\r\n  \"c/d\": 3\r\n}\r\n"},
	{JSON, "{\n  \"a\": 1,\n  \"b\": 2,\n  \"c\": 3\n}\n", `remove /c ; remove /a`, "{\n  \"b\": 2\n}\n"},
	{JSON, "{\n  \"t\": {}\n}\n", `set /t/a/x 1`, "{\n  \"t\": {\n    \"a\": {\n      \"x\": 1\n    }\n  }\n}\n"},
	{JSON, `{"a": [1, 2,3]}`, `remove /a/0 ; append /a 4 ; remove /a/1 ; set /a/1 5`, `{"a": [2, 5]}`},
	{JSON, `[]`, `append  1`, `[1]`},
	{JSON, `{"a": 1}`, `remove /b`, `!cannot remove "/b": the file has no such value`},
	{JSON, `{"a": 1}`, `append /a 1`, "!not a list"},
	{JSON, `{"a": 1}`, `set /a/b 1`, "!a number on the way"},
	{JSON, `{"a": []}`, `set /a/0 1`, "!no such value"},
	{JSON, `{"a": 1}`, `set a 1`, "!must start"},

	{YAML, "t:\n  a: # why\n    v: 1\n\n# next\nu: 1", `set /t/no/v "1.30" ; set /w "no"`, "t:\n  a: # why\n    v: 1\n  \"no\":\n    v: \"1.30\"\n\n# next\nu: 1\nw: \"no\""},
	{YAML, "t:\n  a:\n    s: |\n      # text\n  # of b\n  b: 2\n", `remove /t/a`, "t:\n  # of b\n  b: 2\n"},
	{YAML, "l: # all\n- a # one\nm: 1\n", `remove /l/0`, "l: [] # all\nm: 1\n"},
	{YAML, "l:\r\n- a # one\r\n- b # two\r\nm: 1\r\n", `remove /l/0 ; append /l {"x":1,"z":[2]}`, "l:\r\n- b # two\r\n- x: 1\r\n  z:\r\n    - 2\r\nm: 1\r\n"},
	{YAML, "- a: 1\n  b: 2\n", `remove /0/a ; set /0/c 3`, "- b: 2\n  c: 3\n"},
	{YAML, "t: {}\nu: # later\nv: |\n  x\n", `set /t/a 1 ; append /u 2 ; set /v "z"`, "t:\n  a: 1\nu: # later\n  - 2\nv: z\n"},
	{YAML, "t:\n  a: {x: 1}\n", `set /t/b/x 2 ; set /t/a/z 3`, "t:\n  a: {x: 1, z: 3}\n  b: {x: 2}\n"},
	{YAML, "# none yet\n", `set /a/b 1`, "# none yet\na:\n  b: 1\n"},
	{YAML, "a: &x {c: 1}\nb:\n  <<: *x\n", `set /b/d 2`, "a: &x {c: 1}\nb:\n  <<: *x\n  d: 2\n"},
	{YAML, "a: &x {c: 1}\nb:\n  <<: *x\n", `set /b/c 2`, "!anchor"},
	{YAML, "a: !!str 1\n", `set /a "2"`, "!tag"},

	{Variables, "a   = 1 # one\nb = <<E\nx\nE\n", `set /a "${x}" ; set /c {"k":1,"long":2}`, "a   = \"$${x}\" # one\nb = <<E\nx\nE\nc = {\n  k    = 1\n  long = 2\n}\n"},
	{Variables, "t = {\n  a = { c = 1 } // a\n  b = { c = 1 + 1 }\n}", `remove /t/a ; set /t/x.y/c 3`, "t = {\n  b = { c = 1 + 1 }\n  \"x.y\" = { c = 3 }\n}"},
	{Variables, "l = [\n  1, # one\n  2, # two\n]\n", `remove /l/1 ; append /l 3`, "l = [\n  1, # one\n  3,\n]\n"},
	{Variables, "t = {\n  # none\n}\nu = 1\n", `set /t/a 1 ; remove /u`, "t = {\n  # none\n  a = 1\n}\n"},
	{Variables, "", `set /a 1`, "a = 1\n"},
	{Variables, "a = 1 + 1\n", `set /a 3`, "!computed"},
	{Variables, "a = 1\n", `set /a.b 3`, "!name of a variable"},
	{Variables, "a = [\n", `set /a 3`, "!line 1"},

	{CSV, "\uFEFFn; c\r\na; x\r\nb; \"y\"", `set /a/c "z" ; set /d/c "1;2" ; remove /b`, "\uFEFFn; c\r\na; z\r\nd; \"1;2\""},
	{CSV, "n,c,d\n", `append / {"n":"a","c":1} ; set /b {"d":true} ; set /a/n "e" ; remove /e/c`, "n,c,d\ne,,\nb,,true\n"},
	{CSV, "n,c\na,1\na,2\n", `set /a/c 3`, "!more than one row"},
	{CSV, "n,c\na,1\n", `append / {"n":"a"}`, "!same first cell"},
	{CSV, "n,c\na,1\n", `set /=1/c 3`, "!formula"},
	{CSV, "n,c\na,1\n", `set /a/d 3`, `!no column "d"`},
	{CSV, "n,c\na,1\n", `remove /b`, "!no row"},
}

func TestEdit(t *testing.T) {
	for _, c := range editCases {
		got, err := editText(c.format, c.text, c.script)
		if reason, isRefused := strings.CutPrefix(c.wanted, "!"); isRefused {
			if err == nil || !strings.Contains(err.Error(), reason) {
				t.Errorf("%q with %s: got %q, %v", c.text, c.script, got, err)
			}
		} else if got != c.wanted {
			t.Errorf("%q with %s:\n got %q, %v\nwant %q", c.text, c.script, got, err, c.wanted)
		}
	}
}

func TestADiffHasOnlyTheChangedLines(t *testing.T) {
	var text strings.Builder
	var script []string
	for i := range 1000 {
		fmt.Fprintf(&text, "t%d = {\n  a = 1\n  b = 1\n  c = \"CANARY\"\n}\n", i)
		script = append(script, fmt.Sprintf("set /t%d/a 2 ; remove /t%[1]d/b ; set /t%[1]d/d 1", i))
	}
	result, err := edit(Variables, text.String(), strings.Join(script, " ; "))
	if err != nil {
		t.Fatal(err)
	}
	diff, err := result.Diff("f")
	if err != nil || strings.Contains(diff, "CANARY") || strings.Count(diff, "\n-  ") != 2000 || strings.Count(diff, "\n+  ") != 2000 {
		t.Errorf("got %.300s, %v", diff, err)
	}
}

// sameInTurn reports whether operations give the value that they give when the file is saved after each. It is true
// if that fails.
func sameInTurn(format Format, text, script string) bool {
	atOnce, err := editText(format, text, script)
	for line := range strings.SplitSeq(script, " ; ") {
		edited, failure := editText(format, text, line)
		if failure != nil {
			return true
		}
		text = edited
	}
	a, errA := Open([]byte(atOnce), Options{Format: format})
	b, errB := Open([]byte(text), Options{Format: format})
	return err == nil && errA == nil && errB == nil && a.value.Equal(b.value)
}

// In files of the usual layouts, an operation is refused only for what its pointer leads to.
func TestUsualFilesTakeAnyOperations(t *testing.T) {
	files := [][2]string{
		{"json", "{\n  \"a\": {\n    \"a\": 1,\n    \"b\": [1, 2]\n  },\n  \"b\": [\n    {\"a\": 1},\n    2\n  ]\n}\n"},
		{"json", `{"a":{"a":1,"b":[1,2]},"b":[{"a":1},2]}`},
		{"yaml", "a: # a\n  a: 1\n  b: [1, 2]\n# b\nb:\n- a: 1\n  b:\n- - 2\n  - 3\n"},
		{"tfvars", "a = {\n  a = 1 # a\n  b = [1, 2]\n}\nb = [\n  { a = 1 },\n  2,\n]\n"},
	}
	operation := rapid.StringMatching(`set /[ab](/[ab01]){0,2} (1|"no"|\[\]|\{\}|\[1,\[2\]\]|\{"a":\{"b":1\}\})|` +
		`append /[ab](/[ab01])? (1|\{"a":1\})|remove /[ab](/[ab01]){0,2}`)
	rapid.Check(t, func(t *rapid.T) {
		file := rapid.SampledFrom(files).Draw(t, "file")
		format, text := Format(file[0]), file[1]
		var taken []string
		for _, line := range rapid.SliceOfN(operation, 1, 12).Draw(t, "operations") {
			edited, err := editText(format, text, line)
			if err == nil {
				text, taken = edited, append(taken, line)
			} else if !strings.HasPrefix(err.Error(), "cannot ") {
				t.Fatalf("%q with %s: %v", text, line, err)
			}
		}
		if script := strings.Join(taken, " ; "); script != "" && !sameInTurn(format, file[1], script) {
			got, err := editText(format, file[1], script)
			t.Fatalf("%s: at once %q, %v; in turn %q", script, got, err, text)
		}
	})
}

// FuzzEdit checks that operations are refused, or give the same value at once as in turn.
func FuzzEdit(f *testing.F) {
	for _, c := range editCases {
		f.Add(string(c.format), c.text, c.script)
	}
	f.Fuzz(func(t *testing.T, name, text, script string) {
		format := FormatOf("." + name)
		if format == "" {
			return
		}
		result, err := edit(format, text, script)
		if err != nil {
			return
		}
		if _, err := result.Diff("f"); err != nil || !sameInTurn(format, text, script) {
			t.Fatalf("the values differ, or %v", err)
		}
	})
}

func BenchmarkAThousandEditsOfALargeFile(b *testing.B) {
	for format, parts := range map[Format][3]string{
		CSV:       {"name,cluster\n", "t%d,a\n", ""},
		YAML:      {"", "t%d:\n  cluster: a\n", ""},
		JSON:      {"{\n", "  \"t%d\": {\"cluster\": \"a\"},\n", "  \"z\": {}\n}\n"},
		Variables: {"tenants = {\n", "  t%d = { cluster = \"a\" }\n", "}\n"},
	} {
		var rows strings.Builder
		var script []string
		for i := range 100_000 {
			fmt.Fprintf(&rows, parts[1], i)
			if i%100 == 0 {
				script = append(script, fmt.Sprintf(`set %s/t%d/cluster "b"`, map[Format]string{Variables: "/tenants"}[format], i))
			}
		}
		b.Run(string(format), func(b *testing.B) {
			for b.Loop() {
				if _, err := editText(format, parts[0]+rows.String()+parts[2], strings.Join(script, " ; ")); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
