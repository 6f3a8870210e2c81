package browse

import (
	"iter"
	"slices"

	"terrantula/planner"
	"terrantula/state"
)

// A store indexes the edits of an entity, but not those of its edges. So an entity's history comes from three places:
// that index, the times that its present edges carry, and a search through the edits of the other revisions. Only the
// search finds a revision that did nothing but remove an edge. It stops at a readBudget, and the page then says so.

// HistoryQuery selects a page of an entity's history.
type HistoryQuery struct {
	Before   uint64 // if not 0, only revisions with a lower number
	Complete bool   // search every revision, however long that takes
}

// EntityHistory is a page of the revisions that changed an entity or its edges.
type EntityHistory struct {
	Revisions []EntityRevision
	HasOlder  bool // older revisions follow this page
	Compacted bool // older revisions have been compacted
	Partial   bool // some revisions were not searched, so a change of an edge may be left out
}

// EntityRevision is what a revision did to an entity and its edges.
type EntityRevision struct {
	*state.Revision
	Changes []planner.Change // the first few; none for a large revision, which only RevisionPage searches
	More    bool
}

// readBudget limits how much of history one page searches.
type readBudget struct {
	revisions, edits int
	unlimited        bool
}

const (
	// maxSearchedEdits is the size of the largest revision that a page searches unasked.
	maxSearchedEdits = 1000
	// maxListedRevisions is the most revisions that it looks at, without their edits.
	maxListedRevisions = 5000
)

func newReadBudget(unlimited bool) *readBudget { return &readBudget{100, 3000, unlimited} }

func sizeOf(revision *state.Revision) int {
	return revision.Added + revision.Changed + revision.Destroyed
}

// take reports whether a revision's edits may be read, and counts them if so.
func (b *readBudget) take(revision *state.Revision) bool {
	if !b.unlimited && (b.revisions == 0 || sizeOf(revision) > min(b.edits, maxSearchedEdits)) {
		return false
	}
	b.revisions--
	b.edits -= sizeOf(revision)
	return true
}

func (s snapshot) historyOf(
	entity *state.Entity, groups []LinkGroup, query HistoryQuery, limit int,
) (history EntityHistory, _ error) {
	const changesShown = 4
	own, err := s.Reader.RevisionsOf(entity.ID)
	if err != nil {
		return history, err
	}
	edgeTimes := map[int64]bool{}
	for _, group := range groups {
		for _, at := range group.changedAt {
			edgeTimes[at.UnixMicro()] = true
		}
	}
	budget := newReadBudget(query.Complete)
	for revision, err := range s.revisionsSince(entity, own, query, &history.Partial) {
		if err != nil {
			return history, err
		}
		entry := EntityRevision{Revision: revision}
		isKnown := slices.Contains(own, revision.Number) || edgeTimes[revision.Time.UnixMicro()]
		if budget.take(revision) || isKnown && sizeOf(revision) <= changesShown {
			changes, more, err := s.changesIn(revision.Number, entity.ID, 0, changesShown)
			if err != nil {
				return history, err
			}
			isKnown, entry.More = len(changes) > 0, more
			for _, change := range changes {
				entry.Changes = append(entry.Changes, change.Change)
			}
		} else if !isKnown {
			history.Partial = true
		}
		if !isKnown {
			continue
		}
		if entry.Revision, err = s.UnlessHidden(revision); err != nil {
			return history, err
		} else if entry.Revision == nil {
			continue
		}
		history.HasOlder = len(history.Revisions) == limit
		if history.HasOlder {
			return history, nil
		}
		history.Revisions = append(history.Revisions, entry)
	}
	if last := len(history.Revisions) - 1; last >= 0 {
		history.Compacted = history.Revisions[last].Time.After(entity.CreatedAt)
	}
	history.Compacted = history.Compacted || len(own) == 0
	return history, nil
}

// revisionsSince yields, newest first, the revisions since an entity was created. If they are too many, it sets partial
// and goes on with those in own alone.
func (s snapshot) revisionsSince(
	entity *state.Entity, own []uint64, query HistoryQuery, partial *bool,
) iter.Seq2[*state.Revision, error] {
	return func(yield func(*state.Revision, error) bool) {
		before, listed := query.Before, 0
		for revision, err := range s.Reader.Revisions(before) {
			if err == nil && revision.Time.Before(entity.CreatedAt) {
				break
			}
			if listed == maxListedRevisions && !query.Complete {
				*partial = true
				break
			}
			if !yield(revision, err) || err != nil {
				return
			}
			before, listed = revision.Number, listed+1
		}
		for _, number := range own {
			if before != 0 && number >= before {
				continue
			}
			revision, err := s.FindRevision(number)
			if (revision != nil || err != nil) && !yield(revision, err) {
				return
			}
		}
	}
}
