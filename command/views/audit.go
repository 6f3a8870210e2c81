package views

import (
	"fmt"
	"strconv"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/words"
	"terrantula/planner"
)

// Audit writes a table of the rules, the entities that fail each, the exceeded limits, and the verdict.
func (t *Text) Audit(audit *planner.Audit) {
	if len(audit.Rules) > 0 {
		t.ruleTable(audit.Rules)
		t.Linef("")
	}
	for _, rule := range audit.Rules {
		if len(rule.Failed) == 0 {
			continue
		}
		t.Linef("%s", t.paint(bold, "These fail rule "+words.Quote(rule.Rule)+":"))
		for _, failed := range rule.Failed {
			t.Linef("  %s: %s", failed.Address, words.Visible(failed.Message))
		}
		t.Linef("")
	}
	if limits := exceededLimits(audit); len(limits) > 0 {
		t.Linef("%s", t.paint(bold, "These are over a limit:"))
		for _, finding := range limits {
			t.Linef("  %s", words.Visible(finding.Detail))
		}
		t.Linef("")
	}
	color := green
	if audit.HasFailures() {
		color = yellow
	}
	t.Linef("%s", t.paint(color, AuditVerdict(audit)))
}

func (t *Text) ruleTable(rules []planner.RuleAudit) {
	writeTable(t, rules, "", []string{"TYPE", "RULE", "SEVERITY", "PASSED", "FAILED"}, func(r planner.RuleAudit) []string {
		return []string{r.EntityType, r.Rule, string(r.Severity), strconv.Itoa(r.Passed), strconv.Itoa(len(r.Failed))}
	})
}

func exceededLimits(audit *planner.Audit) kinds.Findings {
	return lists.Filter(audit.Findings, func(f kinds.Finding) bool { return f.Code == kinds.CodeOverLimit })
}

// AuditVerdict sums an audit up in a sentence or two.
func AuditVerdict(audit *planner.Audit) string {
	failingRules, failingEntities := 0, map[kinds.Address]bool{}
	for _, rule := range audit.Rules {
		failingRules += min(len(rule.Failed), 1)
		for _, failed := range rule.Failed {
			failingEntities[failed.Address] = true
		}
	}
	rules := "Every entity meets its rules."
	switch {
	case audit.Findings.Has(kinds.Error):
		rules = "A rule could not be evaluated."
	case len(audit.Rules) == 0:
		rules = "There are no rules."
	case failingRules > 0:
		rules = fmt.Sprintf("Not met: %d of %s, by %s.",
			failingRules, words.Count(len(audit.Rules), "rule"), words.Count(len(failingEntities), "entity"))
	}
	if exceeded := len(exceededLimits(audit)); exceeded > 0 {
		return rules + " " + words.Count(exceeded, "limit") + " exceeded."
	}
	return rules + " No limit is exceeded."
}

// AuditMarkdown reports an audit.
func AuditMarkdown(audit *planner.Audit, footer Footer) *Markdown {
	m := &Markdown{summary: "Audit. " + AuditVerdict(audit), footer: footer.String()}
	m.NothingToReport = !audit.HasFailures()
	m.addFindings("Errors", lists.Filter(audit.Findings, ofSeverity(kinds.Error)), nil)
	for _, part := range []struct {
		severity kinds.Severity
		title    string
	}{{kinds.Error, "Rules that are broken"}, {kinds.Warning, "Warning rules that are not met"}} {
		var lines []string
		for _, rule := range audit.Rules {
			for _, failed := range rule.Failed {
				if rule.Severity == part.severity {
					lines = append(lines,
						fmt.Sprintf("%s fails %s: %s\n", failed.Address, words.Quote(rule.Rule), words.Visible(failed.Message)))
				}
			}
		}
		m.add(&section{
			title: part.title, language: "text", noun: "failure", count: len(lines),
			entry: func(i int) string { return lines[i] },
		})
	}
	m.addFindings("Over a limit", exceededLimits(audit), nil)
	m.add(&section{
		title: "Show " + words.Count(len(audit.Rules), "rule"), language: "text", noun: "rule", folded: true,
		count: len(audit.Rules),
		entry: func(i int) string {
			rule := audit.Rules[i]
			return fmt.Sprintf("rule %s of %s: %d passed, %d failed\n", words.Quote(rule.Rule),
				kinds.Named(kinds.KindEntityType, rule.EntityType), rule.Passed, len(rule.Failed))
		},
	})
	return m
}
