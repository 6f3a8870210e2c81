package browse

import (
	"cmp"
	"context"
	"slices"

	"terrantula/config/kinds"
	"terrantula/planner"
	"terrantula/state"
)

// CellLoad is how full a cell is.
type CellLoad struct {
	*kinds.Cell
	Gauges  []Gauge
	Members int
	Fullest []Summary // the members that are closest to a limit of their type
}

// CellPage is one page of the cells, sorted by name.
type CellPage struct {
	Cells []CellLoad
	Total int
}

// CellLoads measures up to limit cells, starting at offset. It lists the given number of members for each.
func (c Catalog) CellLoads(ctx context.Context, offset, limit, members int) (CellPage, error) {
	return read(ctx, c, func(s snapshot) (CellPage, error) {
		all := definitionsOf[*kinds.Cell](s.View, kinds.KindCell)
		cells := window(all, offset, limit)
		occupancy, err := s.View.Occupancy(cells...)
		page := CellPage{make([]CellLoad, len(cells)), len(all)}
		for i := 0; err == nil && i < len(cells); i++ {
			page.Cells[i], err = s.loadOf(cells[i], occupancy[i], members)
		}
		return page, err
	})
}

func (s snapshot) loadOf(cell *kinds.Cell, occupancy planner.Occupancy, maxMembers int) (CellLoad, error) {
	t, members := s.View.EntityType(cell.EntityType), occupancy.Members
	load := CellLoad{Cell: cell, Members: len(members)}
	for i, ceiling := range cell.Constraints {
		gauge := Gauge{Metric: ceiling.Metric, Aggregate: ceiling.Aggregate, Used: occupancy.Used[i], Max: ceiling.Max}
		if metric := t.Metric(ceiling.Metric); metric != nil {
			gauge.Unit = metric.Unit
		}
		load.Gauges = append(load.Gauges, gauge)
	}
	figures, err := s.View.Metrics(members)
	if err != nil {
		return load, err
	}
	shares := map[*state.Entity]float64{}
	for i, member := range members {
		if gauge := tightest(gaugesOf(t, figures[i])); gauge != nil {
			shares[member] = gauge.Share()
		}
	}
	slices.SortStableFunc(members, func(x, y *state.Entity) int { return cmp.Compare(shares[y], shares[x]) })
	load.Fullest, err = s.summarize(window(members, 0, maxMembers))
	return load, err
}
