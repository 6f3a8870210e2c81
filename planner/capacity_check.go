package planner

import (
	"slices"
	"time"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/state"
)

// CapacityCheck says which members of cells have room for one more edge. It uses the same limits as a plan,
// and counts unfinished runs as if they had succeeded. It reads the members and their edge counts, but not
// the sources of those edges. One check serves a whole batch of runs, and measures again only the members that
// they choose.
type CapacityCheck struct {
	membership *membership
	members    map[string][]*Member // by entity id, every Member that was given out
	// whyCellFullCache has the results for cells that limit only sums and averages, since
	// those are the same whichever member takes the edge.
	whyCellFullCache map[cellTrial]string
}

// cellTrial is all that a cell's limits depend on, when an edge is added.
type cellTrial struct{ cell, edgeType, edgeState string }

// NewCapacityCheck loads the schema and the unfinished runs.
func NewCapacityCheck(reader state.Reader, env string) (*CapacityCheck, error) {
	d := newDraft(reader)
	if d.err != nil {
		return nil, d.err
	}
	d.reserveForRuns(env)
	c := &CapacityCheck{
		membership: d.membership(env), members: map[string][]*Member{}, whyCellFullCache: map[cellTrial]string{},
	}
	c.membership.measured = map[measuredKey]*measuredCell{}
	return c, d.err
}

// Member is a member of a cell.
type Member struct {
	*state.Entity
	Load value.Value // its value for one metric, or null if it has none
	// LastChosenAt is when it last got an edge, or the promise of one.
	LastChosenAt time.Time

	metric *kinds.Metric
}

// Members returns the members of a cell, which must exist, by name. Reserve keeps them up to date.
func (c *CapacityCheck) Members(cellName, metricName string) ([]*Member, error) {
	cell := c.membership.cell(cellName)
	metric := c.membership.entityType(cell.EntityType).Metric(metricName)
	edits := c.membership.members(cell)
	members := make([]*Member, len(edits))
	for i, measured := range c.membership.measure(metric, edits) {
		member := &Member{Entity: edits[i].after, Load: loadOf(measured), metric: metric}
		member.LastChosenAt = member.LastArrivalAt
		for _, move := range edits[i].arriving {
			if move.run.CreatedAt.After(member.LastChosenAt) {
				member.LastChosenAt = move.run.CreatedAt
			}
		}
		members[i] = member
		c.members[member.ID] = append(c.members[member.ID], member)
	}
	return members, c.membership.err
}

func loadOf(measured measurement) value.Value {
	if measured.after == nil {
		return value.Value{}
	}
	return value.FromRat(measured.after)
}

// Reserve makes every later result count an edge into a member.
func (c *CapacityCheck) Reserve(member *state.Entity, edge state.Relationship, at time.Time) {
	target := c.addTrial(member, edge)
	clear(c.whyCellFullCache)
	for _, given := range c.members[member.ID] {
		given.Load = loadOf(c.membership.measure(given.metric, []*entityEdit{target})[0])
		given.LastChosenAt = at
	}
}

func (c *CapacityCheck) addTrial(member *state.Entity, edge state.Relationship) *entityEdit {
	target := c.membership.entityByID[member.ID]
	if t := c.membership.relationshipType(edge.Type); t != nil && len(t.Constraints) > 0 {
		// The sums need these. They are loaded first, so that the trial stays the last of the target's edges.
		c.membership.loadEdgesOnce(c.membership.env, t, true, []*entityEdit{target})
	}
	cause := editCause{Declared, &item{Item: &kinds.Relationship{}}}
	target.in = append(target.in, &edgeEdit{after: &edge, to: target, editCause: cause})
	c.membership.remeasure(target)
	return target
}

// WhyFull returns why a member cannot take an edge like this one, or "" if it can.
func (c *CapacityCheck) WhyFull(member *state.Entity, edge state.Relationship) (string, error) {
	target := c.addTrial(member, edge)
	defer func() {
		target.in = target.in[:len(target.in)-1]
		c.membership.remeasure(target)
	}()

	targets := []*entityEdit{target}
	violations := c.membership.entityLimitViolations(c.membership.entityType(member.Type), targets)
	if t := c.membership.relationshipType(edge.Type); t != nil && t.To == member.Type {
		violations = append(violations, c.membership.edgeViolations(c.membership.env, t, nil, targets)...)
	}
	if len(violations) > 0 {
		return "it would have " + violations[0].description, c.membership.err
	}
	for _, name := range c.membership.cellsOf(member) {
		if reason := c.whyCellFull(c.membership.cell(name), edge); reason != "" {
			return reason, c.membership.err
		}
	}
	return "", c.membership.err
}

// whyCellFull returns which of a cell's limits the trial edge would break, or "".
func (c *CapacityCheck) whyCellFull(cell *kinds.Cell, edge state.Relationship) string {
	trial := cellTrial{cell.Name, edge.Type, edge.State}
	reason, known := c.whyCellFullCache[trial]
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
		c.whyCellFullCache[trial] = reason
	}
	return reason
}
