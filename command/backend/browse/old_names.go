package browse

import (
	"context"
	"slices"

	"terrantula/config/kinds"
	"terrantula/state"
)

// Fate is what became of something that a link names and the catalog no longer has.
type Fate struct {
	Was      kinds.Address
	Now      kinds.Address   // zero if it was deleted
	Revision *state.Revision // nil if history does not have it
	Partial  bool            // some revisions were not searched
}

// FateOf searches history for the first of the addresses that does not exist. An entity's type may be "", and its name
// may be an id. With complete, it searches every revision, however long that takes.
func (c Catalog) FateOf(ctx context.Context, addresses []kinds.Address, complete bool) (Fate, error) {
	return read(ctx, c, func(s snapshot) (fate Fate, _ error) {
		i := slices.IndexFunc(addresses, s.lacks)
		if i < 0 {
			return fate, nil
		}
		budget, listed := newReadBudget(complete), 0
		for revision, err := range s.Reader.Revisions(0) {
			listed++
			switch {
			case err != nil:
				return fate, err
			case listed > maxListedRevisions && !complete:
				return Fate{Partial: true}, nil
			case revision.Changed+revision.Destroyed == 0:
			case !budget.take(revision):
				fate.Partial = true
			default:
				if found, err := s.fateIn(revision, addresses[i]); err != nil || found.Revision != nil {
					return found, err
				}
			}
		}
		return fate, nil
	})
}

func (s snapshot) lacks(address kinds.Address) bool {
	if address.Kind == kinds.KindEntity {
		_, err := s.FindEntity(address.Type, address.Name)
		return address.Name != "" && kinds.ReasonOf(err) == kinds.NotFound
	}
	return s.RequireDefinition(address.Kind, address.Name) != nil
}

// fateIn returns a Fate with no revision unless this one renamed or deleted what had the address.
func (s snapshot) fateIn(revision *state.Revision, address kinds.Address) (fate Fate, _ error) {
	for edit, err := range s.Reader.Edits(revision.Number) {
		if err != nil {
			return fate, err
		}
		switch entity, definition := edit.Before.Entity, edit.Before.Definition; {
		case definition != nil && definition.Address == address:
			fate.Was = address
			if edit.After.Definition != nil {
				fate.Now = edit.Address
			}
		case entity != nil && address.Kind == kinds.KindEntity && entity.Env == s.Env &&
			(address.Name == entity.Name || address.Name == entity.ID) &&
			(address.Type == "" || address.Type == entity.Type):
			current, err := s.currentEntities([]string{entity.ID})
			if err != nil {
				return fate, err
			}
			if current[entity.ID] != nil {
				fate.Now = current[entity.ID].Address()
			} else if edit.After.Entity != nil { // renamed, and deleted later
				fate.Now = edit.Address
			}
			fate.Was = entity.Address()
		default:
			continue
		}
		if fate.Now == fate.Was { // only changed; the revision that ended it was not searched
			return Fate{}, nil
		}
		fate.Revision, err = s.UnlessHidden(revision)
		return fate, err
	}
	return fate, nil
}
