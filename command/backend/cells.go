package backend

import (
	"context"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/planner"
	"terrantula/state"
)

// Cell is a cell with its members in one environment, and how full it is there.
type Cell struct {
	Kind kinds.Kind `json:"kind"`
	kinds.Cell
	Members  []string   `json:"members"`
	Capacity []Capacity `json:"capacity"`
}

// Capacity is one of a cell's limits and how much of it is used.
type Capacity struct {
	kinds.CellLimit
	Used value.Value `json:"used"` // null if the metric is not computed
}

// Cells lists the cells by name.
func (l *Local) Cells(ctx context.Context) ([]Cell, error) {
	return read(ctx, l, func(reader state.Reader) ([]Cell, error) {
		view, err := planner.NewCatalogView(reader, l.Scope.Env)
		if err != nil {
			return nil, err
		}
		var declared []*kinds.Cell
		for _, name := range view.Names(kinds.KindCell) {
			declared = append(declared, view.Cell(name))
		}
		occupancy, err := view.Occupancy(declared...)
		cells := make([]Cell, len(declared))
		for i, cell := range declared {
			cells[i] = Cell{Kind: kinds.KindCell, Cell: *cell}
			for _, member := range occupancy[i].Members {
				cells[i].Members = append(cells[i].Members, member.Name)
			}
			for j, constraint := range cell.Constraints {
				cells[i].Capacity = append(cells[i].Capacity, Capacity{constraint, occupancy[i].Used[j]})
			}
		}
		return cells, err
	})
}
