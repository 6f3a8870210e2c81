package backend

import (
	"context"

	"terrantula/config/kinds"
	"terrantula/planner"
	"terrantula/state"
)

// Revisions lists the project's revisions, newest first, from below `before` (0: from the newest).
// A limit of 0 lists all.
func (l *Local) Revisions(ctx context.Context, before uint64, limit int) ([]*state.Revision, error) {
	return read(ctx, l, func(reader state.Reader) (revisions []*state.Revision, err error) {
		for revision, err := range reader.Revisions(before) {
			if err != nil {
				return nil, err
			}
			if l.hides(revision.Env) {
				continue
			}
			if l.OnlyEnv != "" { // its counts may take in other environments
				diff, err := l.diffOf(reader, revision)
				if err != nil {
					return nil, err
				}
				revision = &diff.Revision
			}
			if revisions = append(revisions, revision); len(revisions) == limit {
				break
			}
		}
		return revisions, nil
	})
}

// RevisionDiff is a revision with what it changed.
type RevisionDiff struct {
	state.Revision
	Changes []planner.Change `json:"changes"`
}

// Revision returns one revision as a diff.
func (l *Local) Revision(ctx context.Context, number uint64) (*RevisionDiff, error) {
	return read(ctx, l, func(reader state.Reader) (*RevisionDiff, error) {
		for revision, err := range reader.Revisions(number + 1) {
			if err != nil {
				return nil, err
			}
			if revision.Number == number && !l.hides(revision.Env) {
				return l.diffOf(reader, revision)
			}
			break
		}
		return nil, kinds.Refuse(kinds.NotFound, `the project has no revision %d, or it has been compacted; "terrantula history" lists them`, number)
	})
}

func (l *Local) diffOf(reader state.Reader, revision *state.Revision) (*RevisionDiff, error) {
	diff := &RevisionDiff{Revision: *revision}
	for edit, err := range reader.Edits(revision.Number) {
		if err != nil {
			return nil, err
		}
		if !l.hides(edit.Env) {
			diff.Changes = append(diff.Changes, planner.ChangeOf(edit))
		}
	}
	counts := planner.Count(diff.Changes)
	diff.Added, diff.Changed, diff.Destroyed = counts.Add, counts.Change, counts.Destroy
	return diff, nil
}

// Rollback takes the schema and the environment back to a revision, as a new revision.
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
