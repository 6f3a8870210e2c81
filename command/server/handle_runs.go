package server

import (
	"terrantula/command/backend"
	"terrantula/config/kinds"
	"terrantula/planner/actions"
	"terrantula/state"
)

func listSecrets(c *call) ([]backend.Secret, error) { return c.catalog.Secrets(c.ctx) }

func setSecret(c *call, body *backend.ValueBody) (backend.Secret, error) {
	return c.catalog.SetSecret(c.ctx, c.PathValue("name"), body.Value)
}

func runAction(c *call, request *actions.Request) (backend.Run, error) {
	if err := c.mayWrite(!request.DryRun); err != nil {
		return backend.Run{}, err
	}
	return c.catalog.RunAction(c.ctx, *request)
}

func runBatch(c *call, request *actions.BatchRequest) (*backend.Batch, error) {
	if err := c.mayWrite(!request.DryRun); err != nil {
		return nil, err
	}
	return c.catalog.RunBatch(c.ctx, *request)
}

func listRuns(c *call) ([]backend.Run, error) {
	return page(c, func(after runPosition, limit int) ([]backend.Run, error) {
		return c.catalog.RunsAfter(c.ctx, state.RunCursor(after), limit)
	}, func(run backend.Run) runPosition { return runPosition{run.CreatedAt, run.ID} })
}

func getRun(c *call) (backend.Run, error) { return c.catalog.Run(c.ctx, c.PathValue("id")) }

func syncRuns(c *call) ([]backend.Run, error) { return c.catalog.SyncRuns(c.ctx) }

func cancelRun(c *call) (backend.Run, error) { return c.catalog.CancelRun(c.ctx, c.PathValue("id")) }

func callback(c *call, body *backend.CallbackBody) (backend.Run, error) {
	return c.catalog.Callback(c.ctx, c.PathValue("id"), *body)
}

// authenticateRun accepts only the token that was signed for this very run.
func (c *call) authenticateRun() error {
	project := state.ProjectKey{Org: c.PathValue("org"), Name: c.PathValue("project")}
	env := c.PathValue("env")
	catalog := &c.server.Catalog
	if !catalog.Key.AcceptsCallback(bearerToken(c.Request), project, env, c.PathValue("id"), catalog.Now()) {
		return kinds.Refuse(unauthorized,
			"this needs the run's own callback token, which has expired once the run has timed out")
	}
	c.catalog = c.server.systemBackend(project, env)
	return nil
}
