package remote

import (
	"context"

	"terrantula/command/backend"
	"terrantula/config/value"
	"terrantula/planner/actions"
)

// Secrets implements Backend.
func (c *Client) Secrets(ctx context.Context) ([]backend.Secret, error) {
	return get[[]backend.Secret](ctx, c, c.inEnv("/secrets"), nil)
}

// SetSecret implements Backend.
func (c *Client) SetSecret(ctx context.Context, name, val string) (backend.Secret, error) {
	return post[backend.Secret](ctx, c, c.inEnv("/secrets", name, "value"), backend.ValueBody{Value: val})
}

// Actions implements Backend.
func (c *Client) Actions(ctx context.Context) ([]value.Value, error) {
	return get[[]value.Value](ctx, c, c.inProject("/actions"), nil)
}

// RunAction implements Backend.
func (c *Client) RunAction(ctx context.Context, request actions.Request) (backend.Run, error) {
	return post[backend.Run](ctx, c, c.inEnv("/action-runs"), request)
}

// RunBatch implements Backend.
func (c *Client) RunBatch(ctx context.Context, request actions.BatchRequest) (*backend.Batch, error) {
	return post[*backend.Batch](ctx, c, c.inEnv("/action-batches"), request)
}

// Runs implements Backend.
func (c *Client) Runs(ctx context.Context, limit int) ([]backend.Run, error) {
	return getAll[backend.Run](ctx, c, c.inEnv("/action-runs"), query(), limit)
}

// Run implements Backend.
func (c *Client) Run(ctx context.Context, prefix string) (backend.Run, error) {
	return get[backend.Run](ctx, c, c.inEnv("/action-runs", prefix), nil)
}

// SyncRuns implements Backend.
func (c *Client) SyncRuns(ctx context.Context) ([]backend.Run, error) {
	return post[[]backend.Run](ctx, c, c.inEnv("/action-runs/sync"), nil)
}

// CancelRun implements Backend.
func (c *Client) CancelRun(ctx context.Context, prefix string) (backend.Run, error) {
	return post[backend.Run](ctx, c, c.inEnv("/action-runs", prefix, "cancel"), nil)
}
