package backend

import (
	"context"
	"slices"
	"time"

	"terrantula/config/kinds"
	"terrantula/planner"
	"terrantula/state"
)

// RevisionFilter selects revisions. Empty fields select all.
type RevisionFilter struct {
	Before uint64 // only those with a lower number
	Since  time.Time
	// Entity, as TYPE/NAME, selects those that changed that entity of the backend's environment, or one of its edges.
	Entity string
	Limit  int
}

// Revisions lists the project's revisions, newest first.
func (l *Local) Revisions(ctx context.Context, filter RevisionFilter) ([]*state.Revision, error) {
	scope := l.wholeProject()
	if filter.Entity != "" {
		if err := l.checkVisible(l.Scope.Env); err != nil {
			return nil, err
		}
		scope = l
	}
	return read(ctx, scope, func(reader state.Reader) (revisions []*state.Revision, err error) {
		all := reader.Revisions(filter.Before)
		if filter.Entity != "" {
			entity, err := l.entityInHistory(reader, filter.Entity)
			if err != nil {
				return nil, err
			}
			all = RevisionsOf(reader, entity, filter.Before, filter.Since)
		}
		for revision, err := range all {
			if err != nil {
				return nil, err
			}
			if revision.Time.Before(filter.Since) {
				break
			}
			if revision, err = l.unlessHidden(reader, revision); err != nil {
				return nil, err
			} else if revision == nil {
				continue
			}
			if revision, err = l.withVisibleCounts(reader, revision); err != nil {
				return nil, err
			}
			revisions = append(revisions, revision)
			if len(revisions) == filter.Limit {
				break
			}
		}
		return revisions, nil
	})
}

// unlessHidden returns nil for a revision that the caller may not see. One that was run in a hidden environment is
// visible if it changed the caller's data, and then has "" for its environment.
func (l *Local) unlessHidden(reader state.Reader, revision *state.Revision) (*state.Revision, error) {
	if !l.hides(revision.Env) {
		return revision, nil
	} else if revision.Changed == 0 {
		return nil, nil
	}
	// Only an update of the schema reaches other environments, and a revision has those before its edits of data.
	updatesSchema := false
	movesOwn := func(move state.Move) bool {
		return slices.ContainsFunc(move.Counts, func(count state.MoveCount) bool { return count.Env == l.OnlyEnv })
	}
	for edit, err := range reader.Edits(revision.Number) {
		if err != nil {
			return nil, err
		}
		if edit.Env == l.OnlyEnv || slices.ContainsFunc(edit.Moves, movesOwn) {
			revision.Env = ""
			return revision, nil
		}
		updatesSchema = updatesSchema || edit.Env == "" && edit.Before.Definition != nil
		if edit.Address.Kind.IsData() && !updatesSchema {
			break
		}
	}
	return nil, nil
}

// withVisibleCounts recounts a revision's changes for a caller who is restricted to one environment, and must not learn
// what the revision did in the others.
func (l *Local) withVisibleCounts(reader state.Reader, revision *state.Revision) (*state.Revision, error) {
	if l.OnlyEnv == "" {
		return revision, nil
	}
	diff, err := l.diffOf(reader, revision)
	if err != nil {
		return nil, err
	}
	return &diff.Revision, nil
}

// RevisionDiff is a revision with what it changed.
type RevisionDiff struct {
	state.Revision
	Changes []planner.Change `json:"changes"`
}

// Revision returns one revision as a diff.
func (l *Local) Revision(ctx context.Context, number uint64) (*RevisionDiff, error) {
	return read(ctx, l.wholeProject(), func(reader state.Reader) (*RevisionDiff, error) {
		revision, err := l.existingRevision(reader, number)
		if err != nil {
			return nil, err
		}
		return l.diffOf(reader, revision)
	})
}

// findRevision returns nil if the revision does not exist or is hidden from the caller.
func (l *Local) findRevision(reader state.Reader, number uint64) (*state.Revision, error) {
	for revision, err := range reader.Revisions(number + 1) {
		if err != nil {
			return nil, err
		} else if revision.Number == number {
			return l.unlessHidden(reader, revision)
		}
		break
	}
	return nil, nil
}

func (l *Local) existingRevision(reader state.Reader, number uint64) (*state.Revision, error) {
	revision, err := l.findRevision(reader, number)
	if err == nil && revision == nil {
		err = kinds.Refuse(kinds.NotFound,
			`the project has no revision %d, or it has been compacted; "terrantula history" lists them`, number)
	}
	return revision, err
}

func (l *Local) diffOf(reader state.Reader, revision *state.Revision) (*RevisionDiff, error) {
	diff := &RevisionDiff{Revision: *revision}
	for edit, err := range reader.Edits(revision.Number) {
		if err != nil {
			return nil, err
		}
		if !l.hides(edit.Env) {
			edit.HideCounts(l.hides)
			diff.Changes = append(diff.Changes, planner.ChangeOf(edit))
		}
	}
	counts := planner.Count(diff.Changes)
	diff.Added, diff.Changed, diff.Destroyed = counts.Add, counts.Change, counts.Destroy
	return diff, nil
}

// Rollback restores the schema and the environment as they were at a revision. It is recorded as a new revision.
func (l *Local) Rollback(ctx context.Context, number uint64, force bool, control Control) (*planner.Plan, error) {
	if number == 0 {
		return nil, kinds.Refuse(kinds.Malformed, "revisions are numbered from 1")
	}
	return l.change(ctx, "rollback", control.DryRun, func(reader state.Reader) (planner.Input, error) {
		request := control.request()
		request.Force = force
		return planner.Input{Request: request, RollbackTo: number}, l.checkScope(reader)
	})
}
