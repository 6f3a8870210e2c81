package server

import (
	"context"
	"iter"
	"sync"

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

func listRuns(c *call) ([]backend.Run, error) {
	return page(c, func(after state.RunCursor, limit int) ([]backend.Run, error) {
		return c.catalog.RunsAfter(c.ctx, after, limit)
	},
		func(run backend.Run) state.RunCursor { return state.RunCursor{CreatedAt: run.CreatedAt, ID: run.ID} })
}

func getRun(c *call) (backend.Run, error) { return c.catalog.Run(c.ctx, c.PathValue("id")) }

func syncRuns(c *call) ([]backend.Run, error) { return c.catalog.SyncRuns(c.ctx) }

func cancelRun(c *call) (backend.Run, error) { return c.catalog.CancelRun(c.ctx, c.PathValue("id")) }

func callback(c *call, body *backend.CallbackBody) (backend.Run, error) {
	return c.catalog.Callback(c.ctx, c.PathValue("id"), *body)
}

// authenticateRun accepts only the token that was signed for this very run.
func (c *call) authenticateRun() error {
	project, env := state.ProjectKey{Org: c.PathValue("org"), Name: c.PathValue("project")}, c.PathValue("env")
	if !c.server.Catalog.Key.AcceptsCallback(c.bearer(), project, env, c.PathValue("id"), c.server.Catalog.Now()) {
		return kinds.Refuse(unauthorized, "this needs the run's own callback token, which has expired once the run has timed out")
	}
	c.catalog = c.server.reconcilerOf(project, env)
	return nil
}

// advanceRuns polls, resumes and times out runs until ctx ends. Their leases keep servers out of each other's way.
func (s *Server) advanceRuns(ctx context.Context) {
	const concurrentRuns = 8
	slots := make(chan struct{}, concurrentRuns)
	var started sync.Map
	var working sync.WaitGroup
	defer working.Wait()
	for ; ctx.Err() == nil; pause(ctx, 2*tick) {
		for catalog, run := range s.dueRuns(ctx) {
			if len(slots) == cap(slots) {
				break
			} else if _, busy := started.LoadOrStore(run.ID, true); busy {
				continue
			}
			slots <- struct{}{}
			working.Go(func() {
				defer func() { started.Delete(run.ID); <-slots }()
				if after, err := catalog.AdvanceRun(ctx, run.ID); err != nil && ctx.Err() == nil {
					s.Logger.Error("cannot advance a run", "run", run.ID, "error", err)
				} else if err == nil && after.Status != run.Status {
					s.Logger.Info("a run has advanced", "project", catalog.Scope.Project.String(), "env", run.Env, "run", run.ID, "status", after.Status)
				}
			})
		}
	}
}

// dueRuns passes over what it cannot read: the reconciler logs a catalog that is down.
func (s *Server) dueRuns(ctx context.Context) iter.Seq2[*backend.Local, *state.Run] {
	return func(yield func(*backend.Local, *state.Run) bool) {
		projects, _ := s.Catalog.Store.Projects(ctx)
		for _, project := range projects {
			envs, _ := s.reconcilerOf(project.Key(), kinds.Default).Environments(ctx)
			for _, env := range envs {
				catalog := s.reconcilerOf(project.Key(), env.Name)
				runs, _ := catalog.UnfinishedRuns(ctx)
				for _, run := range runs {
					if actions.IsDue(run, s.Catalog.Now()) && !yield(catalog, run) {
						return
					}
				}
			}
		}
	}
}
