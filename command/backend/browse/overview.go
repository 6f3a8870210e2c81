package browse

import (
	"context"

	"terrantula/config/kinds"
	"terrantula/state"
)

// MaxCounted is the most open events, and the most missing entities, that an Overview counts by type.
const MaxCounted = 2000

// Overview summarizes an environment by entity type.
type Overview struct {
	Types             []TypeCounts
	RelationshipTypes []*kinds.RelationshipType
	Entities          int
	// Partial is set if MaxCounted was reached, so that a type may have more drifted or missing entities than it
	// shows.
	Partial   bool
	Coverage  ScanCoverage
	Unmatched []UnmatchedGroup // with only their totals
}

// TypeCounts counts the entities of a type.
type TypeCounts struct {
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
		missing, err := s.countByType(window(missingIDs, 0, MaxCounted))
		if err != nil {
			return nil, err
		}
		driftedIDs, complete, err := s.driftedIDs(MaxCounted)
		if err != nil {
			return nil, err
		}
		drifted, err := s.countByType(driftedIDs)
		if err != nil {
			return nil, err
		}
		overview := &Overview{
			RelationshipTypes: definitionsOf[*kinds.RelationshipType](s.View, kinds.KindRelationshipType),
			Partial:           !complete || len(missingIDs) > MaxCounted,
		}
		for _, t := range definitionsOf[*kinds.EntityType](s.View, kinds.KindEntityType) {
			overview.Types = append(overview.Types, TypeCounts{t, counts[t.Name], drifted[t.Name], missing[t.Name]})
			overview.Entities += counts[t.Name]
		}
		if overview.Unmatched, err = s.unmatched("", 0, 0); err != nil {
			return nil, err
		}
		overview.Coverage, err = s.scanCoverage()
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
