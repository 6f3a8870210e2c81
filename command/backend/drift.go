package backend

import (
	"context"
	"time"

	"terrantula/config/kinds"
	"terrantula/drift"
	"terrantula/drift/mapping"
	"terrantula/drift/notify"
	"terrantula/planner"
	"terrantula/state"
)

// DriftSetup returns the environment's drift sources. The caller reads the Terraform states after this call and
// before Scan or Import, so that no lock is held while it waits for them. For an import, the environment need not
// exist yet.
func (l *Local) DriftSetup(ctx context.Context, forImport bool) (setup *drift.Setup, err error) {
	load := func(reader state.Reader) (*drift.Setup, error) { return drift.LoadSetup(reader, l.Scope.Env) }
	if !forImport {
		return read(ctx, l, load)
	}
	err = l.Store.View(ctx, l.Scope.Project, func(reader state.Reader) (err error) {
		setup, err = load(reader)
		return err
	})
	return setup, err
}

// ImportOptions are the choices of an import.
type ImportOptions struct {
	Replace bool `json:"replace,omitzero"` // delete what was imported from these states and is no longer in them
	Force   bool `json:"force,omitzero"`   // record what the states hold even if that exceeds a limit
}

// Import writes the entities in the mapped states to the catalog. It creates the catalog if necessary.
func (l *Local) Import(
	ctx context.Context, read *mapping.Result, options ImportOptions, control Control,
) (*planner.Plan, error) {
	return l.runImport(ctx, "import", drift.Import{Read: read, Replace: options.Replace, Force: options.Force}, control)
}

// Adopt creates the selected unmanaged entities, with their edges, and changes nothing else.
func (l *Local) Adopt(
	ctx context.Context, read *mapping.Result, selection drift.EntitySelection, force bool, control Control,
) (*planner.Plan, error) {
	return l.runImport(ctx, "drift adopt", drift.Import{Read: read, Adopt: &selection, Force: force}, control)
}

func (l *Local) runImport(ctx context.Context, cause string, job drift.Import, control Control) (*planner.Plan, error) {
	job.Project, job.Env = l.Scope.Project, l.Scope.Env
	job.Digest, job.Confined = control.Digest, l.OnlyEnv != ""
	var packed planner.PackedValues
	plan, err := l.planOrApply(ctx, control.DryRun, job.Preview, func(tx state.Tx) (plan *planner.Plan, err error) {
		plan, packed, err = job.Apply(tx, l.stamp(cause))
		return plan, err
	})
	if err != nil {
		return nil, err
	}
	return plan, plan.UnpackValues(packed)
}

// Forget stops tracking missing or unwatched entities, and leaves them in the catalog. It returns them as they were.
func (l *Local) Forget(ctx context.Context, selection drift.EntitySelection) ([]drift.Tracked, error) {
	return write(ctx, l, func(tx state.Tx) ([]drift.Tracked, error) {
		return drift.Forget(tx, l.Scope.Env, selection, l.now())
	})
}

// DriftStatus lists every entity that has been seen in a Terraform state, as current, stale, missing or unwatched.
func (l *Local) DriftStatus(ctx context.Context) ([]drift.Tracked, error) {
	return read(ctx, l, func(reader state.Reader) ([]drift.Tracked, error) {
		return drift.Status(reader, l.Scope.Env, l.now())
	})
}

// DriftSources says how the scans of each declared source are going.
func (l *Local) DriftSources(ctx context.Context) ([]drift.SourceStatus, error) {
	return read(ctx, l, func(reader state.Reader) ([]drift.SourceStatus, error) {
		return drift.SourceStatuses(reader, l.Scope.Env, l.now())
	})
}

// Scan compares mapped states with the catalog, and opens and closes drift events. It then sends the
// notifications that wait. A dry run only reports.
func (l *Local) Scan(ctx context.Context, read *mapping.Result, dryRun bool) (*drift.Report, error) {
	report, err := l.runScan(ctx, drift.Scan{Read: read}, dryRun)
	if err == nil && !dryRun {
		report.Findings = append(report.Findings, l.SendNotifications(ctx, SendTimeout)...)
	}
	return report, err
}

// SendTimeout is how long the receivers of notifications get while someone waits for the scan's report.
const SendTimeout = 10 * time.Second

// SendNotifications sends the messages that scans have stored, and returns a warning for those that it could not.
func (l *Local) SendNotifications(ctx context.Context, limit time.Duration) kinds.Findings {
	return notify.Send(ctx, l.runner(), limit)
}

// ScanAsServer is Scan for states that a server has read itself. Only another such scan clears a failure of it.
// The server calls SendNotifications itself, once it has released its scan lock.
func (l *Local) ScanAsServer(ctx context.Context, read *mapping.Result, dryRun bool) (*drift.Report, error) {
	return l.runScan(ctx, drift.Scan{Read: read, ByServer: true}, dryRun)
}

func (l *Local) runScan(ctx context.Context, job drift.Scan, dryRun bool) (*drift.Report, error) {
	job.Env = l.Scope.Env
	if dryRun {
		return read(ctx, l, func(reader state.Reader) (*drift.Report, error) {
			return job.Preview(reader, l.stamp(""))
		})
	}
	report, err := write(ctx, l, func(tx state.Tx) (*drift.Report, error) {
		report, err := job.Apply(tx, l.stamp(""))
		if err != nil || len(report.Runs) == 0 {
			return report, err
		}
		return report, l.runner().FinishObserved(tx)
	})
	if err != nil {
		return nil, err
	}
	return report, l.advanceObserved(ctx, report.Runs)
}

// advanceObserved polls the runs whose result a scan has seen before the success of their trigger was known, as when
// nothing has looked at their pull request since its merge. It gives the reports the statuses afterwards.
func (l *Local) advanceObserved(ctx context.Context, reports []drift.RunReport) error {
	var ids []string
	var observed []*drift.RunReport
	for i := range reports {
		if reports[i].Observed && reports[i].Status == state.Running {
			ids, observed = append(ids, reports[i].ID), append(observed, &reports[i])
		}
	}
	if len(ids) == 0 {
		return nil
	}
	runs, err := l.runner().Advance(ctx, ids...)
	for i := 0; err == nil && i < len(runs); i++ {
		observed[i].Status = runs[i].Status
	}
	return err
}

// Events lists drift events, newest first.
func (l *Local) Events(ctx context.Context, filter drift.Filter) (drift.Page, error) {
	return read(ctx, l, func(reader state.Reader) (drift.Page, error) {
		return drift.List(reader, l.Scope.Env, filter, l.now())
	})
}

// Event returns the event whose id starts with prefix.
func (l *Local) Event(ctx context.Context, prefix string) (drift.Event, error) {
	return read(ctx, l, func(reader state.Reader) (drift.Event, error) {
		return drift.Get(reader, l.Scope.Env, prefix, l.now())
	})
}

// CountEvents counts the open events.
func (l *Local) CountEvents(ctx context.Context) (int, error) {
	return read(ctx, l, func(reader state.Reader) (int, error) { return reader.CountOpenEvents(l.Scope.Env, l.now()) })
}

// Accept writes the events' actual values into the catalog. With force, it does so even if that exceeds a limit.
func (l *Local) Accept(ctx context.Context, selection drift.Selection, force bool) (*drift.Acceptance, error) {
	job := drift.Accept{Project: l.Scope.Project, Env: l.Scope.Env, Selection: selection, Force: force}
	return write(ctx, l, func(tx state.Tx) (*drift.Acceptance, error) { return job.Apply(tx, l.stamp("drift accept")) })
}

// Snooze hides events for a time.
func (l *Local) Snooze(ctx context.Context, selection drift.Selection, duration time.Duration) ([]drift.Event, error) {
	return write(ctx, l, func(tx state.Tx) ([]drift.Event, error) {
		return drift.Snooze(tx, l.Scope.Env, selection, duration, l.stamp(""))
	})
}

// Wake ends the snooze of events.
func (l *Local) Wake(ctx context.Context, selection drift.Selection) ([]drift.Event, error) {
	return write(ctx, l, func(tx state.Tx) ([]drift.Event, error) {
		return drift.Wake(tx, l.Scope.Env, selection, l.stamp(""))
	})
}

// Reapplication is a reapplied event, with what the operator needs to act on it.
type Reapplication struct {
	Event   drift.Event `json:"event"`
	Entity  Entity      `json:"entity"`
	Actions []string    `json:"actions"` // the instance Actions of the entity's type
}

// Reapply records that the infrastructure should go back to the catalog's values.
func (l *Local) Reapply(ctx context.Context, selection drift.Selection) ([]Reapplication, error) {
	return write(ctx, l, func(tx state.Tx) ([]Reapplication, error) {
		events, err := drift.Reapply(tx, l.Scope.Env, selection, l.stamp(""))
		if err != nil {
			return nil, err
		}
		return l.toReapplications(tx, events)
	})
}

func (l *Local) toReapplications(reader state.Reader, events []drift.Event) ([]Reapplication, error) {
	view, err := planner.NewCatalogView(reader, l.Scope.Env)
	if err != nil {
		return nil, err
	}
	actions := InstanceActions(view)
	ids := make([]string, len(events))
	for i := range events {
		ids[i] = events[i].EntityID
	}
	stored, err := state.ExistingEntities(reader, ids)
	if err != nil {
		return nil, err
	}
	entities, err := presentEntities(view, stored)
	results := make([]Reapplication, len(events))
	for i, event := range events {
		results[i] = Reapplication{event, entities[i], actions[event.EntityTypeName]}
	}
	return results, err
}

// InstanceActions returns, by entity type, the names of the Actions that run on one entity.
func InstanceActions(view *planner.CatalogView) map[string][]string {
	actions := map[string][]string{}
	for _, definition := range view.Definitions(kinds.KindAction) {
		if action := definition.(*kinds.Action); action.AssociatedWith.Scope == kinds.InstanceScope {
			actions[action.AssociatedWith.EntityType] = append(actions[action.AssociatedWith.EntityType], action.Name)
		}
	}
	return actions
}
