package backend

import (
	"context"

	"terrantula/config/kinds"
	"terrantula/planner"
	"terrantula/state"
)

// The browse files answer the dashboard's pages. Each reads what its page shows,
// from one snapshot, and none reads the whole catalog.

// browser reads one snapshot of an environment.
type browser struct {
	*Local
	reader state.Reader
	view   *planner.CatalogView
}

func browse[T any](ctx context.Context, l *Local, answer func(browser) (T, error)) (T, error) {
	return read(ctx, l, func(reader state.Reader) (result T, _ error) {
		view, err := planner.NewCatalogView(reader, l.Scope.Env)
		if err != nil {
			return result, err
		}
		return answer(browser{l, reader, view})
	})
}

// Outline is what every page says of its project.
type Outline struct {
	Environments []*state.Environment
	Revision     uint64
	OpenEvents   int
}

// Outline returns the outline. The environment need not exist.
func (l *Local) Outline(ctx context.Context) (Outline, error) {
	return read(ctx, l.wholeProject(), func(reader state.Reader) (outline Outline, _ error) {
		project, err := reader.Project()
		if err != nil {
			return outline, err
		}
		if outline.Environments, err = l.environments(reader); err != nil {
			return outline, err
		}
		outline.Revision = project.Revision
		outline.OpenEvents, err = reader.CountOpenEvents(l.Scope.Env, l.now())
		return outline, err
	})
}

// Schema is what a page offers to filter by.
type Schema struct {
	EntityTypes []*kinds.EntityType
	Cells       []string
}

// Schema returns the entity types and the names of the cells.
func (l *Local) Schema(ctx context.Context) (Schema, error) {
	return browse(ctx, l, func(b browser) (Schema, error) {
		return Schema{definitionsOf[*kinds.EntityType](b.view, kinds.KindEntityType), b.view.Names(kinds.KindCell)}, nil
	})
}

func definitionsOf[T kinds.Definition](view *planner.CatalogView, kind kinds.Kind) (all []T) {
	for _, definition := range view.Definitions(kind) {
		all = append(all, definition.(T))
	}
	return all
}

// window returns up to limit entries from an offset on.
func window[T any](all []T, offset, limit int) []T {
	all = all[min(offset, len(all)):]
	return all[:min(limit, len(all))]
}
