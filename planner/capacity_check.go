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
	membership *membership
	cell       *kinds.Cell
	members    []*entityEdit
	// A total or an average is the same whichever member takes the edge.
	whyCellFullCache map[string]string
}

// NewCapacityCheck loads a cell's members. The cell must exist.
func NewCapacityCheck(reader state.Reader, env, cell string) (*CapacityCheck, error) {
	d := newDraft(reader)
	if d.err != nil {
		return nil, d.err
	}
	d.reserveForRuns(env)
	v := &CapacityCheck{membership: d.membership(env), cell: d.cell(cell), whyCellFullCache: map[string]string{}}
	v.members = v.membership.members(v.cell)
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
	for i, f := range v.membership.measure(v.membership.entityType(v.cell.EntityType).Metric(metric), v.members) {
		if members[i].Entity = v.members[i].after; f.after != nil {
			members[i].Load = value.FromRat(f.after)
		}
	}
	return members, v.membership.err
}

// WhyFull returns why a member cannot take an edge like this one, or "" if it can.
func (v *CapacityCheck) WhyFull(member *state.Entity, edge state.Relationship) (string, error) {
	target := v.membership.entityByID[member.ID]
	trial := &edgeEdit{after: &edge, to: target, editCause: editCause{Declared, &item{Item: &kinds.Relationship{}}}}
	target.in = append(target.in, trial)
	defer func() { target.in = slices.DeleteFunc(target.in, func(e *edgeEdit) bool { return e == trial }) }()

	targets := []*entityEdit{target}
	violations := v.membership.entityLimitViolations(v.membership.entityType(member.Type), targets)
	if t := v.membership.relationshipType(edge.Type); t != nil && t.To == member.Type {
		violations = append(violations, v.membership.edgeViolations(v.membership.env, t, nil, targets)...)
	}
	if len(violations) > 0 {
		return "it would have " + violations[0].description, v.membership.err
	}
	for _, name := range v.membership.cellsOf(member) {
		if reason := v.whyCellFull(v.membership.cell(name)); reason != "" {
			return reason, v.membership.err
		}
	}
	return "", v.membership.err
}

func (v *CapacityCheck) whyCellFull(cell *kinds.Cell) string {
	reason, known := v.whyCellFullCache[cell.Name]
	if known {
		return reason
	}
	for _, violation := range v.membership.violations(cell) {
		if reason == "" && len(violation.culprits) > 0 {
			reason = cell.Address().String() + " would have " + violation.description
		}
	}
	if !slices.ContainsFunc(cell.Constraints, func(c kinds.CellLimit) bool { return c.Aggregate == kinds.Min || c.Aggregate == kinds.Max }) {
		v.whyCellFullCache[cell.Name] = reason
	}
	return reason
}
