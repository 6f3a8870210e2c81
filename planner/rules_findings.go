package planner

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/words"
)

// The summaries of the findings with the code rule-failed.
const (
	// RuleBroken is for an error rule that the request makes an entity fail. It is a warning only if that is allowed.
	RuleBroken = "Rule broken"
	// RuleWarning is for a warning rule that the request makes an entity fail.
	RuleWarning = "Rule not met"
	// RuleAlreadyFailed is for the entities that failed before, and those that a new or changed rule finds.
	RuleAlreadyFailed = "Stored entities fail a rule"
)

// RuleForceRemedy ends the finding for a rule that refuses an accept or an import.
const RuleForceRemedy = "Correct the infrastructure, or use -force to record what is true."

// problems groups the verdicts. The errors of one item make one finding, and so do the warnings of one rule.
func (j *judging) problems() []problem {
	type groupKey struct {
		summary string
		culprit *item
		rule    *compiledRule
	}
	var order []groupKey
	groups := map[groupKey][]verdict{}
	for _, v := range j.verdicts {
		key := groupKey{summary: RuleAlreadyFailed, rule: v.rule}
		switch isError := v.isError || v.rule.Severity == kinds.Error; {
		case v.isNew && isError && len(v.culprits) > 0 && !j.allowsBrokenRules():
			key = groupKey{summary: RuleBroken, culprit: v.culprits[0]}
		case v.isNew && isError:
			key.summary = RuleBroken
		case v.isNew:
			key.summary = RuleWarning
		}
		if groups[key] == nil {
			order = append(order, key)
		}
		groups[key] = append(groups[key], v)
	}
	problems := make([]problem, len(order))
	for i, key := range order {
		problems[i] = j.problemOf(key.summary, groups[key])
	}
	return problems
}

func (p *planning) allowsBrokenRules() bool { return p.AllowViolations || p.RulesOnlyWarn }

func (j *judging) problemOf(summary string, verdicts []verdict) problem {
	const shown = 5
	var sentences []string
	var subjects []kinds.Address
	var culprits []*item
	for i, v := range verdicts {
		subject := j.locate(v.entity.after.Env, v.entity.after.Address())
		if i < shown {
			verb := "fails"
			if v.isNew {
				verb = "would fail"
			}
			sentences = append(sentences, fmt.Sprintf("%s %s rule %s: %s",
				subject, verb, words.Quote(v.rule.Name), words.EndSentence(words.Visible(v.message))))
		}
		subjects = append(subjects, subject.Address)
		culprits = append(culprits, v.culprits...)
	}
	if len(verdicts) > shown {
		sentences = append(sentences, "There are "+strconv.Itoa(len(verdicts)-shown)+" more.")
	}
	slices.SortFunc(culprits, byAddress)
	culprits = slices.Compact(culprits)
	finding := kinds.Warningf(kinds.CodeRuleFailed, summary, "%s", strings.Join(sentences, " ")).
		About(slices.Compact(subjects)...)
	if summary == RuleBroken && !j.allowsBrokenRules() {
		finding.Severity = kinds.Error
		finding.Detail += j.remedyForRule(subjects, culprits)
		return problem{finding, culprits}
	}
	if summary == RuleAlreadyFailed {
		finding.Detail += ` They stay as they are; "terrantula audit" lists all that fail.`
	}
	if len(culprits) > 0 {
		return problem{finding, culprits[:1]}
	}
	rule := verdicts[0].rule
	if declaration := j.declared[rule.entityType.Address()]; declaration != nil {
		return problemOf(declaration, finding.In("rules", strconv.Itoa(rule.index)))
	}
	return problemOf(nil, finding)
}

func (p *planning) remedyForRule(subjects []kinds.Address, culprits []*item) string {
	var causes []kinds.Address
	for _, it := range culprits {
		causes = append(causes, it.address)
	}
	switch {
	case p.Patch.recordsInfrastructure():
		return " " + RuleForceRemedy
	case len(causes) == 0 || slices.Equal(causes, slices.Compact(subjects)) || len(p.Runs) > 0:
		return ""
	}
	return " This follows from the change of " + words.List(causes, 5) + "."
}

// IsPromoted reports whether an error is a warning that -fail-on has turned into one.
func IsPromoted(finding kinds.Finding) bool {
	return slices.Contains(kinds.FailOnCodes, finding.Code) && finding.Summary != RuleBroken
}
