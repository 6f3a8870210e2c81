package browse

import (
	"cmp"
	"context"
	"slices"

	"terrantula/config/kinds"
	"terrantula/planner"
	"terrantula/state"
)

// CellUsage is how full a cell is.
type CellUsage struct {
	*kinds.Cell
	Gauges  []Gauge
	Members int
	Fullest []Summary // the members that are closest to a limit of their type
}

// CellPage is one page of the cells, sorted by name.
type CellPage struct {
	Cells []CellUsage
	Total int
}

// Cells measures up to limit cells, starting at offset. It lists the given number of members for each.
func (c Catalog) Cells(ctx context.Context, offset, limit, members int) (CellPage, error) {
	return read(ctx, c, func(s snapshot) (CellPage, error) {
		all := definitionsOf[*kinds.Cell](s.View, kinds.KindCell)
		cells := window(all, offset, limit)
		occupancy, err := s.View.Occupancy(cells...)
		page := CellPage{make([]CellUsage, len(cells)), len(all)}
		for i := 0; err == nil && i < len(cells); i++ {
			page.Cells[i], err = s.usageOf(cells[i], occupancy[i], members)
		}
		return page, err
	})
}

func (s snapshot) usageOf(cell *kinds.Cell, occupancy planner.Occupancy, maxMembers int) (CellUsage, error) {
	t := s.View.EntityType(cell.EntityType)
	members := occupancy.Members
	usage := CellUsage{Cell: cell, Members: len(members)}
	for i, constraint := range cell.Constraints {
		gauge := Gauge{
			Metric: constraint.Metric, Aggregate: constraint.Aggregate, Used: occupancy.Used[i], Max: constraint.Max,
		}
		if metric := t.Metric(constraint.Metric); metric != nil {
			gauge.Unit = metric.Unit
		}
		usage.Gauges = append(usage.Gauges, gauge)
	}
	metrics, err := s.View.Metrics(members)
	if err != nil {
		return usage, err
	}
	shares := map[*state.Entity]float64{}
	for i, member := range members {
		if gauge := fullestGauge(gaugesOf(t, metrics[i])); gauge != nil {
			shares[member] = gauge.Share()
		}
	}
	slices.SortStableFunc(members, func(x, y *state.Entity) int { return cmp.Compare(shares[y], shares[x]) })
	usage.Fullest, err = s.summarize(window(members, 0, maxMembers))
	return usage, err
}
