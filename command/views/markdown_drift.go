package views

import (
	"fmt"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/words"
)

// ScanMarkdown reports a drift scan.
func ScanMarkdown(scan Scan, lines SourceLines, footer Footer) *Markdown {
	m := &Markdown{summary: scan.verdict(), footer: footer.String(), NothingToReport: scan.Verdict.NoDrift}
	rest := scan.UnlistedFindings()
	events, sources := groupEvents(scan.Events), scan.sourcesRead()
	steps := append(scan.eventSteps(), scan.replacementSteps()...)
	m.addFindings("Errors", extractFindings(&rest, ofSeverity(kinds.Error)), lines)
	m.add(&section{
		title: "Open events", language: "diff", noun: "event", count: len(events),
		entry: func(i int) string {
			line := fmt.Sprintf("%s  %s  %s", scan.idOf(events[i][0]), events[i][0].Entity(), events[i].describe())
			return "! " + words.Visible(line) + "\n"
		},
	})
	for _, list := range scan.lists() {
		m.add(list.section())
		topic, _, _ := strings.Cut(list.title, " (")
		steps = append(steps, list.steps...)
		if len(list.steps) > 0 {
			steps[len(steps)-len(list.steps)].purpose = topic + ". " + list.steps[0].purpose
		}
	}
	m.addFindings("Warnings", rest, lines)
	m.add(&section{
		title: "Next steps", language: "text", noun: "step", count: len(steps),
		entry: func(i int) string { return capture(func(t *Text) { t.steps(steps[i:i+1], "    ") }) },
	})
	m.add(&section{
		title: "Show " + words.Count(len(events), "difference"), language: "diff", noun: "difference", folded: true,
		count: len(events),
		entry: func(i int) string {
			return capture(func(t *Text) { differ{Text: t, marksFirst: true}.events(events[i]) })
		},
	})
	m.add(&section{
		title: "Show " + words.Count(len(sources), "source"), language: "text", noun: "source", folded: true,
		count: len(sources),
		entry: func(i int) string { return capture(func(t *Text) { t.sourceRead(sources[i], "    ") }) },
	})
	return m
}

func (list scanList) section() *section {
	marks := map[mark]string{added: "+ ", removed: "- ", changed: "! "}
	return &section{
		title: list.title, language: "diff", noun: list.noun, count: list.count,
		entry: func(i int) string { return marks[list.mark] + words.Visible(list.entry(i)) + "\n" },
	}
}
