package browse

import (
	"context"
	"iter"
	"regexp"
	"slices"
	"strings"

	"terrantula/command/backend"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/state"
)

// maxExamined is the most records that one page of a search reads. The page then ends early, and links to the
// next.
const maxExamined = 20_000

// searchWord matches one word of a query. A space ends a word, except inside the quotes of KEY="VALUE". Any other
// quote is an ordinary character, because many names contain quotes.
var searchWord = regexp.MustCompile(`[^\s\pZ="]+="[^"]*"|[^\s\pZ]+`)

// Search selects entities as EntityFilter does, and also by words and by being drifted or missing.
type Search struct {
	backend.EntityFilter
	// Words must all be in the name, in any letter case. KEY=VALUE also matches a
	// property or label, and dots in KEY lead into an object. VALUE may be in double quotes.
	Words            string
	Drifted, Missing bool
}

// SearchResult is one page of a search.
type SearchResult struct {
	Entities []Summary
	Next     *state.EntityKey // where the next page starts, if there may be one
	Paused   bool             // the page ended early, at maxExamined records
}

// Search finds entities, by type and name.
func (c Catalog) Search(ctx context.Context, search Search) (*SearchResult, error) {
	words := searchWord.FindAllString(strings.ToLower(value.Normalize(search.Words)), -1)
	return read(ctx, c, func(s snapshot) (*SearchResult, error) {
		candidates, err := s.searchCandidates(search, words)
		if err != nil {
			return nil, err
		}
		found := &SearchResult{}
		filter := search.EntityFilter
		filter.Limit++ // to learn whether there is a next page
		selected, err := s.Select(ctx, filter, withWords(candidates, search.After, words, found))
		if err != nil {
			return nil, err
		}
		if len(selected) > search.Limit {
			selected = selected[:search.Limit]
			found.Next, found.Paused = new(selected[len(selected)-1].Key()), false
		}
		found.Entities, err = s.summarize(selected)
		return found, err
	})
}

// withWords yields the candidates that have all the words. It ends the page after maxExamined of them.
func withWords(
	candidates iter.Seq2[*state.Entity, error], after state.EntityKey, words []string, found *SearchResult,
) iter.Seq2[*state.Entity, error] {
	return func(yield func(*state.Entity, error) bool) {
		examined := 0
		for entity, err := range candidates {
			if err != nil {
				yield(nil, err)
				return
			}
			if entity.Key().Compare(after) <= 0 {
				continue
			}
			hasAll := !slices.ContainsFunc(words, func(word string) bool { return !hasWord(entity, word) })
			if hasAll && !yield(entity, nil) {
				return
			}
			examined++
			if examined == maxExamined {
				found.Next, found.Paused = new(entity.Key()), true
				return
			}
		}
	}
}

// searchCandidates uses the most selective index to yield the entities that might match a search, by type and name.
func (s snapshot) searchCandidates(search Search, words []string) (iter.Seq2[*state.Entity, error], error) {
	if err := s.RequireDefinition(kinds.KindEntityType, search.EntityType); err != nil {
		return nil, err
	}
	if search.Drifted || search.Missing {
		return s.driftedOrMissing(search)
	}
	inName := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return strings.Contains(word, "=") })
	if len(inName) > 0 && search.Cell == "" {
		return s.withNameWords(search.EntityFilter, inName), nil
	}
	return s.Candidates(search.EntityFilter)
}

func (s snapshot) driftedOrMissing(search Search) (iter.Seq2[*state.Entity, error], error) {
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
	slices.SortFunc(entities, func(a, b *state.Entity) int { return a.Key().Compare(b.Key()) })
	cells := s.View.CellsOf(entities)
	return func(yield func(*state.Entity, error) bool) {
		for i, entity := range entities {
			if (search.Cell == "" || slices.Contains(cells[i], search.Cell)) && !yield(entity, nil) {
				return
			}
		}
	}, nil
}

// withNameWords filters on the keys alone, and reads the records of only those entities whose name has all the words.
func (s snapshot) withNameWords(filter backend.EntityFilter, words []string) iter.Seq2[*state.Entity, error] {
	const keysAtOnce, recordsAtOnce = 8192, 64
	return func(yield func(*state.Entity, error) bool) {
		for after, more := filter.After, true; more; {
			keys, err := s.Reader.EntityKeys(s.Env, filter.EntityType, after, keysAtOnce)
			if err != nil {
				yield(nil, err)
				return
			}
			more = len(keys) == keysAtOnce
			if more {
				after = keys[keysAtOnce-1]
			}
			keys = slices.DeleteFunc(keys, func(key state.EntityKey) bool {
				return slices.ContainsFunc(words, func(word string) bool { return !nameHas(key.Name, word) })
			})
			for batch := range slices.Chunk(keys, recordsAtOnce) {
				entities, err := s.Reader.EntitiesByKey(s.Env, batch)
				if err != nil {
					yield(nil, err)
					return
				}
				for _, entity := range entities {
					if !yield(entity, nil) {
						return
					}
				}
			}
		}
	}
}

func nameHas(name, word string) bool { return strings.Contains(strings.ToLower(name), word) }

func hasWord(entity *state.Entity, word string) bool {
	key, val, isPair := strings.Cut(word, "=")
	if len(val) >= 2 && strings.HasPrefix(val, `"`) && strings.HasSuffix(val, `"`) {
		val = val[1 : len(val)-1]
	}
	return nameHas(entity.Name, word) ||
		isPair && (hasValueAt(entity.Properties, key, val) || hasValueAt(entity.Labels, key, val))
}

// hasValueAt reports whether the dotted path leads from v to the wanted value, or to a list that contains it.
func hasValueAt(v value.Value, path, val string) bool {
	switch v.Shape() {
	case value.ListShape:
		for _, element := range v.Elements() {
			if hasValueAt(element, path, val) {
				return true
			}
		}
		return false
	case value.ObjectShape:
		for key, member := range v.Members() {
			rest, isPrefix := strings.CutPrefix(path+".", strings.ToLower(key)+".")
			if isPrefix && hasValueAt(member, strings.TrimSuffix(rest, "."), val) {
				return true
			}
		}
		return false
	case value.TextShape:
		return path == "" && strings.ToLower(v.Scalar()) == val
	}
	return path == "" && v.String() == val
}
