package planner

import (
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/state"
)

// CapacityCheck says which members of a cell have room for one more edge. It judges by
// the planner's own limits, and counts unfinished runs as if they had succeeded.
// It reads the members and their counts, never what the edges come from.
type CapacityCheck struct {
	m       *membership
	cell    *kinds.Cell
	members []*entityEdit
	// A total or an average is the same whichever member takes the edge.
	cellVerdicts map[string]string
}

// NewCapacityCheck loads a cell's members. The cell must exist.
func NewCapacityCheck(reader state.Reader, env, cell string) (*CapacityCheck, error) {
	d := newDraft(reader)
	if d.err != nil {
		return nil, d.err
	}
	d.honourRuns(env)
	v := &CapacityCheck{m: d.membership(env), cell: d.cell(cell), cellVerdicts: map[string]string{}}
	v.members = v.m.members(v.cell)
	return v, d.err
}

// Member is a member of the cell, with its figure under one metric, or null.
type Member struct {
	*state.Entity
	Load value.Value
}

// Members returns the members by name.
func (v *CapacityCheck) Members(metric string) ([]Member, error) {
	members := make([]Member, len(v.members))
	for i, f := range v.m.measure(v.m.entityType(v.cell.EntityType).Metric(metric), v.members) {
		if members[i].Entity = v.members[i].after; f.after != nil {
			members[i].Load = value.FromRat(f.after)
		}
	}
	return members, v.m.err
}

// WhyFull returns why a member cannot take an edge like this one, or "" if it can.
func (v *CapacityCheck) WhyFull(member *state.Entity, edge state.Relationship) (string, error) {
	target := v.m.entityByID[member.ID]
	trial := &edgeEdit{after: &edge, to: target, why: why{Declared, &item{Item: &kinds.Relationship{}}}}
	target.in = append(target.in, trial)
	defer func() { target.in = slices.DeleteFunc(target.in, func(e *edgeEdit) bool { return e == trial }) }()

	targets := []*entityEdit{target}
	violations := v.m.ceilingViolations(v.m.entityType(member.Type), targets)
	if t := v.m.relationshipType(edge.Type); t != nil && t.To == member.Type {
		violations = append(violations, v.m.edgeViolations(v.m.env, t, nil, targets)...)
	}
	if len(violations) > 0 {
		return "it would have " + violations[0].fact, v.m.err
	}
	for _, name := range v.m.cellsOf(member) {
		if verdict := v.cellObstacle(v.m.cell(name)); verdict != "" {
			return verdict, v.m.err
		}
	}
	return "", v.m.err
}

func (v *CapacityCheck) cellObstacle(cell *kinds.Cell) string {
	verdict, known := v.cellVerdicts[cell.Name]
	if known {
		return verdict
	}
	for _, violation := range v.m.violations(cell) {
		if verdict == "" && len(violation.culprits) > 0 {
			verdict = cell.Address().String() + " would have " + violation.fact
		}
	}
	if !slices.ContainsFunc(cell.Constraints, func(c kinds.CellLimit) bool { return c.Aggregate == kinds.Min || c.Aggregate == kinds.Max }) {
		v.cellVerdicts[cell.Name] = verdict
	}
	return verdict
}
