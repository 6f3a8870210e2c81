package server

import (
	"cmp"
	"context"
	"iter"
	"sync"

	"terrantula/command/backend"
	"terrantula/config/lists"
	"terrantula/planner/actions"
	"terrantula/state"
	"terrantula/state/network"
)

// advanceRuns polls, resumes and times out unfinished runs until ctx ends. Each run has a lease, so two servers
// never advance the same run at once.
func (s *Server) advanceRuns(ctx context.Context) {
	const concurrentBatches = 8
	slots := make(chan struct{}, concurrentBatches)
	var started sync.Map
	var working sync.WaitGroup
	defer working.Wait()
	for ctx.Err() == nil {
		for catalog, runs := range s.dueRuns(ctx) {
			if len(slots) == cap(slots) {
				break
			}
			key := batchKey(runs[0])
			if _, busy := started.LoadOrStore(key, true); busy {
				continue
			}
			slots <- struct{}{}
			working.Go(func() {
				s.advanceBatch(ctx, catalog, runs)
				started.Delete(key)
				<-slots
			})
		}
		_ = network.Sleep(ctx, 2*tick) // the loop's condition checks ctx
	}
}

// batchKey is equal for the runs that are advanced together, because they may share a trigger.
func batchKey(run *state.Run) string { return cmp.Or(run.Batch, run.ID) }

func (s *Server) advanceBatch(ctx context.Context, catalog *backend.Local, runs []*state.Run) {
	after, err := catalog.AdvanceRuns(ctx, runs)
	if err != nil && ctx.Err() == nil {
		s.Logger.Error("cannot advance a run", "run", runs[0].ID, "error", err)
	}
	for i := 0; err == nil && i < len(runs); i++ {
		if run := runs[i]; after[i].Status != run.Status {
			s.Logger.Info("a run has advanced",
				"project", catalog.Scope.Project.String(), "env", run.Env, "run", run.ID, "status", after[i].Status)
		}
	}
}

// dueRuns yields the runs that need attention now, a batch at a time. It ignores read errors, because the reconciler
// already logs a catalog that is down.
func (s *Server) dueRuns(ctx context.Context) iter.Seq2[*backend.Local, []*state.Run] {
	return func(yield func(*backend.Local, []*state.Run) bool) {
		projects, _ := s.Catalog.Store.Projects(ctx)
		for _, project := range projects {
			var runs []*state.Run
			_ = s.Catalog.Store.View(ctx, project.Key(), func(reader state.Reader) (err error) {
				runs, err = reader.UnfinishedRuns()
				return err
			})
			due := lists.Filter(runs, func(run *state.Run) bool { return actions.IsDue(run, s.Catalog.Now()) })
			for _, batch := range lists.GroupBy(due, batchKey) {
				if !yield(s.systemBackend(project.Key(), batch[0].Env), batch) {
					return
				}
			}
		}
	}
}
