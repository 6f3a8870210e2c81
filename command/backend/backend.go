// Package backend is what can be done to a catalog. Each method is one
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

// Backend is one environment of one project, here or behind a server. Commands
// call it, and so do the server's handlers. Local documents the methods.
type Backend interface {
	CatalogID(ctx context.Context) (string, error)
	Check(ctx context.Context) ([]*state.Project, error)
	Projects(ctx context.Context) ([]*state.Project, error)
	Environments(ctx context.Context) ([]*state.Environment, error)
	CreateEnvironment(ctx context.Context, name string) (*state.Environment, error)

	Apply(ctx context.Context, request *kinds.Request) (*planner.Plan, error)
	Export(ctx context.Context) ([]value.Value, error)
	Revisions(ctx context.Context, before uint64, limit int) ([]*state.Revision, error)
	Revision(ctx context.Context, number uint64) (*RevisionDiff, error)
	Rollback(ctx context.Context, number uint64, force bool, control Control) (*planner.Plan, error)

	Entities(ctx context.Context, filter EntityFilter) ([]Entity, error)
	Entity(ctx context.Context, entityType, nameOrID string) (Entity, error)
	DeleteEntity(ctx context.Context, entityType, nameOrID string, control Control) (*planner.Plan, error)
	Relationships(ctx context.Context, filter RelationshipFilter) ([]Relationship, error)
	DeleteRelationship(ctx context.Context, idOrAddress string, control Control) (*planner.Plan, error)
	Cells(ctx context.Context) ([]Cell, error)

	DriftSetup(ctx context.Context, forImport bool) (*drift.Setup, error)
	Scan(ctx context.Context, readings []*mapping.MappedState) (*drift.Report, error)
	Import(ctx context.Context, readings []*mapping.MappedState, replace bool, control Control) (*planner.Plan, error)
	DriftStatus(ctx context.Context) ([]drift.Tracked, error)
	Events(ctx context.Context, filter drift.Filter) (drift.Page, error)
	Event(ctx context.Context, prefix string) (drift.Event, error)
	CountEvents(ctx context.Context) (int, error)
	Accept(ctx context.Context, selection drift.Selection) (*drift.Acceptance, error)
	Reapply(ctx context.Context, selection drift.Selection) ([]Reapplication, error)
	Snooze(ctx context.Context, selection drift.Selection, duration time.Duration) ([]drift.Event, error)

	Secrets(ctx context.Context) ([]Secret, error)
	SetSecret(ctx context.Context, name, val string) (Secret, error)
	Actions(ctx context.Context) ([]value.Value, error)
	RunAction(ctx context.Context, request actions.Request) (Run, error)
	Runs(ctx context.Context, limit int) ([]Run, error)
	Run(ctx context.Context, prefix string) (Run, error)
	SyncRuns(ctx context.Context) ([]Run, error)
	CancelRun(ctx context.Context, prefix string) (Run, error)

	Tokens(ctx context.Context) ([]Token, error)
	CreateToken(ctx context.Context, spec TokenSpec) (Token, error)
	RevokeToken(ctx context.Context, prefix string) (Token, error)
}

var _ Backend = (*Local)(nil)

// Scope is the environment that a call is about.
type Scope struct {
	Project state.ProjectKey
	Env     string
}
