package planner

import (
	"terrantula/config/kinds"
)

// An endResultCheck examines the catalog as a request would leave it. It reads the draft and returns what
// it finds, but edits nothing and fails no item: checkEndResult does that, in the same way for every check.
type endResultCheck interface {
	check(r *planning) []problem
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
// A rollback restores records without validating them, so it is not checked against limits or the schema.
var endResultChecks = []struct {
	endResultCheck
	onRequest, onRollback bool
}{
	{protectionCheck{}, true, true},
	{busyCheck{}, false, true},
	{deletedEventsCheck{}, true, true},
	{deletedSecretsCheck{}, true, true},
	{busyCheck{}, true, false},
	{limitsCheck{}, true, false},
	{conformanceCheck{}, true, false},
}

// checkEndResult runs the checks on the finished draft, and reports what they find.
func (r *planning) checkEndResult() {
	isRollback := r.RollbackTo > 0
	for _, row := range endResultChecks {
		if isRollback && row.onRollback || !isRollback && row.onRequest {
			for _, p := range row.check(r) {
				r.reportProblem(p)
			}
		}
	}
}

// reportProblem shows a finding once, at its first culprit. Only an error fails the culprits, so
// lowering a problem's severity is enough to let the request through.
func (r *planning) reportProblem(p problem) {
	switch {
	case len(p.culprits) == 0:
		r.addFinding(p.finding)
	case p.finding.Severity != kinds.Error:
		p.culprits[0].report(p.finding)
	default:
		failTogether(p.culprits, p.finding)
		r.needsReplan = true
	}
}
