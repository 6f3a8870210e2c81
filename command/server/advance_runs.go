package server

import (
	"context"
	"iter"
	"sync"

	"terrantula/command/backend"
	"terrantula/planner/actions"
	"terrantula/state"
	"terrantula/state/network"
)

// advanceRuns polls, resumes and times out unfinished runs until ctx ends. Each run has a lease, so two servers
// never advance the same run at once.
func (s *Server) advanceRuns(ctx context.Context) {
	const concurrentRuns = 8
	slots := make(chan struct{}, concurrentRuns)
	var started sync.Map
	var working sync.WaitGroup
	defer working.Wait()
	for ctx.Err() == nil {
		for catalog, run := range s.dueRuns(ctx) {
			if len(slots) == cap(slots) {
				break
			}
			if _, busy := started.LoadOrStore(run.ID, true); busy {
				continue
			}
			slots <- struct{}{}
			working.Go(func() {
				s.advanceRun(ctx, catalog, run)
				started.Delete(run.ID)
				<-slots
			})
		}
		_ = network.Sleep(ctx, 2*tick) // the loop's condition checks ctx
	}
}

func (s *Server) advanceRun(ctx context.Context, catalog *backend.Local, run *state.Run) {
	after, err := catalog.AdvanceRun(ctx, run.ID)
	if err != nil && ctx.Err() == nil {
		s.Logger.Error("cannot advance a run", "run", run.ID, "error", err)
	} else if err == nil && after.Status != run.Status {
		s.Logger.Info("a run has advanced",
			"project", catalog.Scope.Project.String(), "env", run.Env, "run", run.ID, "status", after.Status)
	}
}

// dueRuns yields the runs that need attention now. It ignores read errors, because the reconciler already logs a
// catalog that is down.
func (s *Server) dueRuns(ctx context.Context) iter.Seq2[*backend.Local, *state.Run] {
	return func(yield func(*backend.Local, *state.Run) bool) {
		projects, _ := s.Catalog.Store.Projects(ctx)
		for _, project := range projects {
			var runs []*state.Run
			_ = s.Catalog.Store.View(ctx, project.Key(), func(reader state.Reader) (err error) {
				runs, err = reader.UnfinishedRuns()
				return err
			})
			for _, run := range runs {
				if actions.IsDue(run, s.Catalog.Now()) && !yield(s.systemBackend(project.Key(), run.Env), run) {
					return
				}
			}
		}
	}
}
