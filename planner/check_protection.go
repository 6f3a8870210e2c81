package planner

import (
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/words"
)

// protectionCheck fails the deletions that would destroy something with prevent_destroy.
type protectionCheck struct{}

func (protectionCheck) check(p *planning) []problem {
	protected := map[*item][]located{}
	for _, edit := range p.sortedDefinitions() {
		if edit.oldDefinition != nil && edit.newDefinition == nil && edit.oldDefinition.Common().PreventDestroy {
			protected[edit.by] = append(protected[edit.by], p.locate(edit.env, edit.Address))
		}
	}
	for _, edit := range p.entities {
		if edit.before != nil && edit.after == nil && edit.before.PreventDestroy {
			protected[edit.by] = append(protected[edit.by], p.locate(edit.before.Env, edit.before.Address()))
		}
	}
	var problems []problem
	for deletion, affected := range protected { // the deletion is nil in a rollback
		slices.SortFunc(affected, func(a, b located) int { return compareScoped(scoped(a), scoped(b)) })
		finding := kinds.Errorf(kinds.CodePreventDestroy, "Item is protected",
			"This would destroy %s, which prevent_destroy protects. No flag overrides that: "+
				"first apply a blueprint that declares it without prevent_destroy.",
			words.List(affected, 5)).About(addressesOf(affected)...)
		problems = append(problems, problemOf(deletion, finding))
	}
	return problems
}
