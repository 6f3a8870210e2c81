package planner

import (
	"slices"

	"terrantula/config/kinds"
)

// An endResultCheck examines the catalog as a request would leave it. It reads the draft and returns what
// it finds, but edits nothing and fails no item: checkEndResult does that, in the same way for every check.
type endResultCheck interface {
	check(p *planning) []problem
}

// problem is a finding of a check, with the items that cause it.
type problem struct {
	finding  kinds.Finding
	culprits []*item // if there are none, the finding is about the whole request
}

// problemOf returns a problem that one item causes or, if it is nil, the whole request.
func problemOf(culprit *item, finding kinds.Finding) problem {
	if culprit == nil {
		return problem{finding: finding}
	}
	return problem{finding, []*item{culprit}}
}

// endResultChecks lists the checks in the order in which they run. To add one, write a type with a check
// method and give it a row.
//
// Each check sees which items the earlier ones have failed, so those that only warn about items come last.
// Findings about the whole request are shown in this order too, which is why busyCheck has two rows.
// A rollback restores records without validating them, so it is not checked against limits, rules or the schema.
var endResultChecks = []struct {
	endResultCheck
	onRequest, onRollback bool
}{
	{movesCheck{}, true, false},
	{unusedMovesCheck{}, true, false},
	{protectionCheck{}, true, true},
	{busyCheck{}, false, true},
	{deletedEventsCheck{}, true, true},
	{deletedSecretsCheck{}, true, true},
	{deletedNotificationsCheck{}, true, true},
	{busyCheck{}, true, false},
	{limitsCheck{}, true, false},
	{rulesCheck{}, true, false},
	{actionsCheck{}, true, false},
	{conformanceCheck{}, true, false},
	{recreatedCheck{}, true, false},
	{revertedEdgesCheck{}, true, false},
}

// checkEndResult runs the checks on the finished draft, and reports what they find.
func (p *planning) checkEndResult() {
	isRollback := p.RollbackTo > 0
	for _, row := range endResultChecks {
		if isRollback && row.onRollback || !isRollback && row.onRequest {
			for _, found := range row.check(p) {
				p.reportProblem(found)
			}
		}
	}
}

// reportProblem shows a finding once, at its first culprit. Only an error fails the culprits, so
// lowering a problem's severity is enough to let the request through.
func (p *planning) reportProblem(found problem) {
	switch {
	case len(found.culprits) == 0:
		p.addFinding(found.finding)
	case found.finding.Severity != kinds.Error:
		found.culprits[0].report(found.finding)
	case isAboutARule(found.finding) && !slices.ContainsFunc(found.culprits, (*item).ok):
		// One item often breaks a rule and a limit, or several rules, and each needs its own remedy.
		found.culprits[0].report(found.finding)
	default:
		failTogether(found.culprits, found.finding)
		p.refused = append(p.refused, found.culprits...)
	}
}

func isAboutARule(finding kinds.Finding) bool {
	return finding.Code == kinds.CodeRuleFailed || finding.Code == kinds.CodeExpression
}
