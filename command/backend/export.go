package backend

import (
	"context"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/planner"
	"terrantula/state"
)

// Export returns the schema and the environment's items in their wire form, in apply order.
func (l *Local) Export(ctx context.Context) ([]value.Value, error) {
	return read(ctx, l, func(reader state.Reader) (items []value.Value, err error) {
		view, err := planner.NewCatalogView(reader, l.Scope.Env)
		if err != nil {
			return nil, err
		}
		addDefinitions := func(kind kinds.Kind) {
			for _, definition := range view.InApplyOrder(kind) {
				items = append(items, kinds.RedactedWire(definition.Wire()))
			}
		}
		for kind := kinds.KindEntityType; kind.IsSchema(); kind++ {
			addDefinitions(kind)
		}
		names := map[string]string{}
		for entity, err := range reader.Entities(state.EntityQuery{Env: l.Scope.Env}) {
			if err != nil {
				return nil, err
			}
			items = append(items, entity.Item().Wire())
			names[entity.ID] = entity.Name
		}
		var edges []*kinds.Relationship
		for edge, err := range reader.Relationships(state.RelationshipQuery{Env: l.Scope.Env}) {
			if err != nil {
				return nil, err
			}
			edges = append(edges, edge.Item(names[edge.FromID], names[edge.ToID]))
		}
		slices.SortFunc(edges, func(a, b *kinds.Relationship) int { return a.Address().Compare(b.Address()) })
		for _, edge := range edges {
			items = append(items, edge.Wire())
		}
		addDefinitions(kinds.KindDriftSource)
		return items, nil
	})
}
