package views_test

import (
	"fmt"
	"strings"
	"testing"

	"terrantula/command/views"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/drift"
	"terrantula/state"
)

func scanText(t *testing.T, report *drift.Report) string {
	var out strings.Builder
	text := views.NewText(&out, false, 0)
	text.Scan(views.Scan{Report: report})
	text.Verdict(views.Scan{Report: report})
	if err := text.Flush(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestEachObjectionIsInTheVerdict(t *testing.T) {
	one := []kinds.Address{kinds.EntityAddress("T", "a")}
	for want, report := range map[string]drift.Report{
		"Nothing was compared":              {},
		"1 open":                            {Events: []drift.Event{{}}},
		"1 missing":                         {Missing: one},
		"1 snoozed":                         {Snoozed: 1},
		"1 unmanaged":                       {UnmanagedEntities: []drift.UnmanagedEntity{{Address: one[0]}}},
		"1 unwatched":                       {Unwatched: one},
		"1 ambiguous":                       {Verdict: drift.Verdict{AmbiguousEntities: 1}},
		"1 map unused":                      {Verdict: drift.Verdict{UnusedMaps: 1}},
		"1 source failing or never scanned": {Verdict: drift.Verdict{UnconfirmedSources: 1}},
	} {
		text := strings.TrimSpace(scanText(t, &report))
		markdown := views.ScanMarkdown(views.Scan{Report: &report}, nil, views.Footer{}).Render(0)
		heading, _, _ := strings.Cut(markdown, "\n")
		last := text[strings.LastIndex(text, "\n")+1:]
		if !strings.Contains(last, want) || strings.Contains(text, "No drift") || heading != "### "+last {
			t.Errorf("want %q in the last line and the heading, got %q and:\n%s", want, heading, text)
		}
	}
}

func TestAHugeScanIsCutWithItsCounts(t *testing.T) {
	const n = 10_000
	source, report := "tenants", &drift.Report{Verdict: drift.Verdict{Compared: n}}
	var targets []string
	for i := range n {
		name := fmt.Sprintf("t%05d", i)
		targets = append(targets, name)
		report.States = append(report.States, drift.StateReport{Tag: "bare-tf:" + name, Source: &source, Observed: 1})
		report.Missing = append(report.Missing, kinds.EntityAddress("T", name))
	}
	moved := strings.TrimSuffix(strings.Repeat("moved {\n  from = a\n  to   = b\n}\n\n", n), "\n")
	report.Renamed = []drift.Rename{{From: kinds.EntityAddress("T", "a"), To: kinds.EntityAddress("T", "b")}}
	report.Findings = kinds.Findings{{Code: kinds.CodeRenamed, Suggestion: moved}}
	report.Events = []drift.Event{{
		Subject: state.RelationshipSubject, FieldPath: "relationship.peers",
		CatalogValue: value.TextList(targets[:n-1]), ActualValue: value.TextList(targets[1:]),
	}}
	text := scanText(t, report)
	for _, want := range []string{
		"tenants: compared 10000 entities in 10000 states\n", "... and 9900 more; -json lists all",
		"peers  t00000   t09999 (9998 unchanged)", "}\n# ... and 49499 more lines", "10000 missing",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("the text lacks %q", want)
		}
	}
	if lines := strings.Count(text, "\n"); lines > 700 {
		t.Errorf("the text has %d lines", lines)
	}
}
