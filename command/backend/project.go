package backend

import (
	"context"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/drift"
	"terrantula/planner"
	"terrantula/state"
)

// CatalogID identifies the catalog, and is "" if there is none yet.
func (l *Local) CatalogID(ctx context.Context) (id string, err error) {
	err = l.Store.View(ctx, l.Scope.Project, func(reader state.Reader) error {
		id = reader.CatalogID()
		return nil
	})
	return id, err
}

// Projects lists the catalog's projects. There must be a catalog.
func (l *Local) Projects(ctx context.Context) ([]*state.Project, error) {
	projects, err := l.Store.Projects(ctx)
	if err == nil && len(projects) == 0 {
		err = l.noCatalog()
	}
	return projects, err
}

// ProjectView is a project with its drift settings.
type ProjectView struct {
	state.Project
	CatalogID string `json:"catalogId"`
	Metadata  struct {
		Drift struct {
			Sources []SourceView `json:"sources"`
		} `json:"drift"`
		DriftIntervalSeconds int `json:"driftIntervalSeconds"`
	} `json:"metadata"`
}

// SourceView is a drift source of one environment, without any credentials.
type SourceView struct {
	Env string `json:"env"`
	kinds.DriftSource
}

// Project returns the project with the drift sources of its environments.
func (l *Local) Project(ctx context.Context) (*ProjectView, error) {
	return read(ctx, l.wholeProject(), func(reader state.Reader) (*ProjectView, error) {
		project, err := reader.Project()
		if err != nil {
			return nil, err
		}
		envs, err := l.environments(reader)
		if err != nil {
			return nil, err
		}
		view := &ProjectView{Project: *project, CatalogID: reader.CatalogID()}
		view.Metadata.DriftIntervalSeconds = drift.DefaultIntervalSeconds
		for _, env := range envs {
			setup, err := drift.LoadSetup(reader, env.Name)
			if err != nil {
				return nil, err
			}
			view.Metadata.DriftIntervalSeconds = setup.IntervalSeconds
			for _, source := range setup.Sources {
				source.State = kinds.MapLocations(source.State, kinds.RedactedLocation)
				view.Metadata.Drift.Sources = append(view.Metadata.Drift.Sources,
					SourceView{env.Name, source.DriftSource})
			}
		}
		return view, nil
	})
}

// CreateProject adds the backend's project, and creates the catalog if need be.
func (l *Local) CreateProject(ctx context.Context) (project *state.Project, err error) {
	err = l.Store.Update(ctx, l.Scope.Project, func(tx state.Tx) error {
		var batch state.Batch
		if err := planner.EnsureScope(tx, &batch, l.Scope.Project, kinds.Default, l.stamp("")); err != nil {
			return err
		}
		project = batch.Project
		if project == nil {
			return kinds.Refuse(kinds.Conflict, "project %s already exists", l.Scope.Project)
		}
		return tx.Write(&batch)
	})
	return project, err
}

// Definitions returns the wire forms of the schema items of one kind, by name.
func (l *Local) Definitions(ctx context.Context, kind kinds.Kind) ([]value.Value, error) {
	return read(ctx, l.wholeProject(), func(reader state.Reader) (wires []value.Value, err error) {
		definitions, err := reader.Definitions()
		for _, definition := range definitions {
			if definition.Address.Kind == kind {
				wires = append(wires, definition.Spec)
			}
		}
		return wires, err
	})
}

// ProjectStatus is the summary of a project that the dashboard shows on every page.
type ProjectStatus struct {
	Environments []*state.Environment
	Revision     uint64
	OpenEvents   int
}

// ProjectStatus returns the project's summary, with the open events of the backend's environment. That environment need
// not exist.
func (l *Local) ProjectStatus(ctx context.Context) (ProjectStatus, error) {
	return read(ctx, l.wholeProject(), func(reader state.Reader) (status ProjectStatus, _ error) {
		project, err := reader.Project()
		if err != nil {
			return status, err
		}
		if status.Environments, err = l.environments(reader); err != nil {
			return status, err
		}
		status.Revision = project.Revision
		status.OpenEvents, err = reader.CountOpenEvents(l.Scope.Env, l.now())
		return status, err
	})
}
