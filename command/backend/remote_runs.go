package backend

import (
	"context"

	"terrantula/config/value"
	"terrantula/planner/actions"
)

// Secrets implements Backend.
func (r *Remote) Secrets(ctx context.Context) ([]Secret, error) {
	return get[[]Secret](ctx, r, r.inEnv("/secrets"), nil)
}

// SetSecret implements Backend.
func (r *Remote) SetSecret(ctx context.Context, name, val string) (Secret, error) {
	return post[Secret](ctx, r, r.inEnv("/secrets", name, "value"), ValueBody{val})
}

// Actions implements Backend.
func (r *Remote) Actions(ctx context.Context) ([]value.Value, error) {
	return get[[]value.Value](ctx, r, r.inProject("/actions"), nil)
}

// RunAction implements Backend.
func (r *Remote) RunAction(ctx context.Context, request actions.Request) (Run, error) {
	return post[Run](ctx, r, r.inEnv("/action-runs"), request)
}

// Runs implements Backend.
func (r *Remote) Runs(ctx context.Context, limit int) ([]Run, error) {
	return getAll[Run](ctx, r, r.inEnv("/action-runs"), query(), limit)
}

// Run implements Backend.
func (r *Remote) Run(ctx context.Context, prefix string) (Run, error) {
	return get[Run](ctx, r, r.inEnv("/action-runs", prefix), nil)
}

// SyncRuns implements Backend.
func (r *Remote) SyncRuns(ctx context.Context) ([]Run, error) {
	return post[[]Run](ctx, r, r.inEnv("/action-runs/sync"), nil)
}

// CancelRun implements Backend.
func (r *Remote) CancelRun(ctx context.Context, prefix string) (Run, error) {
	return post[Run](ctx, r, r.inEnv("/action-runs", prefix, "cancel"), nil)
}
