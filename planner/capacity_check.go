package planner

import (
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/state"
)

// CapacityCheck says which members of a cell have room for one more edge. It uses the same limits as a plan,
// and counts unfinished runs as if they had succeeded. It reads the members and their edge counts, but not
// the sources of those edges.
type CapacityCheck struct {
	membership *membership
	cell       *kinds.Cell
	members    []*entityEdit
	// whyCellFullCache has the results for cells that limit only sums and averages, since
	// those are the same whichever member takes the edge.
	whyCellFullCache map[string]string
}

// NewCapacityCheck loads a cell's members. The cell must exist.
func NewCapacityCheck(reader state.Reader, env, cell string) (*CapacityCheck, error) {
	d := newDraft(reader)
	if d.err != nil {
		return nil, d.err
	}
	d.reserveForRuns(env)
	c := &CapacityCheck{membership: d.membership(env), cell: d.cell(cell), whyCellFullCache: map[string]string{}}
	c.members = c.membership.members(c.cell)
	return c, d.err
}

// Member is a member of the cell. Load is its value for one metric, or null if it has none.
type Member struct {
	*state.Entity
	Load value.Value
}

// Members returns the members by name.
func (c *CapacityCheck) Members(metric string) ([]Member, error) {
	members := make([]Member, len(c.members))
	t := c.membership.entityType(c.cell.EntityType)
	for i, measured := range c.membership.measure(t.Metric(metric), c.members) {
		members[i].Entity = c.members[i].after
		if measured.after != nil {
			members[i].Load = value.FromRat(measured.after)
		}
	}
	return members, c.membership.err
}

// WhyFull returns why a member cannot take an edge like this one, or "" if it can.
func (c *CapacityCheck) WhyFull(member *state.Entity, edge state.Relationship) (string, error) {
	target := c.membership.entityByID[member.ID]
	trial := &edgeEdit{after: &edge, to: target, editCause: editCause{Declared, &item{Item: &kinds.Relationship{}}}}
	target.in = append(target.in, trial)
	defer func() { target.in = slices.DeleteFunc(target.in, func(e *edgeEdit) bool { return e == trial }) }()

	targets := []*entityEdit{target}
	violations := c.membership.entityLimitViolations(c.membership.entityType(member.Type), targets)
	if t := c.membership.relationshipType(edge.Type); t != nil && t.To == member.Type {
		violations = append(violations, c.membership.edgeViolations(c.membership.env, t, nil, targets)...)
	}
	if len(violations) > 0 {
		return "it would have " + violations[0].description, c.membership.err
	}
	for _, name := range c.membership.cellsOf(member) {
		if reason := c.whyCellFull(c.membership.cell(name)); reason != "" {
			return reason, c.membership.err
		}
	}
	return "", c.membership.err
}

// whyCellFull returns which of a cell's limits the trial edge would break, or "".
func (c *CapacityCheck) whyCellFull(cell *kinds.Cell) string {
	reason, known := c.whyCellFullCache[cell.Name]
	if known {
		return reason
	}
	for _, violation := range c.membership.violations(cell) {
		if reason == "" && len(violation.culprits) > 0 {
			reason = cell.Address().String() + " would have " + violation.description
		}
	}
	dependsOnMember := func(l kinds.CellLimit) bool { return l.Aggregate == kinds.Min || l.Aggregate == kinds.Max }
	if !slices.ContainsFunc(cell.Constraints, dependsOnMember) {
		c.whyCellFullCache[cell.Name] = reason
	}
	return reason
}
