package views

import (
	"fmt"

	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/drift"
)

// ScanMarkdown reports a drift scan.
func ScanMarkdown(report *drift.Report, lines SourceLines, footer Footer) *Markdown {
	m := &Markdown{summary: scanSummary(report), footer: footer.String()}
	rest := report.Findings
	events := report.Events
	m.addFindings("Errors", extractFindings(&rest, ofSeverity(kinds.Error)), lines)
	m.add(&section{
		title: "Open events", language: "diff", noun: "event", count: len(events),
		entry: func(i int) string {
			field, catalog, actual := firstDifference(&events[i])
			line := fmt.Sprintf("%s  %s  %s = %s -> %s",
				events[i].ShortID(), events[i].Entity(), field, catalog, actual)
			return "! " + words.Visible(line) + "\n"
		},
	})
	m.add(&section{
		title: "Missing from their state", language: "diff", noun: "entity", count: len(report.Missing),
		entry: func(i int) string {
			return "- " + report.Missing[i].String() + "\n"
		},
	})
	m.addFindings("Warnings", rest, lines)
	m.add(&section{
		title: "Show " + words.Count(len(events), "difference"), language: "diff", noun: "difference", folded: true,
		count: len(events),
		entry: func(i int) string {
			return capture(func(t *Text) { differ{Text: t, marksFirst: true}.event(&events[i]) })
		},
	})
	m.add(&section{
		title: "Show " + words.Count(len(report.Unmanaged), "unmanaged instance"), language: "diff", noun: "instance",
		folded: true, count: len(report.Unmanaged),
		entry: func(i int) string { return "+ " + words.Visible(report.Unmanaged[i]) + "\n" },
	})
	m.add(&section{
		title: "Show " + words.Count(len(report.States), "state"), language: "text", noun: "state", folded: true,
		count: len(report.States),
		entry: func(i int) string {
			return capture(func(t *Text) { t.source(report.States[i], "    ") })
		},
	})
	return m
}
