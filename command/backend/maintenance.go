package backend

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/state"
)

// Check verifies the store's own structures and then every project's references. It returns the projects.
func (l *Local) Check(ctx context.Context) ([]*state.Project, error) {
	if checker, ok := l.Store.(interface{ Check(context.Context) error }); ok {
		if err := checker.Check(ctx); err != nil {
			return nil, err
		}
	}
	projects, err := l.Projects(ctx)
	for i := 0; err == nil && i < len(projects); i++ {
		if err = l.Store.View(ctx, projects[i].Key(), state.Verify); err != nil {
			err = fmt.Errorf("project %s of %s is inconsistent: %w", projects[i].Key(), l.Location, err)
		}
	}
	return projects, err
}

// CheckProject verifies the references of the backend's own project, and returns it.
func (l *Local) CheckProject(ctx context.Context) (*state.Project, error) {
	return read(ctx, l.wholeProject(), func(reader state.Reader) (*state.Project, error) {
		if err := state.Verify(reader); err != nil {
			return nil, kinds.Refuse(kinds.Invalid, "project %s is inconsistent: %s", l.Scope.Project, err)
		}
		return reader.Project()
	})
}

// Dropped counts what a compaction removed.
type Dropped struct {
	Revisions int `json:"revisions"`
	Events    int `json:"events"`
	Runs      int `json:"runs"`
}

func (d Dropped) String() string {
	return fmt.Sprintf("%s, %s and %s", words.Count(d.Revisions, "revision"), words.Count(d.Events, "closed event"),
		words.Count(d.Runs, "finished run"))
}

// thenFailed adds to the error of a step what the steps before it have dropped. It does not wrap err, which callers
// may take to mean that nothing was written.
func (d Dropped) thenFailed(step string, err error) error {
	if err == nil || d == (Dropped{}) {
		return err
	}
	return fmt.Errorf("%s were dropped permanently, and then %s failed: %s", d, step, err.Error())
}

// Compact deletes the revisions, closed events and finished runs that are older than a time, in every project. What
// those runs recorded about deleted entities goes with them. It then shrinks the store.
func (l *Local) Compact(ctx context.Context, before time.Time) (Dropped, error) {
	projects, err := l.Projects(ctx)
	if err != nil {
		return Dropped{}, err
	}
	var total Dropped
	for _, project := range projects {
		var dropped Dropped
		err := l.Store.Update(ctx, project.Key(), func(tx state.Tx) (err error) {
			dropped, err = deleteHistory(tx, before)
			return err
		})
		if err != nil {
			return total, total.thenFailed("compacting project "+project.Key().String(), err)
		}
		total = Dropped{total.Revisions + dropped.Revisions, total.Events + dropped.Events, total.Runs + dropped.Runs}
	}
	if shrinker, ok := l.Store.(interface{ Shrink(context.Context) error }); ok {
		return total, total.thenFailed("shrinking the catalog", shrinker.Shrink(ctx))
	}
	return total, nil
}

func deleteHistory(tx state.Tx, before time.Time) (dropped Dropped, err error) {
	var batch state.Batch
	revisions, err := state.Collect(tx.Revisions(0))
	if err != nil {
		return dropped, err
	}
	// Go from the oldest revision and stop at the first one to keep. History then has no gaps, even if clocks were
	// wrong and the times are out of order.
	for i := len(revisions) - 1; i >= 0 && revisions[i].Time.Before(before); i-- {
		batch.DropRevisionsBefore = revisions[i].Number + 1
		dropped.Revisions++
	}
	envs, err := environmentNames(tx)
	if err != nil {
		return dropped, err
	}
	for _, env := range envs {
		events, eventsErr := state.Collect(tx.Events(state.EventQuery{Env: env}))
		runs, runsErr := state.Collect(tx.Runs(state.RunQuery{Env: env}))
		deleted, deletedErr := state.Collect(tx.DeletedEntities(env))
		if err := cmp.Or(eventsErr, runsErr, deletedErr); err != nil {
			return dropped, err
		}
		events = slices.DeleteFunc(events, func(e *state.Event) bool {
			return e.IsLive() || !e.UpdatedAt.Before(before)
		})
		runs = slices.DeleteFunc(runs, func(r *state.Run) bool {
			return !r.IsFinished() || !r.UpdatedAt.Before(before)
		})
		deleted = slices.DeleteFunc(deleted, func(d *state.DeletedEntity) bool { return !d.DeletedAt.Before(before) })
		batch.DeletedEntities.Delete = append(batch.DeletedEntities.Delete, deleted...)
		batch.Events.Delete = append(batch.Events.Delete, events...)
		batch.Runs.Delete = append(batch.Runs.Delete, runs...)
	}
	dropped.Events = len(batch.Events.Delete)
	dropped.Runs = len(batch.Runs.Delete)
	return dropped, tx.Write(&batch)
}
