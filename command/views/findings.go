package views

import (
	"fmt"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/words"
)

// maxFindings is how many findings are shown; the rest are counted.
const maxFindings = 50

const maxSnippet = 160

// SourceLines gives the line of a file for a snippet, if it may be shown.
type SourceLines func(file string, line int) (string, bool)

// Findings writes diagnostics in order. If there are too many, warnings are omitted before errors.
func (t *Text) Findings(findings kinds.Findings, lines SourceLines) {
	shown, hidden := MostSevere(findings)
	for _, finding := range shown {
		t.finding(finding, lines)
	}
	if len(hidden) > 0 {
		t.Linef("\n%s not shown.", countBySeverity(hidden))
	}
}

// MostSevere picks the findings to show, and keeps their order.
func MostSevere(findings kinds.Findings) (shown, hidden kinds.Findings) {
	roomForWarnings := maxFindings
	for _, finding := range findings {
		if finding.Severity != kinds.Warning {
			roomForWarnings--
		}
	}
	for _, finding := range findings {
		if finding.Severity == kinds.Warning {
			roomForWarnings--
		}
		if len(shown) < maxFindings && (finding.Severity != kinds.Warning || roomForWarnings >= 0) {
			shown = append(shown, finding)
		} else {
			hidden = append(hidden, finding)
		}
	}
	return shown, hidden
}

func countBySeverity(findings kinds.Findings) string {
	counts := map[kinds.Severity]int{}
	for _, finding := range findings {
		counts[finding.Severity]++
	}
	var parts []string
	for _, severity := range []kinds.Severity{kinds.Error, kinds.Destructive, kinds.Warning} {
		if counts[severity] > 0 {
			parts = append(parts, words.Count(counts[severity], "more "+strings.ToLower(severityLabels[severity])))
		}
	}
	return strings.Join(parts, " and ")
}

var severityLabels = map[kinds.Severity]string{
	kinds.Error: "Error", kinds.Destructive: "Destructive edit", kinds.Warning: "Warning",
}

func (t *Text) finding(finding kinds.Finding, lines SourceLines) {
	color := red
	if finding.Severity == kinds.Warning {
		color = yellow
	}
	t.Linef("\n%s %s\n",
		t.paint(color, severityLabels[finding.Severity]+":"), t.paint(bold, words.Visible(finding.Summary)))
	if place := locationOf(finding); place != "" {
		t.Linef("  %s", place)
		if snippet := snippetOf(finding, lines); snippet != "" {
			t.Linef("%s", snippet)
		}
		t.Linef("")
	}
	t.Linef("%s", t.wrap(finding.Detail))
	t.suggestion(finding.Suggestion, "")
}

func (t *Text) suggestion(hcl, indent string) {
	if hcl != "" {
		t.Linef("")
	}
	for _, line := range SuggestionLines(hcl) {
		t.Linef("%s", strings.TrimRight(indent+line, " "))
	}
}

// SuggestionLines returns HCL to paste as escaped lines. A very long one is cut between two blocks.
func SuggestionLines(hcl string) (lines []string) {
	const maxLines = 500
	for line := range strings.Lines(hcl) {
		line = strings.TrimRight(line, "\r\n")
		if line == "" && len(lines) >= maxLines-1 && lines[len(lines)-1] == "}" {
			left := strings.Count(hcl, "\n") - len(lines) - 1
			return append(lines, fmt.Sprintf("# ... and %s; -json has all", words.Count(left, "more line")))
		}
		parts := strings.Split(line, "\t") // outside a string, HCL does not take an escaped tab
		for i := range parts {
			parts[i] = words.Visible(parts[i])
		}
		lines = append(lines, strings.Join(parts, "\t"))
	}
	return lines
}

func locationOf(finding kinds.Finding) string {
	if finding.Range == nil {
		return ""
	}
	place := "on " + words.Visible(finding.Range.String())
	if finding.Range.Line == 0 {
		place = "on " + words.Visible(finding.Range.File)
	}
	// These are about the entities that suffer, but are shown at the item that causes it.
	isAboutOthers := finding.Code == kinds.CodeRuleFailed || finding.Code == kinds.CodeOverLimit
	if len(finding.Addresses) > 0 && !isAboutOthers {
		place += ", in " + words.Clip(blockHeader(finding.Addresses[0]), maxSnippet)
	}
	return place + ":"
}

func snippetOf(finding kinds.Finding, lines SourceLines) string {
	if finding.Range == nil || finding.Range.Line == 0 || lines == nil {
		return ""
	}
	line, ok := lines(finding.Range.File, finding.Range.Line)
	if !ok {
		return ""
	}
	// A long line, as in minified JSON, is shown from just before the finding's column.
	if skip := finding.Range.Column - maxSnippet/4; len(line) > maxSnippet && skip > 0 {
		for i := range line {
			skip--
			if skip < 0 {
				line = "…" + line[i:]
				break
			}
		}
	}
	line = words.Visible(strings.ReplaceAll(words.Clip(line, maxSnippet), "\t", "  "))
	return fmt.Sprintf("%4d: %s", finding.Range.Line, line)
}

// Error writes an error that has no finding.
func (t *Text) Error(err error) {
	t.Linef("%s %s", t.paint(red, "Error:"), words.Visible(words.EndSentence(err.Error())))
}
