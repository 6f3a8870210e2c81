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
	Batch           string          `json:"batch,omitzero"` // an id that the runs which were started together share
	// WaitsForScan says that its trigger has succeeded, and that no scan has seen the result yet.
	WaitsForScan bool `json:"waitsForScan,omitzero"`
	// SharedWith names the entities of the other runs that have the same pull request. Only CancelRun sets it.
	SharedWith []string `json:"sharedWith,omitempty"`

	// The remaining fields say what the run will do if it succeeds. Only RunAction and RunBatch set them, and
	// Files is then never nil. If runs share a pull request, the first has all of its files.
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
		Batch: run.Batch, WaitsForScan: run.WaitsForScan(),
	}
	if run.Error != "" {
		shown.Error = &run.Error
	}
	return shown, nil
}

func presentRuns(stored []*state.Run, err error) ([]Run, error) {
	runs := make([]Run, len(stored))
	for i := 0; err == nil && i < len(stored); i++ {
		runs[i], err = presentRun(stored[i], nil)
	}
	return runs, err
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
	preview, err := l.start(ctx, request.DryRun, request.Digest, func(reader state.Reader) (*actions.Preview, error) {
		if err := l.lookUpEvent(reader, &request); err != nil {
			return nil, err
		}
		return l.runner().Preview(reader, request)
	})
	if err != nil {
		return Run{}, err
	}
	runs, err := l.execute(ctx, preview, request.DryRun)
	if err != nil {
		return Run{}, err
	}
	runs[0].Plan, runs[0].Digest = preview.Plan, preview.Digest
	return runs[0], nil
}

// started is runs that have been previewed or stored.
type started struct {
	*actions.Preview
	files [][]actions.File // of each run; nil if they have not been read
}

// start prepares runs and, unless it is a dry run, stores them in the same transaction. Runs that edit or delete files
// are prepared twice: their files are tried first, and no transaction may wait for a forge.
func (l *Local) start(
	ctx context.Context, dryRun bool, digest string, prepare func(state.Reader) (*actions.Preview, error),
) (runs started, err error) {
	store := func(filesWereTried bool) (*actions.Preview, error) {
		return write(ctx, l, func(tx state.Tx) (*actions.Preview, error) {
			preview, err := prepare(tx)
			if err != nil || preview.NeedsBase() && !filesWereTried {
				return preview, err
			}
			return preview, l.runner().Start(tx, preview, digest)
		})
	}
	if dryRun {
		runs.Preview, err = read(ctx, l, prepare)
	} else {
		runs.Preview, err = store(false)
	}
	if err != nil || !dryRun && !runs.NeedsBase() {
		return runs, err
	}
	runs.files, err = runs.ReadFiles(ctx)
	if err != nil || dryRun {
		return runs, err
	}
	tried := runs.Digest
	runs.Preview, err = store(true)
	if err == nil && runs.Digest != tried {
		runs.files = nil
	}
	return runs, err
}

// execute fires the triggers of the runs that start has stored, and returns the runs with their files.
func (l *Local) execute(ctx context.Context, preview started, dryRun bool) ([]Run, error) {
	runs, err := presentRuns(preview.Runs, nil)
	if !dryRun {
		runs, err = presentRuns(l.runner().Execute(ctx, preview.Runs))
	}
	if err != nil {
		return nil, err
	}
	if preview.files == nil {
		// The runs have started, so this cannot refuse them. If their files are at fault, their own errors say so.
		preview.files, _ = preview.ReadFiles(ctx)
	}
	for i := range runs {
		runs[i].Files = append([]actions.File{}, preview.files[i]...)
		if dryRun {
			runs[i].Status = Previewed
		}
	}
	return runs, nil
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

// AdvanceRuns takes runs as far as they can go now.
func (l *Local) AdvanceRuns(ctx context.Context, runs []*state.Run) ([]Run, error) {
	ids := make([]string, len(runs))
	for i, run := range runs {
		ids[i] = run.ID
	}
	return presentRuns(l.runner().Advance(ctx, ids...))
}

// SyncRuns advances every unfinished run, and returns them.
func (l *Local) SyncRuns(ctx context.Context) ([]Run, error) {
	unfinished, err := l.UnfinishedRuns(ctx)
	if err != nil {
		return nil, err
	}
	return l.AdvanceRuns(ctx, unfinished)
}

// CancelRun stops a run, and those that share its pull request, unless their trigger turns out to have finished.
func (l *Local) CancelRun(ctx context.Context, prefix string) (Run, error) {
	run, err := l.Run(ctx, prefix)
	if err != nil {
		return Run{}, err
	}
	runs, err := presentRuns(l.runner().Cancel(ctx, run.ID))
	if err != nil {
		return Run{}, err
	}
	for _, other := range runs[1:] {
		runs[0].SharedWith = append(runs[0].SharedWith, other.EntityName)
	}
	return runs[0], nil
}

// Callback ends a run with the outcome that its webhook's receiver reports. The caller must have checked the run's
// token.
func (l *Local) Callback(ctx context.Context, id string, body CallbackBody) (Run, error) {
	return presentRun(l.runner().Callback(ctx, id, body.Status, body.Error))
}
