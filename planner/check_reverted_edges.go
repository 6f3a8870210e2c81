package planner

import (
	"fmt"

	"terrantula/config/kinds"
	"terrantula/state"
)

// revertedEdgesCheck warns where an apply puts back an edge that an accept or an Action removed, or removes
// one that they created. merger.takeOver does the same for values.
type revertedEdgesCheck struct{}

const (
	keepAcceptedEdges = `To keep what was accepted, run "terrantula drift writeback" or edit the blueprint.`
	keepActionEdges   = `To keep what the Action did, run "terrantula drift writeback" or edit the blueprint.`
)

func (revertedEdgesCheck) check(p *planning) []problem {
	if p.Patch != nil || len(p.Destroy) > 0 { // it is not an apply
		return nil
	}
	var problems []problem
	warned := map[*item]bool{}
	for _, edge := range p.edges {
		if edge.declaredBy != nil && p.isAboutToBeMoved(edge) {
			warned[edge.declaredBy] = true // the apply is ahead of the catalog, so there is nothing to warn of
		} else if mark, isPutBack := edge.putsBack(); isPutBack && edge.declaredBy != nil {
			warned[edge.declaredBy] = true
			problems = append(problems, problemOf(edge.declaredBy, putBackWarning(edge, mark)))
		}
	}
	for _, edge := range p.edges {
		// An edge that goes with its source or its type is no more a reversal than a property that does.
		if edge.after != nil || !edge.wasPatchedIn() || edge.from.after == nil ||
			p.relationshipType(edge.before.Type) == nil || edge.by != nil && (warned[edge.by] || !edge.by.ok()) {
			continue
		}
		mark := edge.before.Provenance[state.ExistenceKey]
		if mark.By == state.ByAction {
			if edge.cause == Replace {
				finding := revertsAction("Run %s created %s, and the blueprint declares %s, which replaces it. %s",
					mark.Ref, edge.address(), edge.by.address, keepActionEdges)
				problems = append(problems, problemOf(edge.by, finding.In("to").About(edge.by.address, edge.address())))
			}
			continue
		}
		created := fmt.Sprintf("Accepting drift event %s created %s", mark.Ref, edge.address())
		if edge.cause == Replace {
			finding := revertsAcceptedDrift("%s, and the blueprint declares %s, which replaces it. %s",
				created, edge.by.address, keepAcceptedEdges)
			problems = append(problems, problemOf(edge.by, finding.In("to").About(edge.by.address, edge.address())))
			continue
		}
		target := edge.to.latest().Address()
		finding := revertsAcceptedDrift("%s, and this apply destroys it with %s. To keep it, declare %s again.",
			created, target, target)
		problems = append(problems, problem{finding: finding.About(edge.address(), target)})
	}
	return problems
}

// isAboutToBeMoved reports whether an unfinished move would create this edge.
func (d *draft) isAboutToBeMoved(edge *edgeEdit) bool {
	key := edge.latest().Key()
	run := d.runOn[key.FromID]
	return run != nil && run.Move != nil && *run.Move == state.RunMove{Type: key.Type, ToID: key.ToID}
}

func putBackWarning(edge *edgeEdit, mark state.Mark) kinds.Finding {
	finding := revertsAcceptedDrift("Accepting drift event %s removed %s, and the blueprint still declares it. %s",
		mark.Ref, edge.address(), keepAcceptedEdges)
	if mark.By == state.ByAction {
		finding = revertsAction("Run %s removed %s, and the blueprint still declares it. %s",
			mark.Ref, edge.address(), keepActionEdges)
	}
	return finding.In("to").About(edge.address())
}

func revertsAcceptedDrift(detail string, args ...any) kinds.Finding {
	return kinds.Warningf(kinds.CodeRevertsAcceptedDrift, "Apply reverts accepted drift", detail, args...)
}

func revertsAction(detail string, args ...any) kinds.Finding {
	return kinds.Warningf(kinds.CodeRevertsAction, "Apply reverts an Action", detail, args...)
}

// IsReversal reports whether a finding says that an apply would undo an accept or an Action.
func IsReversal(finding kinds.Finding) bool {
	return finding.Code == kinds.CodeRevertsAcceptedDrift || finding.Code == kinds.CodeRevertsAction
}
