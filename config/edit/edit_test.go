package edit

import (
	"bytes"
	"encoding/csv"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"terrantula/config/value"
)

func set(text string, options Options, pointer string, to value.Value) (string, error) {
	file, err := Open([]byte(text), options)
	if err != nil {
		return "", err
	}
	change, err := file.Set(pointer, to)
	if err != nil {
		return "", err
	}
	edited, err := file.Apply(change)
	return string(edited), err
}

// In a text, «old» marks what is replaced. What is wanted is its replacement, or "!" and part of an error.
var cases = []struct {
	format                      Format
	text, pointer, json, wanted string
}{
	{CSV, "\uFEFFa;b\r\n1; «x» \r\n", "/0/b", `"y"`, "y"},
	{CSV, "Title\n\na,b\n\n1,x\n2,«x»", "/1/b", `"y"`, "y"},
	{CSV, "a,b\n1,«\"x\"»\n", "/0/b", `"y"`, `"y"`},
	{CSV, "a,b\n1,«»\n", "/0/b", `"say \"a,b\"\nok"`, "\"say \"\"a,b\"\"\nok\""},
	{CSV, "a,b\n1,«x»\n", "/0/b", `null`, ""},
	{CSV, "a,b\n1,«2»\n", "/0/b", `-1.5`, "-1.5"},
	{CSV, "a;b\n1;«1.234,5»\n", "/0/b", `1.5`, "1,5"},
	{CSV, "a;b\n1;«2.5»\n", "/0/b", `1.5`, "1.5"},
	{CSV, "a;b\n1;«2.5»\n", "/0/b", `1.125`, "1,1250"},
	{CSV, "a;b\n1;«x»\n", "/0/b", `"1.5"`, "1.5"},
	{CSV, "a,b\n1,«Yes»\n", "/0/b", `false`, "No"},
	{CSV, "a,b\n1,«»\n", "/0/b", `true`, "true"},
	{CSV, "a,b\n1,x\n", "/0/b", `"=1+1"`, "!formula"},
	{CSV, "a,b\n1,x\n", "/0/b", `"-1+A1"`, "!formula"},
	{CSV, "a,b\n1,x\n", "/0/b", `"@SUM(A1)"`, "!formula"},
	{CSV, "a,b\n1,x\n", "/0/b", `"\t=1"`, "!white space"},
	{CSV, "a,b\n1,x\n", "/0/b", `[1]`, "!cannot hold a list"},
	{CSV, "a,b\n,x\n", "/0/b", `null`, "!read back"},
	{CSV, "a,b\n1,x\n", "/0", `"y"`, "!single cell"},
	{CSV, "a,b\n1,x\n", "/1/b", `"y"`, "!no such value"},
	{CSV, "a,b\n1,x\n", "0/b", `"y"`, "!must start"},

	{YAML, "\uFEFFitems:\r\n  - a: «x» # why\r\n", "/items/0/a", `"no"`, `"no"`},
	{YAML, "é: {b: «'x'», c: 1}\n", "/é/b", `"it's"`, `'it''s'`},
	{YAML, "a:\n  - 1\n  - «2»\n", "/a", `[1, 3]`, "3"},
	{YAML, `{"a": «"x"»}`, "/a", `"y"`, `"y"`},
	{YAML, `{"a": «1»}`, "/a", `"y"`, `"y"`},
	{YAML, "a: &x 1\nb: *x\n", "/b", `2`, "!anchor"},
	{YAML, "a: &x {c: 1}\nb: {<<: *x}\n", "/a/c", `2`, "!anchor"},
	{YAML, "a: |\n  x\n", "/a", `"y"`, "!several lines"},
	{YAML, "a: 1\n---\na: 1\n", "/a", `2`, "!document"},

	{JSON, "[\n  {\"a/b\" : «1.0», \"c\": 1.0}\n]", "/0/a~1b", `2`, "2"},
	{JSON, "{\"a\": {\n  \"x\": 1«»\n}}", "/a", `{"x": 1, "y": 2}`, ",\n  \"y\": 2"},
	{JSON, `[1]`, "/00", `2`, "!no such value"},
}

var withoutMarks = strings.NewReplacer("«", "", "»", "")

func TestSet(t *testing.T) {
	for _, c := range cases {
		to, err := value.ParseJSON(c.json)
		if err != nil {
			t.Fatal(err)
		}
		got, err := set(withoutMarks.Replace(c.text), Options{Format: c.format}, c.pointer, to)
		if reason, isRefused := strings.CutPrefix(c.wanted, "!"); isRefused {
			if err == nil || !strings.Contains(err.Error(), reason) {
				t.Errorf("%q with %s: got %q, %v", c.text, c.json, got, err)
			}
			continue
		}
		before, rest, _ := strings.Cut(c.text, "«")
		if _, after, _ := strings.Cut(rest, "»"); err != nil || got != before+c.wanted+after {
			t.Errorf("%q with %s: got %q, %v", c.text, c.json, got, err)
		}
	}
}

func TestANamedDecimalMark(t *testing.T) {
	number, _ := value.Number("1.5")
	for _, c := range [][3]string{{",", "a,b\n1,2\n", "a,b\n1,\"1,5\"\n"}, {".", "a;b\n1;2\n", "a;b\n1;1.5\n"}} {
		if got, err := set(c[1], Options{Format: CSV, DecimalMark: c[0]}, "/0/b", number); got != c[2] {
			t.Errorf("%q: got %q, %v", c[1], got, err)
		}
	}
}

func TestChangesOfOnePlace(t *testing.T) {
	file, _ := Open([]byte(`{"a": [1], "b": 1}`), Options{Format: JSON})
	change := func(pointer string, to int) Change {
		made, _ := file.Set(pointer, value.Int(to))
		return made
	}
	got, err := file.Apply(change("/b", 2), change("/a/0", 3), change("/b", 2))
	if string(got) != `{"a": [3], "b": 2}` {
		t.Errorf("got %q, %v", got, err)
	}
	for _, other := range []Change{change("/a/0", 4), change("/a", 3)} {
		if got, err := file.Apply(change("/a/0", 3), other); err == nil {
			t.Errorf("got %q", got)
		}
	}
}

// Another reader of CSV finds the new cell, and all others as they were.
func TestAnEditedSheetReadsTheSameElsewhere(t *testing.T) {
	cell := rapid.StringMatching(`[a"é,;]([a",; \n]{0,4}[a",;])?`)
	rapid.Check(t, func(t *rapid.T) {
		rows := append([][]string{{"x", "y"}}, rapid.SliceOfN(rapid.SliceOfN(cell, 2, 2), 1, 4).Draw(t, "rows")...)
		var text bytes.Buffer
		writer := csv.NewWriter(&text)
		writer.Comma, writer.UseCRLF = rapid.SampledFrom([]rune(",;\t")).Draw(t, "comma"), rapid.Bool().Draw(t, "crlf")
		if err := writer.WriteAll(rows); err != nil {
			t.Fatal(err)
		}
		i, j := rapid.IntRange(1, len(rows)-1).Draw(t, "row"), rapid.IntRange(0, 1).Draw(t, "column")
		rows[i][j] = cell.Draw(t, "cell")
		edited, err := set(text.String(), Options{Format: CSV},
			value.Pointer(strconv.Itoa(i-1), rows[0][j]), value.Text(rows[i][j]))
		reader := csv.NewReader(strings.NewReader(edited))
		reader.Comma = writer.Comma
		if got, _ := reader.ReadAll(); err != nil || !cmp.Equal(got, rows) {
			t.Fatalf("got %q, %v", edited, err)
		}
	})
}

// leaves adds the scalars and empty collections of a value to a map, by pointer.
func leaves(into map[string]string, pointer string, v value.Value) map[string]string {
	if v.Len() == 0 {
		into[pointer] = v.String()
	}
	for i, element := range v.Elements() {
		leaves(into, pointer+"/"+strconv.Itoa(i), element)
	}
	for key, member := range v.Members() {
		leaves(into, pointer+value.Pointer(key), member)
	}
	return into
}

// FuzzSet checks that an edit changes exactly the one value or is refused.
func FuzzSet(f *testing.F) {
	for _, c := range cases {
		f.Add(string(c.format), withoutMarks.Replace(c.text), c.pointer, c.json)
	}
	f.Fuzz(func(t *testing.T, format, text, pointer, json string) {
		options := Options{Format: Format(format)}
		to, err := value.ParseJSON(json)
		if err != nil || options.Format != CSV && options.Format != YAML && options.Format != JSON {
			return
		}
		edited, err := set(text, options, pointer, to)
		if err != nil {
			return
		}
		before, _ := Open([]byte(text), options)
		after, err := Open([]byte(edited), options)
		if err != nil {
			t.Fatalf("%q does not parse: %v", edited, err)
		}
		pointer = value.Pointer(value.PointerSteps(pointer)...)
		want, got := leaves(map[string]string{}, "", before.value), leaves(map[string]string{}, "", after.value)
		for key := range want {
			if strings.HasPrefix(key+"/", pointer+"/") {
				delete(want, key)
			}
		}
		leaves(want, pointer, to)
		if options.Format == CSV && to.Shape() != value.TextShape {
			want[pointer] = got[pointer] // it has several spellings
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("%q: %s", edited, diff)
		}
	})
}
