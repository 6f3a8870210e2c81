package planner

import (
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/words"
)

// limitsCheck fails the items that break a cardinality or a limit, or make a broken one worse. It looks only
// at the entities that the request touches. Because it sees the end result, the order of the items does not
// matter, and two tenants may swap full clusters. With AllowViolations, a limit is only a warning.
type limitsCheck struct{}

// ForceRemedy ends the finding for a limit that refuses an accept or an import.
const ForceRemedy = "Raise the limit, or use -force to record what is true."

func (limitsCheck) check(p *planning) []problem {
	return p.limitProblems(lists.Filter(p.entities, func(entity *entityEdit) bool {
		return entity.after != nil && entity.after.Env == p.Env && entity.isTouched()
	}), nil)
}

// limitProblems checks the limits of some entities, of the cells that they are in, and of other cells.
func (p *planning) limitProblems(entities []*entityEdit, otherCells []string) []problem {
	ofType := map[string][]*entityEdit{}
	for _, entity := range entities {
		ofType[entity.after.Type] = append(ofType[entity.after.Type], entity)
	}
	var violations []violation
	for _, t := range p.schema().edgeTypesAt.of(ofType) {
		violations = append(violations, p.edgeViolations(p.Env, t, ofType[t.From], ofType[t.To])...)
	}
	for name, ofOneType := range ofType {
		violations = append(violations, p.entityLimitViolations(p.entityType(name), ofOneType)...)
	}
	violations = append(violations, p.cellViolations(p.Env, entities, otherCells)...)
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

// cellViolations returns, by cell, the violations of the named cells, of those that the entities are in before or
// after, and of their ancestors.
func (p *planning) cellViolations(env string, entities []*entityEdit, names []string) []violation {
	if len(entities)+len(names) == 0 {
		return nil
	}
	m := p.membership(env)
	for _, entity := range entities {
		names = append(append(names, m.directCells(entity.before)...), m.directCells(entity.after)...)
	}
	cells := m.ancestors(names)
	slices.SortFunc(cells, func(a, b *kinds.Cell) int { return strings.Compare(a.Name, b.Name) })
	var violations []violation
	for _, cell := range cells {
		violations = append(violations, m.violations(cell)...)
	}
	return violations
}
