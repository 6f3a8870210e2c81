package browse

import (
	"context"
	"slices"

	"terrantula/planner"
	"terrantula/state"
)

// CurrentEntities maps ids to entities as they are now. It has no entry for an entity that has been deleted. Pages
// about the past link through it, because the name in an old record may since have changed or been given to
// another entity.
type CurrentEntities map[string]*state.Entity

func (s snapshot) currentEntities(ids []string) (CurrentEntities, error) {
	entities, err := s.Reader.EntitiesByID(slices.DeleteFunc(ids, func(id string) bool { return id == "" }))
	current := CurrentEntities{}
	for _, entity := range entities {
		if entity != nil {
			current[entity.ID] = entity
		}
	}
	return current, err
}

// PastChange is a change that a revision made.
type PastChange struct {
	planner.Change
	EntityID string // "" unless the change is to an entity
}

// RevisionSummary is a revision with its first few changes.
type RevisionSummary struct {
	*state.Revision
	First  []PastChange
	Others int
}

// Summarize adds its first few changes to each revision.
func (c Catalog) Summarize(ctx context.Context, revisions []*state.Revision) ([]RevisionSummary, error) {
	const changesShown = 3
	return read(ctx, c, func(s snapshot) ([]RevisionSummary, error) {
		summaries := make([]RevisionSummary, len(revisions))
		for i, revision := range revisions {
			first, _, err := s.changesIn(revision.Number, "", 0, changesShown)
			if err != nil {
				return nil, err
			}
			summaries[i] = RevisionSummary{revision, first, max(0, sizeOf(revision)-len(first))}
		}
		return summaries, nil
	})
}

// RevisionPage is a revision with one page of its changes.
type RevisionPage struct {
	*state.Revision
	Changes         []PastChange
	More            bool
	CurrentEntities CurrentEntities
}

// RevisionPage returns up to limit of a revision's changes, starting at offset. If entityID is set, it returns
// only the changes to that entity and its edges.
func (c Catalog) RevisionPage(
	ctx context.Context, number uint64, entityID string, offset, limit int,
) (*RevisionPage, error) {
	return read(ctx, c, func(s snapshot) (*RevisionPage, error) {
		revision, err := s.VisibleRevision(number)
		if err != nil {
			return nil, err
		}
		page := &RevisionPage{Revision: revision}
		if page.Changes, page.More, err = s.changesIn(number, entityID, offset, limit); err != nil {
			return nil, err
		}
		ids := make([]string, len(page.Changes))
		for i := range page.Changes {
			ids[i] = page.Changes[i].EntityID
		}
		page.CurrentEntities, err = s.currentEntities(ids)
		return page, err
	})
}

func (s snapshot) changesIn(
	revision uint64, entityID string, offset, limit int,
) (changes []PastChange, more bool, _ error) {
	for edit, err := range s.Reader.Edits(revision) {
		switch {
		case err != nil:
			return nil, false, err
		case s.Hides(edit.Env) || entityID != "" && edit.EntityID() != entityID && !edit.IsEdgeOf(entityID):
		case offset > 0:
			offset--
		case len(changes) == limit:
			return changes, true, nil
		default:
			edit.HideCounts(s.Hides)
			changes = append(changes, PastChange{planner.ChangeOf(edit), edit.EntityID()})
		}
	}
	return changes, false, nil
}
