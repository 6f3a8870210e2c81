package backend

import (
	"context"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/planner"
	"terrantula/state"
)

// Entity is an entity's wire form, with its id and metrics.
type Entity struct {
	Kind           kinds.Kind  `json:"kind"`
	ID             string      `json:"id"`
	EntityType     string      `json:"entityType"`
	Name           string      `json:"name"`
	State          string      `json:"state"`
	Properties     value.Value `json:"properties"`
	Labels         value.Value `json:"labels"`
	Cells          []string    `json:"cells"`
	PreventDestroy bool        `json:"preventDestroy,omitzero"`
	Metrics        value.Value `json:"metrics"`
	// The rest is set only if this one entity was asked for.
	MemberOf      []string       `json:"memberOf,omitzero"`      // its cells, with derived ones and parents
	Relationships []Relationship `json:"relationships,omitzero"` // in both directions, by address
}

// Address returns the entity's address.
func (e *Entity) Address() kinds.Address { return kinds.EntityAddress(e.EntityType, e.Name) }

// Entities lists entities by type and name.
func (l *Local) Entities(ctx context.Context, filter EntityFilter) ([]Entity, error) {
	return WithinLimits(ctx, l, filter.Where, func(ctx context.Context, s Snapshot) ([]Entity, error) {
		candidates, err := s.Candidates(filter)
		if err != nil {
			return nil, err
		}
		selected, err := s.Select(ctx, filter, candidates)
		if err != nil {
			return nil, err
		}
		return s.WithMetrics(selected)
	})
}

// requireDefinition refuses a filter that names an unknown schema item, because an empty list would hide the typo.
func requireDefinition(view *planner.CatalogView, kind kinds.Kind, name string) error {
	if names := view.Names(kind); name != "" && !slices.Contains(names, name) {
		return kinds.Refuse(kinds.NotFound,
			"the project has no %s %s.%s", kind.Noun(), words.Quote(name), words.Choices(name, names))
	}
	return nil
}

func presentEntities(view *planner.CatalogView, stored []*state.Entity) ([]Entity, error) {
	metrics, err := view.Metrics(stored)
	entities := make([]Entity, len(stored))
	for i, e := range stored {
		entities[i] = Entity{
			Kind: kinds.KindEntity, ID: e.ID, EntityType: e.Type, Name: e.Name, State: e.State,
			Properties: e.Properties.OrEmptyObject(), Labels: e.Labels.OrEmptyObject(), Cells: e.Cells,
			PreventDestroy: e.PreventDestroy, Metrics: metrics[i],
		}
	}
	return entities, err
}

// Entity returns one entity by name or id, with its cells and relationships.
// The type may be "" unless two share the name.
func (l *Local) Entity(ctx context.Context, entityType, nameOrID string) (Entity, error) {
	return read(ctx, l, func(reader state.Reader) (Entity, error) {
		view, err := planner.NewCatalogView(reader, l.Scope.Env)
		if err != nil {
			return Entity{}, err
		}
		stored, err := l.findEntity(reader, entityType, nameOrID)
		if err != nil {
			return Entity{}, err
		}
		entities, err := presentEntities(view, []*state.Entity{stored})
		if err != nil {
			return Entity{}, err
		}
		entity := entities[0]
		entity.MemberOf = append([]string{}, view.CellsOf([]*state.Entity{stored})[0]...)
		entity.Relationships, err = relationshipsOf(reader, view, stored)
		return entity, err
	})
}

func (l *Local) findEntity(reader state.Reader, entityType, nameOrID string) (*state.Entity, error) {
	found, err := planner.FindEntities(reader, l.Scope.Env, entityType, nameOrID)
	switch {
	case err != nil:
		return nil, err
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return nil, kinds.Refuse(kinds.Conflict,
			"both %s and %s have that name; say which entity type you mean", found[0].Address(), found[1].Address())
	}
	view, err := planner.NewCatalogView(reader, l.Scope.Env)
	if err == nil {
		err = requireDefinition(view, kinds.KindEntityType, entityType)
	}
	if err != nil {
		return nil, err
	}
	names, err := similarNames(reader, state.EntityQuery{Env: l.Scope.Env, Type: entityType})
	if err != nil {
		return nil, err
	}
	return nil, kinds.Refuse(kinds.NotFound, "environment %s has no entity %s.%s",
		words.Quote(l.Scope.Env), value.Brief(value.Text(nameOrID)), words.Choices(nameOrID, names))
}

// similarNames returns the names to suggest after a failed lookup. It returns none in a large fleet, where a typo
// would otherwise cost a read of every entity.
func similarNames(reader state.Reader, query state.EntityQuery) ([]string, error) {
	const maxNames = 2000
	var names []string
	for entity, err := range reader.Entities(query) {
		if err != nil {
			return nil, err
		}
		names = append(names, entity.Name)
		if len(names) > maxNames {
			return nil, nil
		}
	}
	return names, nil
}

// DeleteEntity deletes an entity with its relationships and drift events.
func (l *Local) DeleteEntity(ctx context.Context, entityType, nameOrID string, control Control) (*planner.Plan, error) {
	return l.destroy(ctx, control, func(reader state.Reader) (kinds.Address, error) {
		entity, err := l.findEntity(reader, entityType, nameOrID)
		if err != nil {
			return kinds.Address{}, err
		}
		return entity.Address(), nil
	})
}
