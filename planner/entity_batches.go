package planner

import (
	"github.com/zclconf/go-cty/cty"

	"terrantula/config/query"
	"terrantula/state"
)

// QueryScope returns the schema for expressions over entities of one type, or of any if that is "".
func (v *CatalogView) QueryScope(entityType string) *query.Scope {
	return v.draft.queryScope(v.env, entityType)
}

// Batches supplies stored entities to expressions. Between batches it keeps only the values of their neighbours.
type Batches struct{ view *entityView }

// Batches returns an empty batch. It has a draft of its own, so that the view's other results stay valid.
func (v *CatalogView) Batches() *Batches {
	return &Batches{v.draft.withoutData().entityView(v.env)}
}

// Next drops the records that were read for the previous batch.
func (b *Batches) Next() { b.view.dropData() }

// Selves returns each entity as the value of "self" in an expression.
func (b *Batches) Selves(e *query.Expression, entities []*state.Entity) ([]cty.Value, error) {
	values := b.view.values(e.Reads, b.add(entities))
	return values, b.view.err
}

func (b *Batches) add(entities []*state.Entity) []*entityEdit {
	edits := make([]*entityEdit, len(entities))
	for i, entity := range entities {
		edits[i] = b.view.addStoredEntity(entity)
	}
	return edits
}
