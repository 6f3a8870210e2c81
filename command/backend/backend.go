// Package backend defines the operations on a catalog, and implements them on a local store. Each method is one
// transaction, and takes and returns plain data.
package backend

import (
	"context"
	"time"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/drift"
	"terrantula/drift/mapping"
	"terrantula/planner"
	"terrantula/planner/actions"
	"terrantula/state"
)

// Backend is one environment of one project. Local implements it on a store in this process and documents
// the methods; remote.Client implements it through a server. A caller takes only the part that it needs.
type Backend interface {
	Projects
	Blueprints
	History
	Entities
	Scans
	Events
	Actions
	Secrets
	Tokens
}

// Projects lists and checks projects, and manages their environments.
type Projects interface {
	Check(ctx context.Context) ([]*state.Project, error)
	Projects(ctx context.Context) ([]*state.Project, error)
	Environments(ctx context.Context) ([]*state.Environment, error)
	CreateEnvironment(ctx context.Context, name string) (*state.Environment, error)
	DiffEnvironments(ctx context.Context, from, to string) (*EnvironmentDiff, error)
}

// Blueprints plans, applies and exports blueprints.
type Blueprints interface {
	CatalogID(ctx context.Context) (string, error)
	Apply(ctx context.Context, request *kinds.Request) (*planner.Plan, error)
	Export(ctx context.Context) ([]value.Value, error)
	ExportVariables(ctx context.Context, entityType, where string) (Variables, error)
}

// History reads revisions and rolls back to them.
type History interface {
	Revisions(ctx context.Context, filter RevisionFilter) ([]*state.Revision, error)
	Revision(ctx context.Context, number uint64) (*RevisionDiff, error)
	Rollback(ctx context.Context, number uint64, force bool, control Control) (*planner.Plan, error)
}

// Entities reads, audits and deletes entities and relationships, and lists cells and types.
type Entities interface {
	Entities(ctx context.Context, filter EntityFilter) ([]Entity, error)
	Entity(ctx context.Context, entityType, nameOrID string) (Entity, error)
	Query(ctx context.Context, query Query) (*QueryResult, error)
	Impact(ctx context.Context, entityType, nameOrID string) ([]Impacted, error)
	Audit(ctx context.Context) (*planner.Audit, error)
	Definitions(ctx context.Context, kind kinds.Kind) ([]value.Value, error)
	DeleteEntity(ctx context.Context, entityType, nameOrID string, control Control) (*planner.Plan, error)
	Relationships(ctx context.Context, filter RelationshipFilter) ([]Relationship, error)
	DeleteRelationship(ctx context.Context, idOrAddress string, control Control) (*planner.Plan, error)
	Cells(ctx context.Context) ([]Cell, error)
}

// Scans compares Terraform state with the catalog, or imports it.
type Scans interface {
	DriftSetup(ctx context.Context, forImport bool) (*drift.Setup, error)
	Scan(ctx context.Context, read *mapping.Result, dryRun bool) (*drift.Report, error)
	PreviewPlan(ctx context.Context, plan *mapping.MappedPlan, blueprint *kinds.Request) (*drift.Preview, error)
	Import(ctx context.Context, read *mapping.Result, options ImportOptions, control Control) (*planner.Plan, error)
	Adopt(
		ctx context.Context, read *mapping.Result, selection drift.EntitySelection, force bool, control Control,
	) (*planner.Plan, error)
	Forget(ctx context.Context, selection drift.EntitySelection) ([]drift.Tracked, error)
	DriftStatus(ctx context.Context) ([]drift.Tracked, error)
	DriftSources(ctx context.Context) ([]drift.SourceStatus, error)
}

// Events reads and resolves drift events.
type Events interface {
	Events(ctx context.Context, filter drift.Filter) (drift.Page, error)
	Event(ctx context.Context, prefix string) (drift.Event, error)
	CountEvents(ctx context.Context) (int, error)
	Accept(ctx context.Context, selection drift.Selection, force bool) (*drift.Acceptance, error)
	Reapply(ctx context.Context, selection drift.Selection) ([]Reapplication, error)
	Snooze(ctx context.Context, selection drift.Selection, duration time.Duration) ([]drift.Event, error)
	Wake(ctx context.Context, selection drift.Selection) ([]drift.Event, error)
}

// Actions runs Actions and follows their runs.
type Actions interface {
	Actions(ctx context.Context) ([]value.Value, error)
	RunAction(ctx context.Context, request actions.Request) (Run, error)
	RunBatch(ctx context.Context, request actions.BatchRequest) (*Batch, error)
	Runs(ctx context.Context, limit int) ([]Run, error)
	Run(ctx context.Context, prefix string) (Run, error)
	SyncRuns(ctx context.Context) ([]Run, error)
	CancelRun(ctx context.Context, prefix string) (Run, error)
}

// Secrets lists secrets and sets their values.
type Secrets interface {
	Secrets(ctx context.Context) ([]Secret, error)
	SetSecret(ctx context.Context, name, val string) (Secret, error)
}

// Tokens manages a project's API tokens.
type Tokens interface {
	Tokens(ctx context.Context) ([]Token, error)
	CreateToken(ctx context.Context, spec TokenSpec) (Token, error)
	RevokeToken(ctx context.Context, prefix string) (Token, error)
}

var _ Backend = (*Local)(nil)

// Scope identifies the project and environment that a backend works on.
type Scope struct {
	Project state.ProjectKey
	Env     string
}
