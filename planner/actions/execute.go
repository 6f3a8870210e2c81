package actions

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"terrantula/config/lists"
	"terrantula/state"
)

// triggersAtOnce is how many webhooks, or other triggers, one command or batch works on at a time.
const triggersAtOnce = 4

var errLeaseLost = errors.New("another process has taken over the run")

// task is the next step of one trigger.
type task struct {
	runs []*state.Run // those that share the trigger, by name
	ctx  context.Context
	stop context.CancelCauseFunc

	done     chan struct{} // closed once progress and err are set
	progress Progress
	err      error
}

func (t *task) isDone() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

// Execute does the next step of runs whose lease the caller holds, records it, and releases the lease. It returns the
// runs as they are afterwards.
func (r *Runner) Execute(ctx context.Context, runs []*state.Run) ([]*state.Run, error) {
	if err := r.execute(ctx, runs); err != nil {
		return nil, err
	}
	ids := make([]string, len(runs))
	for i, run := range runs {
		ids[i] = run.ID
	}
	return r.reread(ctx, ids)
}

// execute works on a few triggers at a time. Every write to the catalog reads all unfinished runs, so a large batch
// could not afford one for each. Instead, the transaction that renews the leases also records what has ended since
// the last.
func (r *Runner) execute(ctx context.Context, runs []*state.Run) error {
	if len(runs) == 0 {
		return nil
	}
	working, stopAll := context.WithCancelCause(ctx)
	defer stopAll(nil)
	var tasks []*task
	for _, group := range lists.GroupBy(slices.SortedStableFunc(slices.Values(runs), byEntityName), triggerKey) {
		t := &task{runs: group, done: make(chan struct{})}
		t.ctx, t.stop = context.WithCancelCause(working)
		tasks = append(tasks, t)
	}
	allDone := r.work(tasks)
	for working.Err() == nil {
		select {
		case <-allDone:
			stopAll(nil)
		case <-time.After(renewEvery):
			remaining, err := r.record(working, tasks)
			if err != nil {
				stopAll(err)
			} else {
				tasks = remaining
			}
		}
	}
	<-allDone
	// Whatever the triggers have done must be recorded, even if ctx was cancelled meanwhile.
	recording, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	_, err := r.record(recording, tasks)
	return err
}

// work starts on the tasks, in order. The channel is closed when all are done.
func (r *Runner) work(tasks []*task) <-chan struct{} {
	queue := make(chan *task, len(tasks))
	for _, t := range tasks {
		queue <- t
	}
	close(queue)
	var workers sync.WaitGroup
	for range triggersAtOnce {
		workers.Go(func() {
			for t := range queue {
				t.progress, t.err = r.step(t.ctx, t.runs)
				close(t.done)
			}
		})
	}
	allDone := make(chan struct{})
	go func() {
		workers.Wait()
		close(allDone)
	}()
	return allDone
}

// record stores the results of the tasks that are done, and renews the leases of the others, which it returns.
func (r *Runner) record(ctx context.Context, tasks []*task) (remaining []*task, err error) {
	err = r.Store.Update(ctx, r.Project, func(tx state.Tx) error {
		remaining = nil
		unfinished, err := unfinishedRuns(tx, r.Env)
		if err != nil {
			return err
		}
		stored := map[string]*state.Run{}
		for _, run := range unfinished {
			stored[run.ID] = run
		}
		var renewed, changed []*state.Run
		var endings []ending
		for _, t := range tasks {
			isDone := t.isDone()
			if !isDone {
				remaining = append(remaining, t)
			}
			for _, leased := range t.runs {
				switch run := stored[leased.ID]; {
				case run == nil || run.Lease.Holder != leased.Lease.Holder: // it ended by a callback, or was taken over
					t.stop(errLeaseLost)
				case !isDone:
					renewed = append(renewed, run)
				default:
					if end := r.afterStep(run, t); end != nil {
						endings = append(endings, *end)
					} else {
						changed = append(changed, run)
					}
				}
			}
		}
		if err := r.finish(tx, endings); err != nil {
			return err
		}
		for _, run := range renewed {
			run.Lease.Until = r.Stamp("").Now.Add(leaseTime)
		}
		return save(tx, append(changed, renewed...)...)
	})
	return remaining, err
}

// afterStep updates a run with the result of its task. It returns how the run ends, or nil if it goes on.
func (r *Runner) afterStep(run *state.Run, t *task) *ending {
	now := r.Stamp("").Now
	if !t.progress.Metadata.IsNull() {
		run.Metadata = t.progress.Metadata
	}
	switch {
	case t.err != nil: // the status stays, so the step is tried again later
		run.Error = t.err.Error()
	case t.progress.Status == state.Succeeded && isUnobserved(run):
		r.startWaiting(run)
		if end := earlyEnd(run); r.mustEnd(run) {
			if end.Error != "" {
				end.Error += ": its trigger succeeded, but no scan saw the result"
			}
			return &ending{run, end.Status, end.Error}
		}
	case t.progress.Status != state.Running:
		return &ending{run, t.progress.Status, t.progress.Error}
	case run.Status == state.Pending:
		run.Status, run.Error, run.UpdatedAt = state.Running, "", now
	default:
		run.Error = t.progress.Error
	}
	run.Lease = state.Lease{}
	run.PolledAt = now
	return nil
}
