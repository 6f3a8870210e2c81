package browse

import (
	"context"
	"iter"
	"slices"

	"terrantula/command/backend"
	"terrantula/config/kinds"
	"terrantula/state"
)

// MaxReadUnasked is the most entities whose values are searched for a plain word without Search.InValues.
const MaxReadUnasked = 10_000

// Search selects entities as EntityFilter does, and also by text and by being drifted or missing. Its results, and so
// its After, are in the order of compareKeys.
type Search struct {
	backend.EntityFilter
	// Text is an expression like EntityFilter.Where, or words that must all match in any letter case. A word is part
	// of the name or of a value. KEY=VALUE is a whole property, label or field, and dots in KEY lead into an object.
	Text             string
	InValues         bool // look for words in values however many entities there are
	Drifted, Missing bool
}

// Matches says how a search went.
type Matches struct {
	Total          int
	LeftOutForNull int  // entities for which the expression used a null
	OnlyNames      bool // there were too many entities to look for the words in their values

	keys []state.EntityKey
}

// SearchResult is one page of a search.
type SearchResult struct {
	Matches
	Entities []Summary
	Next     *state.EntityKey // where the next page starts, if there is one
}

// Search returns a page of entities, and counts them all.
func (c Catalog) Search(ctx context.Context, search Search) (*SearchResult, error) {
	limit := search.Limit
	search.Limit++ // to learn whether there is a next page
	return searchAnd(ctx, c, search, func(s snapshot, matches Matches) (*SearchResult, error) {
		found := &SearchResult{Matches: matches}
		if len(matches.keys) > limit {
			found.Next = &matches.keys[limit-1]
		}
		entities, err := s.Reader.EntitiesByKey(s.Env, window(matches.keys, 0, limit))
		if err != nil {
			return nil, err
		}
		found.Entities, err = s.summarize(entities)
		return found, err
	})
}

// SearchAll returns every entity of a search, whatever its After and Limit.
func (c Catalog) SearchAll(ctx context.Context, search Search) ([]backend.Entity, error) {
	search.Limit = 0
	return searchAnd(ctx, c, search, func(s snapshot, matches Matches) ([]backend.Entity, error) {
		entities, err := s.Reader.EntitiesByKey(s.Env, matches.keys)
		if err != nil {
			return nil, err
		}
		return s.WithMetrics(entities)
	})
}

func searchAnd[T any](
	ctx context.Context, c Catalog, search Search, present func(snapshot, Matches) (T, error),
) (T, error) {
	search.Where = asExpression(search.Text)
	return backend.WithinLimits(ctx, c.local, search.Where, func(ctx context.Context, b backend.Snapshot) (T, error) {
		s := snapshot{b}
		matches, err := s.match(ctx, search)
		if search.Where != "" && kinds.ReasonOf(err) == kinds.Malformed {
			// A name can look like an expression. If none does, the mistake in the expression is the answer.
			search.Where = ""
			if byWords, wordsErr := s.match(ctx, search); wordsErr != nil || byWords.Total > 0 {
				matches, err = byWords, wordsErr
			}
		}
		if err != nil {
			return *new(T), err
		}
		return present(s, matches)
	})
}

// match reads the records only if the search needs more than names.
func (s snapshot) match(ctx context.Context, search Search) (matches Matches, err error) {
	if err := s.RequireDefinition(kinds.KindEntityType, search.EntityType); err != nil {
		return matches, err
	}
	var terms []term
	if search.Where == "" {
		terms = parseTerms(search.Text)
	}
	page := &firstKeys{after: search.After, limit: search.Limit}
	search.After, search.Limit = state.EntityKey{}, 0
	size, err := s.countEntities(search.EntityType)
	if err != nil {
		return matches, err
	}
	needsRecords := search.Where+search.State+search.Cell != "" || search.Drifted || search.Missing ||
		slices.ContainsFunc(terms, term.isPair) || len(terms) > 0 && (search.InValues || size <= MaxReadUnasked)
	if needsRecords {
		matches.LeftOutForNull, err = s.matchRecords(ctx, search, terms, page)
	} else {
		matches.OnlyNames = len(terms) > 0
		err = s.matchNames(search.EntityType, terms, page)
	}
	matches.Total, matches.keys = page.total, page.sorted()
	return matches, err
}

// countEntities counts those of one type, or of all if that is "".
func (s snapshot) countEntities(entityType string) (total int, _ error) {
	counts, err := s.Reader.CountEntities(s.Env)
	for name, count := range counts {
		if entityType == "" || entityType == name {
			total += count
		}
	}
	return total, err
}

func (s snapshot) matchNames(entityType string, terms []term, page *firstKeys) error {
	const keysAtOnce = 8192
	for after := (state.EntityKey{}); ; {
		keys, err := s.Reader.EntityKeys(s.Env, entityType, after, keysAtOnce)
		for _, key := range keys {
			if !slices.ContainsFunc(terms, func(t term) bool { return !t.isIn(key.Name) }) {
				page.add(key)
			}
		}
		if err != nil || len(keys) < keysAtOnce {
			return err
		}
		after = keys[keysAtOnce-1]
	}
}

func (s snapshot) matchRecords(
	ctx context.Context, search Search, terms []term, page *firstKeys,
) (leftOutForNull int, _ error) {
	candidates, err := s.searchCandidates(search)
	if err != nil {
		return 0, err
	}
	return s.Each(ctx, search.EntityFilter, candidates, func(entities []*state.Entity) error {
		for _, entity := range entities {
			if !slices.ContainsFunc(terms, func(t term) bool { return !s.hasTerm(entity, t) }) {
				page.add(entity.Key())
			}
		}
		return ctx.Err()
	})
}

// searchCandidates uses the most selective index to yield the entities that might match a search.
func (s snapshot) searchCandidates(search Search) (iter.Seq2[*state.Entity, error], error) {
	if !search.Drifted && !search.Missing {
		return s.Candidates(search.EntityFilter)
	}
	var ids []string
	err := s.RequireDefinition(kinds.KindCell, search.Cell)
	if err == nil && search.Missing {
		ids, err = s.Reader.MissingEntities(s.Env)
	} else if err == nil {
		ids, _, err = s.driftedIDs(0)
	}
	if err != nil {
		return nil, err
	}
	entities, err := state.ExistingEntities(s.Reader, ids)
	if err != nil {
		return nil, err
	}
	cells := s.View.CellsOf(entities)
	return func(yield func(*state.Entity, error) bool) {
		for i, entity := range entities {
			if (search.Cell == "" || slices.Contains(cells[i], search.Cell)) && !yield(entity, nil) {
				return
			}
		}
	}, nil
}
