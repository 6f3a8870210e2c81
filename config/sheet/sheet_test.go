package sheet

import (
	"encoding/csv"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func show(table Table) string {
	lines := []string{strings.Join(table.Columns, "|")}
	for _, row := range table.Rows {
		lines = append(lines, strings.Join(row, "|"))
	}
	return strings.Join(lines, " / ")
}

var readable = map[string]string{
	"a,b\n1,2":                          "a|b / 1|2",
	"\uFEFFa; b\r\n1,5;2\r\n;\r\n\r\n":  "a|b / 1,5|2",
	"a\tb\r\t2\r":                       "a|b / |2",
	"a,\tb\n1,\t2\n":                    "a|b / 1|2",
	"sep=;\r\na,b;c\r\n1;2\r\n":         "a,b|c / 1|2",
	"\"SEP=|\"\na|b\n1|2\n":             "a|b / 1|2",
	"sep=,\na\nx;y\n":                   "a / x;y",
	"\n,,\na,b,,\n1,2,,\n3,4\n":         "a|b / 1|2 / 3|4",
	"a,b\n1,2,\n3,4,\n":                 "a|b / 1|2 / 3|4",
	",a,b\n,1,2\n":                      "a|b / 1|2",
	"a,b\n\u00a01 , \" 2\u00a0\" \n":    "a|b / 1|2",
	"\"a;\nx\",b\n\"1\r\n\"\"2\"\"\",3": "a;\nx|b / 1\n\"2\"|3",
	"a,b\n5\" disk,\"\"\n":              "a|b / 5\" disk|",
	"size, GB;name\n1;a\n":              "size, GB|name / 1|a",
	"name\nname\n\n\"a, b\"\n":          "name / name / a, b",
	"Tenants\na,b\n1,2\n":               "a|b / 1|2",
	"Tenants\nof 2026\na;b\n1,5;2\n":    "a|b / 1,5|2",
	",Tenants,\r\n,,\r\na,b,c\r\n1,2,3": "a|b|c / 1|2|3",
	"Tenants, March\n\na;b\n1;2\n":      "a|b / 1|2",
	"sep=|\nTenants\na|b\n1|2\n":        "a|b / 1|2",
	"a,b\n":                             "a|b",
}

func TestWhatSpreadsheetsSave(t *testing.T) {
	for text, want := range readable {
		if table, err := Parse(text); err != nil || show(table) != want {
			t.Errorf("%q: got %q (%v), want %q", text, show(table), err, want)
		}
	}
}

var faulty = map[string]string{
	" \n,\n":                        "line 1: there is no header",
	"\nTenants,,\n,,\na,b,c\n":      "line 2: this has one cell",
	"name\nAcme, Inc\n":             "line 1: this has one cell",
	"Tenants\na,b\n1,2\n3\n":        "line 4: the row has 1 cell,",
	"a,b\n1,2\nx;y\nz;w\n":          "line 3: the row has 1 cell,",
	"a,,c\n1,2,3\n":                 "line 1: column 2 has no name",
	"e\u0301,b,\u00e9\n":            "line 1: columns 1 and 3 are both named",
	"a,b\n\"1\n\",2\n3\n":           "line 4: the row has 1 cell,",
	"sep=;\ra;b\r1;2;3\r":           "line 3: the row has 3 cells",
	"a,b,c\n1,2,3\nAcme, Inc,2,\n":  "line 3: the row has 4 cells",
	"a,b,c\nAcme, Inc,2,\n1,2,3\n":  "line 2: the row has 4 cells",
	"a,b\n1,2\na,b\n":               "line 3: the header is repeated",
	"a,b\n1,\"2\n3,4\n":             "line 2: a quote opens",
	"a,b\n1,\"2\"x\n":               "line 2: a quoted cell",
	"a,b;c\n1,2;3\n":                "line 1: more than one separator",
	strings.Repeat(",", maxColumns): "line 1: the limit",
}

func TestErrorsNameTheirLine(t *testing.T) {
	for text, want := range faulty {
		if table, err := Parse(text); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%.40q: got %q (%v), want %q", text, show(table), err, want)
		}
	}
}

// FuzzParse checks that an error names a line of the text, that each span holds its cell, and that a table
// reads back the same from what encoding/csv writes for it.
func FuzzParse(f *testing.F) {
	for _, samples := range []map[string]string{readable, faulty} {
		for text := range samples {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		table, err := ParseWithSpans(text)
		if err != nil {
			fault, ok := errors.AsType[*Error](err)
			if !ok || fault.Line < 1 || fault.Line > 1+strings.Count(text, "\n")+strings.Count(text, "\r") {
				t.Fatal(err)
			}
			return
		}
		for i, row := range table.Rows {
			for j, cell := range row {
				alone := reader{rest: text[table.Spans[i][j].Start:table.Spans[i][j].End]}
				got, _, err := alone.cell()
				if err != nil || alone.rest != "" || strings.TrimFunc(got, isPadding) != cell {
					t.Fatalf("the span of %q holds %q (%v)", cell, got, err)
				}
			}
		}
		var saved strings.Builder
		if err := csv.NewWriter(&saved).WriteAll(append([][]string{table.Columns}, table.Rows...)); err != nil {
			t.Fatal(err)
		}
		again, err := Parse("sep=,\n" + saved.String())
		if diff := cmp.Diff(show(table), show(again)); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
	})
}
