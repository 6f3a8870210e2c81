package prescan

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"terrantula/config/value"
)

func TestLimits(t *testing.T) {
	times := strings.Repeat
	for val, want := range map[string]error{
		times("[", 100) + times("]", 100):                     nil,
		times("[", 101):                                       value.ErrTooDeep,
		times(`"${`, 101):                                     value.ErrTooDeep,
		`"` + times("%{ if a }", 101):                         value.ErrTooDeep,
		"<<E\n" + times("%{~ /**/ for a in b }\n", 101):       value.ErrTooDeep,
		`"` + times("%{ if a }%{ endif }", 200) + `"`:         nil,
		`"` + times(`[$${\"`, 200) + `" # ` + times("(", 200): nil,
		"<<-E\n" + times("{ -- \"\n", 2000) + " E\n":          nil,
		times("1 == ", 1000) + "1":                            nil,
		times("1 + ", 1001):                                   errOperators,
		times("a ? b : ", 1001):                               errOperators,
		"a" + times("[b]", 1001):                              errOperators,
		"(" + times("!\n", 1001):                              errOperators,
		times("!", 600) + "(" + times("!", 600):               errOperators,
		"{ for a in b : a => " + times("-\n", 1001):           errOperators,
		"{" + times("a-b = -1\n", 2000) + "}":                 nil,
		"[" + times("[-1e-3],", 2000) + "]":                   nil,
		"1e1001":                                              value.ErrNumberLimit,
		"1." + times("0", 5000):                               value.ErrNumberLimit,
		"a1e1001":                                             nil,
	} {
		outline, exceeded := File([]byte("\nx = " + val))
		if want == nil && (exceeded != nil || outline.Broken) ||
			want != nil && (exceeded == nil || !errors.Is(exceeded.Err, want) || exceeded.Line < 2) {
			t.Errorf("%.40q: got %v (broken: %t), want %v", val, exceeded, outline.Broken, want)
		}
	}
}

func TestStopsWhereNestingIsLost(t *testing.T) {
	for _, start := range []string{"a = { [[ }", "a = \"b\n", "a {\nb }", "a = 1 /*", "}"} {
		outline, _ := File([]byte(start + "\n" + strings.Repeat("[", 200)))
		if !outline.Broken || outline.Statements[0].End != len(start) {
			t.Errorf("%q: %+v", start, outline)
		}
	}
	outline, _ := File([]byte("a {\n" + strings.Repeat("b {}\n", unclosedBytes)))
	if end := outline.Statements[0].End; !outline.Broken || end > unclosedBytes+10 {
		t.Errorf("an unclosed block runs to %d", end)
	}
}

// FuzzFile compares the outline with the real parser: parsing statement by
// statement gives the same blocks, in the same places, as parsing the whole.
func FuzzFile(f *testing.F) {
	for _, seed := range []string{
		"# }\na \"}\" {\n b = { c = [1,\n2] } // {\n}\n/* {\n */ d { e = 1 }\r\nf = (\n1)\n",
		"a {\n b = <<-E\n }\n ${<<F\nE\nF\n}E\n $${\n $\n E\n}\nc {}",
		"a { b = \"\\\"${ { c = \"}\" }.c ~}%{ if d }$$${%%{%{ endif }$\" }\ne {}\n",
		"a {\r\n b = <<É\r\n%\r\nÉ\r\n c = 1 < -2 ? { for k in l :\n k => 1e-3 } : f(x...)\r\n}\r\n\uFEFFd {}",
		"a {\n b = [\n}\nc {}\n",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, source []byte) {
		outline, exceeded := File(source)
		if exceeded != nil || !utf8.Valid(source) {
			t.Skip()
		}
		want, wholeParses := parse(source, hcl.InitialPos)
		var got []hcl.Range
		piecesParse, end := true, 0
		for _, s := range outline.Statements {
			if s.Start != end || s.Line != 1+bytes.Count(source[:s.Start], []byte("\n")) {
				t.Fatalf("%+v does not follow offset %d", s, end)
			}
			blocks, ok := parse(source[s.Start:s.End], hcl.Pos{Line: s.Line, Column: 1, Byte: s.Start})
			if ok && len(blocks) > 1 {
				t.Fatalf("%+v holds %d blocks", s, len(blocks))
			}
			got = append(got, blocks...)
			piecesParse = piecesParse && ok
			end = s.End
		}
		if wholeParses != (piecesParse && !outline.Broken) ||
			wholeParses && (!slices.Equal(got, want) || end != len(source)) {
			t.Fatalf("whole: %t %v\npieces: %t %v\n%+v", wholeParses, want, piecesParse, got, outline)
		}
	})
}

func parse(source []byte, start hcl.Pos) (blocks []hcl.Range, ok bool) {
	file, diagnostics := hclsyntax.ParseConfig(source, "", start)
	for _, block := range file.Body.(*hclsyntax.Body).Blocks {
		blocks = append(blocks, block.Range())
	}
	// Only a whole file can show that a top-level argument is repeated.
	return blocks, !slices.ContainsFunc(diagnostics, func(d *hcl.Diagnostic) bool {
		return d.Summary != "Attribute redefined"
	})
}
