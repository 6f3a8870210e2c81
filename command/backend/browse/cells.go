package browse

import (
	"cmp"
	"context"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/value"
	"terrantula/planner"
	"terrantula/state"
)

// CellUsage is how full a cell is.
type CellUsage struct {
	*kinds.Cell
	Gauges  []Gauge
	Members int
	// Fullest has all the members if they are few, and otherwise those that are closest to a limit.
	Fullest []Member
	// Roomiest has, of the other members, those with the most room.
	Roomiest []Member
	// WithRoom counts the active members that are below their own limits and in no full cell.
	WithRoom  int
	IsLimited bool // a limit concerns its members
}

// Member is a member of a cell. Its gauges also have the limits that the cell puts on each member.
type Member struct {
	Summary
	FullCell string // a cell that holds it and has no room, or ""
}

// CellPage is one page of the cells, sorted by name.
type CellPage struct {
	Cells []CellUsage
	Total int
}

// Cells measures up to limit cells, starting at offset. It lists the given number of members at each end of a cell.
func (c Catalog) Cells(ctx context.Context, offset, limit, members int) (CellPage, error) {
	return read(ctx, c, func(s snapshot) (CellPage, error) {
		all := definitionsOf[*kinds.Cell](s.View, kinds.KindCell)
		cells := window(all, offset, limit)
		m := cellMeter{s, map[string]planner.Occupancy{}, map[string]bool{}}
		err := m.measure(cells)
		page := CellPage{make([]CellUsage, len(cells)), len(all)}
		for i := 0; err == nil && i < len(cells); i++ {
			page.Cells[i], err = m.usageOf(cells[i], members)
		}
		return page, err
	})
}

// cellMeter measures each cell once.
type cellMeter struct {
	snapshot
	occupancy map[string]planner.Occupancy
	isFull    map[string]bool
}

// isShared reports whether a cell's limit is one that any member's load uses up.
func isShared(limit kinds.CellLimit) bool {
	return limit.Aggregate == kinds.Sum || limit.Aggregate == kinds.Avg
}

func (m cellMeter) measure(cells []*kinds.Cell) error {
	if len(cells) == 0 {
		return nil
	}
	all, err := m.View.Occupancy(cells...)
	for i, cell := range cells {
		m.occupancy[cell.Name] = all[i]
		for j, limit := range cell.Constraints {
			if isShared(limit) && (Gauge{Used: all[i].Used[j], Max: limit.Max}).IsFull() {
				m.isFull[cell.Name] = true
			}
		}
	}
	return err
}

// load is how much of a member is in use.
type load struct {
	entity   *state.Entity
	gauges   []Gauge
	share    float64
	fullCell string
	hasRoom  bool
}

// loads returns the loads of a cell's members, the highest first.
func (m cellMeter) loads(cell *kinds.Cell) ([]load, error) {
	members := m.occupancy[cell.Name].Members
	metrics, err := m.View.Metrics(members)
	if err != nil {
		return nil, err
	}
	holders := m.View.CellsOf(members)
	var others []*kinds.Cell
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(holders...)))) {
		_, isMeasured := m.occupancy[name]
		if other := m.View.Cell(name); !isMeasured && slices.ContainsFunc(other.Constraints, isShared) {
			others = append(others, other)
		}
	}
	err = m.measure(others)
	loads := make([]load, len(members))
	for i, member := range members {
		l := load{entity: member, gauges: gaugesOf(m.View.EntityType(cell.EntityType), metrics[i])}
		for _, name := range holders[i] {
			limitEach(l.gauges, m.View.Cell(name))
			if m.isFull[name] {
				l.fullCell = name
			}
		}
		if gauge := fullestGauge(l.gauges); gauge != nil {
			l.share = gauge.Share()
		}
		l.hasRoom = l.fullCell == "" && member.State == kinds.StateActive &&
			!slices.ContainsFunc(l.gauges, Gauge.IsFull)
		loads[i] = l
	}
	slices.SortFunc(loads, func(x, y load) int {
		if x.share != y.share {
			return cmp.Compare(y.share, x.share)
		}
		return CompareNames(x.entity.Name, y.entity.Name)
	})
	return loads, err
}

// limitEach lowers a member's limits to a cell's limits on the largest value among its members.
func limitEach(gauges []Gauge, cell *kinds.Cell) {
	for _, limit := range cell.Constraints {
		for i, gauge := range gauges {
			isLower := gauge.Max.IsNull() || value.Compare(limit.Max, gauge.Max) < 0
			if limit.Aggregate == kinds.Max && limit.Metric == gauge.Metric && isLower {
				gauges[i].Max = limit.Max
			}
		}
	}
}

func (m cellMeter) usageOf(cell *kinds.Cell, atEachEnd int) (CellUsage, error) {
	loads, err := m.loads(cell)
	usage := CellUsage{Cell: cell, Members: len(loads)}
	if err != nil {
		return usage, err
	}
	for i, constraint := range cell.Constraints {
		gauge := Gauge{
			Metric: constraint.Metric, Aggregate: constraint.Aggregate, Used: m.occupancy[cell.Name].Used[i],
			Max: constraint.Max,
		}
		if metric := m.View.EntityType(cell.EntityType).Metric(constraint.Metric); metric != nil {
			gauge.Unit = metric.Unit
		}
		usage.Gauges = append(usage.Gauges, gauge)
	}
	hasRoom := func(l load) bool { return l.hasRoom }
	usage.WithRoom = len(lists.Filter(loads, hasRoom))
	usage.IsLimited = len(cell.Constraints)+len(m.View.EntityType(cell.EntityType).Constraints) > 0 ||
		slices.ContainsFunc(loads, func(l load) bool { return l.fullCell != "" })
	if len(loads) <= 2*atEachEnd || !usage.IsLimited {
		usage.Fullest, err = m.members(window(loads, 0, 2*atEachEnd))
		return usage, err
	}
	if usage.Fullest, err = m.members(loads[:atEachEnd]); err != nil {
		return usage, err
	}
	roomy := lists.Filter(loads[atEachEnd:], hasRoom)
	slices.SortStableFunc(roomy, func(x, y load) int { return cmp.Compare(x.share, y.share) })
	usage.Roomiest, err = m.members(window(roomy, 0, atEachEnd))
	return usage, err
}

func (m cellMeter) members(loads []load) ([]Member, error) {
	entities := make([]*state.Entity, len(loads))
	for i, l := range loads {
		entities[i] = l.entity
	}
	summaries, err := m.summarize(entities)
	members := make([]Member, len(summaries))
	for i, summary := range summaries {
		summary.Gauges = loads[i].gauges
		members[i] = Member{summary, loads[i].fullCell}
	}
	return members, err
}
