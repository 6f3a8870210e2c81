package backend

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/drift"
	"terrantula/planner"
	"terrantula/planner/actions"
	"terrantula/state"
)

// Previewed is the status of a dry run.
const Previewed state.RunStatus = "previewed"

// Run is a run of an Action, in the form that clients see.
type Run struct {
	ID              string          `json:"id"`
	Action          string          `json:"action"`
	Status          state.RunStatus `json:"status"`
	EntityType      string          `json:"entityType"`
	EntityName      string          `json:"entityName"`
	Actor           string          `json:"actor"`
	Parameters      value.Value     `json:"parameters"`
	Recommendations value.Value     `json:"recommendations"` // by name: {id, name, properties}
	Trigger         string          `json:"trigger"`
	Error           *string         `json:"error"` // why it failed, or why it cannot advance
	Metadata        value.Value     `json:"metadata"`
	CreatedAt       time.Time       `json:"createdAt"`
	UpdatedAt       time.Time       `json:"updatedAt"`
	Deadline        time.Time       `json:"deadline"`

	// The remaining fields say what the run will do if it succeeds. Only RunAction sets them, and Files is then
	// never nil.
	Plan   *planner.Plan  `json:"plan,omitzero"`
	Files  []actions.File `json:"files,omitzero"`
	Digest string         `json:"digest,omitzero"`
}

func presentRun(run *state.Run, err error) (Run, error) {
	if err != nil {
		return Run{}, err
	}
	shown := Run{
		ID:              run.ID,
		Action:          run.Action,
		Status:          run.Status,
		EntityType:      run.EntityType,
		EntityName:      run.EntityName,
		Actor:           run.Actor,
		Parameters:      run.Scope.Get("parameters").OrEmptyObject(),
		Recommendations: run.Scope.Get("recommendations").OrEmptyObject(),
		Trigger:         run.Trigger.Get("type").Scalar(),
		Metadata:        run.Metadata.OrEmptyObject(),
		CreatedAt:       run.CreatedAt, UpdatedAt: run.UpdatedAt, Deadline: run.Deadline,
	}
	if run.Error != "" {
		shown.Error = &run.Error
	}
	return shown, nil
}

func (l *Local) runner() *actions.Runner {
	return &actions.Runner{
		Store:     l.Store,
		Project:   l.Scope.Project,
		Env:       l.Scope.Env,
		Stamp:     l.stamp,
		Key:       l.Key,
		Triggers:  l.Triggers,
		PublicURL: l.PublicURL,
	}
}

// Actions returns the Actions' wire forms, by name.
func (l *Local) Actions(ctx context.Context) ([]value.Value, error) {
	return l.Definitions(ctx, kinds.KindAction)
}

// RunAction previews a run, or starts it and fires its trigger. An invalid request returns an error, and nothing
// is written or sent. If the trigger fails, the result is a failed run rather than an error.
func (l *Local) RunAction(ctx context.Context, request actions.Request) (Run, error) {
	runner := l.runner()
	var preview *actions.Preview
	var err error
	if request.DryRun {
		preview, err = read(ctx, l, func(reader state.Reader) (*actions.Preview, error) {
			if err := l.lookUpEvent(reader, &request); err != nil {
				return nil, err
			}
			return runner.Preview(reader, request)
		})
	} else {
		preview, err = write(ctx, l, func(tx state.Tx) (*actions.Preview, error) {
			if err := l.lookUpEvent(tx, &request); err != nil {
				return nil, err
			}
			return runner.Start(tx, request)
		})
	}
	if err != nil {
		return Run{}, err
	}
	stored := preview.Run
	if request.DryRun {
		stored.Status = Previewed
	} else {
		stored, err = runner.Execute(ctx, stored)
	}
	run, err := presentRun(stored, err)
	run.Plan = preview.Plan
	run.Files = append([]actions.File{}, preview.Files...)
	run.Digest = preview.Digest
	return run, err
}

func (l *Local) lookUpEvent(reader state.Reader, request *actions.Request) error {
	if request.Drift == "" {
		return nil
	}
	event, err := drift.Get(reader, l.Scope.Env, request.Drift, l.now())
	if err != nil {
		return err
	}
	text, err := json.Marshal(event)
	if err == nil {
		request.Event, err = value.ParseStoredJSON(text)
	}
	return err
}

// Runs lists runs, newest first. A limit of 0 lists all.
func (l *Local) Runs(ctx context.Context, limit int) ([]Run, error) {
	return l.RunsAfter(ctx, state.RunCursor{}, limit)
}

// RunsAfter is like Runs, but starts after a cursor.
func (l *Local) RunsAfter(ctx context.Context, after state.RunCursor, limit int) ([]Run, error) {
	return read(ctx, l, func(reader state.Reader) (runs []Run, err error) {
		for stored, err := range reader.Runs(state.RunQuery{Env: l.Scope.Env, After: after}) {
			run, err := presentRun(stored, err)
			runs = append(runs, run)
			if err != nil || len(runs) == limit {
				return runs, err
			}
		}
		return runs, nil
	})
}

// Run returns the run whose id starts with prefix.
func (l *Local) Run(ctx context.Context, prefix string) (Run, error) {
	return read(ctx, l, func(reader state.Reader) (Run, error) {
		return presentRun(actions.Find(reader, l.Scope.Env, prefix))
	})
}

// UnfinishedRuns returns the records of the runs that are pending or running.
func (l *Local) UnfinishedRuns(ctx context.Context) ([]*state.Run, error) {
	return read(ctx, l, func(reader state.Reader) ([]*state.Run, error) {
		return state.Collect(reader.Runs(state.RunQuery{Env: l.Scope.Env, Unfinished: true}))
	})
}

// AdvanceRun takes one run as far as it can go now.
func (l *Local) AdvanceRun(ctx context.Context, id string) (Run, error) {
	return presentRun(l.runner().Advance(ctx, id))
}

// SyncRuns advances every unfinished run, and returns them.
func (l *Local) SyncRuns(ctx context.Context) ([]Run, error) {
	unfinished, err := l.UnfinishedRuns(ctx)
	runs := make([]Run, len(unfinished))
	for i := 0; err == nil && i < len(runs); i++ {
		runs[i], err = l.AdvanceRun(ctx, unfinished[i].ID)
	}
	return runs, err
}

// CancelRun stops a run, unless its trigger turns out to have finished.
func (l *Local) CancelRun(ctx context.Context, prefix string) (Run, error) {
	run, err := l.Run(ctx, prefix)
	if err != nil {
		return Run{}, err
	}
	return presentRun(l.runner().Cancel(ctx, run.ID))
}

// Callback ends a run with the outcome that its webhook's receiver reports. The caller must have checked the run's
// token.
func (l *Local) Callback(ctx context.Context, id string, body CallbackBody) (Run, error) {
	return presentRun(l.runner().Callback(ctx, id, body.Status, body.Error))
}
