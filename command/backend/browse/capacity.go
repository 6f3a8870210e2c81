package browse

import (
	"slices"

	"terrantula/config/kinds"
	"terrantula/planner"
	"terrantula/state"
)

// FullestShares returns, for each cell of the view's environment, the largest Gauge.Share among the cell's own limits
// and those of its members. Entities with a limit that are in no cell count under the name "". A cell in which nothing
// is limited, or whose type has no entities, is left out. Only the entities that some limit concerns are read.
func FullestShares(reader state.Reader, view *planner.CatalogView, env string) (map[string]float64, error) {
	counts, err := reader.CountEntities(env)
	if err != nil || len(counts) == 0 {
		return nil, err
	}
	view = view.InEnv(env)
	own := map[string]float64{} // by entity id
	for name := range counts {
		if err := addEntityShares(own, reader, view, state.EntityQuery{Env: env, Type: name}); err != nil {
			return nil, err
		}
	}
	var cells []*kinds.Cell
	for _, name := range view.Names(kinds.KindCell) {
		cell := view.Cell(name)
		if counts[cell.EntityType] > 0 && len(cell.Constraints)+len(view.EntityType(cell.EntityType).Constraints) > 0 {
			cells = append(cells, cell)
		}
	}
	occupancy, err := view.Occupancy(cells...)
	if err != nil {
		return nil, err
	}
	fullest, isMember := map[string]float64{}, map[string]bool{}
	for i, cell := range cells {
		shares := []float64{0}
		for j, limit := range cell.Constraints {
			shares = append(shares, Gauge{Used: occupancy[i].Used[j], Max: limit.Max}.Share())
		}
		for _, member := range occupancy[i].Members {
			shares = append(shares, own[member.ID])
			isMember[member.ID] = true
		}
		fullest[cell.Name] = slices.Max(shares)
	}
	for id, share := range own {
		if !isMember[id] {
			fullest[""] = max(fullest[""], share)
		}
	}
	return fullest, nil
}

// addEntityShares adds the share of each entity's fullest limit, if the query's type has limits.
func addEntityShares(
	shares map[string]float64, reader state.Reader, view *planner.CatalogView, query state.EntityQuery,
) error {
	t := view.EntityType(query.Type)
	if t == nil || len(t.Constraints) == 0 {
		return nil
	}
	entities, err := state.Collect(reader.Entities(query))
	if err != nil {
		return err
	}
	metrics, err := view.Metrics(entities)
	for i, entity := range entities {
		for _, gauge := range gaugesOf(t, metrics[i]) {
			shares[entity.ID] = max(shares[entity.ID], gauge.Share())
		}
	}
	return err
}
