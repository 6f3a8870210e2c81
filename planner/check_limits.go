package planner

import (
	"maps"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/words"
)

// limitsCheck fails the items that break a cardinality or a limit, or make a broken one worse. It looks only
// at the entities that the request touches. Because it sees the end result, the order of the items does not
// matter, and two tenants may swap full clusters. With AllowViolations, a limit is only a warning.
type limitsCheck struct{}

// ForceRemedy ends the finding for a limit that refuses an accept or an import.
const ForceRemedy = "Raise the limit, or use -force to record what is true."

func (limitsCheck) check(p *planning) []problem {
	touched := map[string][]*entityEdit{}
	for _, entity := range p.entities {
		if entity.after != nil && entity.after.Env == p.Env && entity.isTouched() {
			touched[entity.after.Type] = append(touched[entity.after.Type], entity)
		}
	}
	var violations []violation
	for _, t := range definitionsAfter[*kinds.RelationshipType](p.draft) {
		violations = append(violations, p.edgeViolations(p.Env, t, touched[t.From], touched[t.To])...)
	}
	for _, t := range definitionsAfter[*kinds.EntityType](p.draft) {
		violations = append(violations, p.entityLimitViolations(t, touched[t.Name])...)
	}
	violations = append(violations, p.touchedCellViolations(p.Env, touched)...)
	slices.SortStableFunc(violations, func(a, b violation) int { return a.subject.Compare(b.subject) })
	var problems []problem
	for _, v := range violations {
		if len(v.culprits) > 0 {
			problems = append(problems, problem{v.finding(p.Input), v.culprits})
		}
	}
	return problems
}

func (e *entityEdit) isTouched() bool {
	return e.changed() || slices.ContainsFunc(e.withReservedEdges(), (*edgeEdit).changed) ||
		slices.ContainsFunc(e.out, (*edgeEdit).changed)
}

func (v violation) finding(input Input) kinds.Finding {
	slices.SortFunc(v.culprits, byAddress)
	var addresses []kinds.Address
	for _, it := range slices.Compact(slices.Clone(v.culprits)) {
		addresses = append(addresses, it.address)
	}
	isObserved := input.Patch.recordsInfrastructure()
	switch {
	case v.code == kinds.CodeCardinality && isObserved:
		return kinds.Errorf(v.code, "Too many relationships",
			"%s would have %s. Correct the map or the type's cardinality; this request adds %s.",
			v.subject, v.description, words.List(addresses, 5))
	case v.code == kinds.CodeCardinality:
		return kinds.Errorf(v.code, "Too many relationships",
			"%s would have %s. Declare only one of them as active; this request adds %s.",
			v.subject, v.description, words.List(addresses, 5))
	case input.AllowViolations:
		name := words.Visible(v.subject.Name)
		if v.subject.Kind == kinds.KindCell {
			name = "Cell " + name
		}
		return kinds.Warningf(kinds.CodeOverLimit, "Over a limit", "%s would hold %s, with %s.",
			name, v.usage, words.List(addresses, 5)).About(slices.Insert(addresses, 0, v.subject)...)
	case isObserved:
		return kinds.Errorf(v.code, "Capacity exceeded",
			"%s would have %s, with %s. %s", v.subject, v.description, words.List(addresses, 5), ForceRemedy)
	}
	return kinds.Errorf(v.code, "Capacity exceeded", "%s would have %s. Raise the limit, or undo what adds to it: %s.",
		v.subject, v.description, words.List(addresses, 5))
}

func (p *planning) touchedCellViolations(env string, touched map[string][]*entityEdit) []violation {
	limited := map[string]bool{}
	for _, cell := range definitionsAfter[*kinds.Cell](p.draft) {
		limited[cell.EntityType] = limited[cell.EntityType] ||
			len(cell.Constraints) > 0 && len(touched[cell.EntityType]) > 0
	}
	maps.DeleteFunc(limited, func(_ string, isLimited bool) bool { return !isLimited })
	if len(limited) == 0 {
		return nil
	}
	m := p.membership(env)
	affected := map[string]bool{}
	for entityType := range limited {
		for _, entity := range touched[entityType] {
			for _, name := range slices.Concat(m.cellsOf(entity.before), m.cellsOf(entity.after)) {
				affected[name] = true
			}
		}
	}
	var violations []violation
	for _, cell := range m.cells {
		if affected[cell.Name] {
			violations = append(violations, m.violations(cell)...)
		}
	}
	return violations
}
