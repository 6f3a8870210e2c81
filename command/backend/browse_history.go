package backend

import (
	"context"

	"terrantula/planner"
)

// RevisionPage is a revision with a stretch of its changes.
type RevisionPage struct {
	RevisionDiff
	More bool
}

// RevisionPage returns up to limit of a revision's changes from an offset on; with an entity's id, only its own.
func (l *Local) RevisionPage(ctx context.Context, number uint64, entityID string, offset, limit int) (*RevisionPage, error) {
	return browse(ctx, l, func(b browser) (*RevisionPage, error) {
		revision, err := l.existingRevision(b.reader, number)
		if err == nil {
			revision, err = l.asVisible(b.reader, revision)
		}
		if err != nil {
			return nil, err
		}
		page := &RevisionPage{RevisionDiff: RevisionDiff{Revision: *revision}}
		page.Changes, page.More, err = b.changesIn(number, entityID, offset, limit)
		return page, err
	})
}

func (b browser) changesIn(revision uint64, entityID string, offset, limit int) (changes []planner.Change, more bool, _ error) {
	for edit, err := range b.reader.Edits(revision) {
		switch {
		case err != nil:
			return nil, false, err
		case b.hides(edit.Env) || entityID != "" && edit.EntityID() != entityID:
		case entityID != "": // a revision edits an entity once
			return []planner.Change{planner.ChangeOf(edit)}, false, nil
		case offset > 0:
			offset--
		case len(changes) == limit:
			return changes, true, nil
		default:
			changes = append(changes, planner.ChangeOf(edit))
		}
	}
	return changes, false, nil
}
