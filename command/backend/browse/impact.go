package browse

import (
	"context"
	"maps"
	"slices"

	"terrantula/command/backend"
	"terrantula/state"
)

// TypeImpact counts the entities of one type that reach an entity.
type TypeImpact struct {
	EntityType string
	Entities   int
}

// ImpactPage is one page of the tree of everything that reaches an entity.
type ImpactPage struct {
	Of       *state.Entity
	Total    int
	ByType   []TypeImpact
	Impacted []backend.Impacted
}

// Impact reads everything that reaches an entity, and returns up to limit of it, starting at offset.
func (c Catalog) Impact(ctx context.Context, entityType, nameOrID string, offset, limit int) (*ImpactPage, error) {
	return read(ctx, c, func(s snapshot) (*ImpactPage, error) {
		entity, err := s.FindEntity(entityType, nameOrID)
		if err != nil {
			return nil, err
		}
		impacted, err := s.Impact(entity)
		return &ImpactPage{entity, len(impacted), impactByType(impacted), window(impacted, offset, limit)}, err
	})
}

// impactIfCheap returns nothing in a large environment, where the whole fleet may reach one entity.
func (s snapshot) impactIfCheap(entity *state.Entity) ([]TypeImpact, error) {
	size, err := s.countEntities("")
	if err != nil || size > MaxCounted {
		return nil, err
	}
	impacted, err := s.Impact(entity)
	return impactByType(impacted), err
}

func impactByType(impacted []backend.Impacted) (byType []TypeImpact) {
	counts := map[string]int{}
	for _, one := range impacted {
		counts[one.Address.Type]++
	}
	for _, name := range slices.SortedFunc(maps.Keys(counts), CompareNames) {
		byType = append(byType, TypeImpact{name, counts[name]})
	}
	return byType
}
