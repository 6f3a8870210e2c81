package views

import (
	"fmt"

	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/drift"
)

// ScanMarkdown reports a drift scan.
func ScanMarkdown(report *drift.Report, lines SourceLines, footer Footer) *Markdown {
	m, rest, events := &Markdown{verdict: scanVerdict(report), footer: footer.String()}, report.Findings, report.Events
	m.addFindings("Errors", sift(&rest, ofSeverity(kinds.Error)), lines)
	m.add(&section{title: "Open events", language: "diff", noun: "event", count: len(events), entry: func(i int) string {
		field, catalog, actual := gist(&events[i])
		return "! " + words.Visible(fmt.Sprintf("%s  %s  %s = %s -> %s", events[i].ShortID(), events[i].Entity(), field, catalog, actual)) + "\n"
	}})
	m.add(&section{title: "Missing from their state", language: "diff", noun: "entity", count: len(report.Missing), entry: func(i int) string {
		return "- " + report.Missing[i].String() + "\n"
	}})
	m.addFindings("Warnings", rest, lines)
	m.add(&section{title: "Show " + words.Count(len(events), "difference"), language: "diff", noun: "difference", folded: true, count: len(events),
		entry: func(i int) string {
			return capture(func(t *Text) { differ{Text: t, marksFirst: true}.event(&events[i]) })
		},
	})
	m.add(&section{title: "Show " + words.Count(len(report.Unmanaged), "unmanaged instance"), language: "diff", noun: "instance", folded: true, count: len(report.Unmanaged),
		entry: func(i int) string { return "+ " + words.Visible(report.Unmanaged[i]) + "\n" },
	})
	m.add(&section{title: "Show " + words.Count(len(report.Sources), "state"), language: "text", noun: "state", folded: true, count: len(report.Sources),
		entry: func(i int) string {
			return capture(func(t *Text) { t.source(report.Sources[i], "    ") })
		},
	})
	return m
}
