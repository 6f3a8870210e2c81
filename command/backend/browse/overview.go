package browse

import (
	"context"

	"terrantula/config/kinds"
	"terrantula/state"
)

// MaxTallied is how many open events, and how many missing entities, an Overview sorts by type.
const MaxTallied = 2000

// Overview is an environment by its types.
type Overview struct {
	Types             []TypeTally
	RelationshipTypes []*kinds.RelationshipType
	Entities          int
	// Partial says that there is more trouble than was tallied, so that a type may have more than it shows.
	Partial bool
	Watch   Watch
}

// TypeTally counts the entities of a type.
type TypeTally struct {
	*kinds.EntityType
	Entities, Drifted, Missing int
}

// Overview counts the environment's entities by type.
func (c Catalog) Overview(ctx context.Context) (*Overview, error) {
	return read(ctx, c, func(s snapshot) (*Overview, error) {
		counts, err := s.Reader.CountEntities(s.Env)
		if err != nil {
			return nil, err
		}
		missingIDs, err := s.Reader.MissingEntities(s.Env)
		if err != nil {
			return nil, err
		}
		missing, err := s.countByType(window(missingIDs, 0, MaxTallied))
		if err != nil {
			return nil, err
		}
		driftedIDs, whole, err := s.driftedIDs(MaxTallied)
		if err != nil {
			return nil, err
		}
		drifted, err := s.countByType(driftedIDs)
		if err != nil {
			return nil, err
		}
		overview := &Overview{
			RelationshipTypes: definitionsOf[*kinds.RelationshipType](s.View, kinds.KindRelationshipType),
			Partial:           !whole || len(missingIDs) > MaxTallied,
		}
		for _, t := range definitionsOf[*kinds.EntityType](s.View, kinds.KindEntityType) {
			overview.Types = append(overview.Types, TypeTally{t, counts[t.Name], drifted[t.Name], missing[t.Name]})
			overview.Entities += counts[t.Name]
		}
		overview.Watch, err = s.watch()
		return overview, err
	})
}

func (s snapshot) countByType(ids []string) (map[string]int, error) {
	entities, err := state.ExistingEntities(s.Reader, ids)
	if err != nil {
		return nil, err
	}
	counts := map[string]int{}
	for _, entity := range entities {
		counts[entity.Type]++
	}
	return counts, nil
}
