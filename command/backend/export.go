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
		var edges []*kinds.Relationship
		err = l.eachRecord(reader, l.Scope.Env, func(address kinds.Address, record state.Record) {
			if record.Entity != nil {
				items = append(items, record.Entity.Item().Wire())
			} else {
				edges = append(edges, record.Relationship.Item(address.Name, address.To))
			}
		})
		if err != nil {
			return nil, err
		}
		slices.SortFunc(edges, func(a, b *kinds.Relationship) int { return a.Address().Compare(b.Address()) })
		for _, edge := range edges {
			items = append(items, edge.Wire())
		}
		addDefinitions(kinds.KindDriftSource)
		return items, nil
	})
}
