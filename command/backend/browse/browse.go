// Package browse holds the read models behind the dashboard's pages. Each query reads only what its page
// shows, from one snapshot, so that no page has to load the whole catalog.
package browse

import (
	"context"
	"slices"

	"terrantula/command/backend"
	"terrantula/config/kinds"
	"terrantula/planner"
)

// Catalog runs the queries against one environment.
type Catalog struct{ local *backend.Local }

// New returns the queries for a backend's environment. They see only what that backend may see.
func New(local *backend.Local) Catalog { return Catalog{local} }

// snapshot adds this package's helpers to a backend.Snapshot.
type snapshot struct{ backend.Snapshot }

func read[T any](ctx context.Context, c Catalog, query func(snapshot) (T, error)) (T, error) {
	return backend.ReadSnapshot(ctx, c.local, func(s backend.Snapshot) (T, error) { return query(snapshot{s}) })
}

// Schema has the choices for a page's filters.
type Schema struct {
	EntityTypes []*kinds.EntityType
	Cells       []string
}

// Schema returns the entity types and the names of the cells.
func (c Catalog) Schema(ctx context.Context) (Schema, error) {
	return read(ctx, c, func(s snapshot) (Schema, error) {
		cells := slices.SortedFunc(slices.Values(s.View.Names(kinds.KindCell)), CompareNames)
		return Schema{definitionsOf[*kinds.EntityType](s.View, kinds.KindEntityType), cells}, nil
	})
}

func definitionsOf[T kinds.Definition](view *planner.CatalogView, kind kinds.Kind) (all []T) {
	for _, definition := range view.Definitions(kind) {
		all = append(all, definition.(T))
	}
	slices.SortFunc(all, func(a, b T) int { return CompareNames(a.Common().Name, b.Common().Name) })
	return all
}

// window returns up to limit entries, starting at offset.
func window[T any](all []T, offset, limit int) []T {
	all = all[min(offset, len(all)):]
	return all[:min(limit, len(all))]
}
