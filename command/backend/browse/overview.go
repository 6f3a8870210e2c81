package browse

import (
	"context"

	"terrantula/config/kinds"
	"terrantula/state"
)

// MaxTallied is the most open events, and the most missing entities, that an Overview counts by type.
const MaxTallied = 2000

// Overview summarizes an environment by entity type.
type Overview struct {
	Types             []TypeTally
	RelationshipTypes []*kinds.RelationshipType
	Entities          int
	// Partial is set if MaxTallied was reached, so that a type may have more drifted or missing entities than it
	// shows.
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
