package actions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/state"
	"terrantula/state/network"
)

// Only the holder of a run's lease works on it. The lease is short and renewed,
// so that a run whose process has died can be taken up within seconds.
const (
	leaseTime  = 6 * time.Second
	renewEvery = 2 * time.Second
	waitStep   = 200 * time.Millisecond
)

var errLeaseLost = errors.New("another process has taken over the run")

// Advance takes a run as far as it can go now. If another process is at work on it,
// Advance waits until that lease ends, but no longer than one lease lasts.
func (r *Runner) Advance(ctx context.Context, id string) (*state.Run, error) {
	holder := r.Stamp("").NewID()
	for policy := time.Now().Add(leaseTime + time.Second); ; {
		run, err := r.update(ctx, id, func(tx state.Tx, run *state.Run) error {
			now := r.Stamp("").Now
			if run.IsFinished() || now.Before(run.Lease.Until) {
				return nil
			}
			run.Lease = state.Lease{Holder: holder, Until: now.Add(leaseTime)}
			return save(tx, run)
		})
		switch {
		case err == nil && run.Lease.Holder == holder:
			return r.Execute(ctx, run)
		case err != nil || run.IsFinished() || time.Now().After(policy):
			return run, err
		}
		if err := network.Sleep(ctx, waitStep); err != nil {
			return run, err
		}
	}
}

// Cancel withdraws a run's trigger and ends it, unless that turns out to have finished.
func (r *Runner) Cancel(ctx context.Context, prefix string) (*state.Run, error) {
	run, err := r.update(ctx, prefix, func(tx state.Tx, run *state.Run) error {
		if run.IsFinished() {
			return kinds.Refuse(kinds.Conflict, "run %s has already ended as %s", run.ID, run.Status)
		}
		run.Cancelling = true
		return save(tx, run)
	})
	if err != nil {
		return nil, err
	}
	return r.Advance(ctx, run.ID)
}

// Execute does the next step of a run whose lease the caller holds, records it, and gives the lease back.
func (r *Runner) Execute(ctx context.Context, run *state.Run) (*state.Run, error) {
	holder := run.Lease.Holder
	working, stop := context.WithCancelCause(ctx)
	renewed := make(chan struct{})
	go func() {
		defer close(renewed)
		stop(r.keepLease(working, run.ID, holder))
	}()
	progress, trouble := r.step(working, run)
	stop(nil)
	<-renewed
	// What has happened outside must be recorded, even if we have been told to stop.
	recording, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	return r.update(recording, run.ID, func(tx state.Tx, run *state.Run) error {
		if run.Lease.Holder != holder { // it ended by a callback, or was taken over
			return nil
		}
		return r.record(tx, run, progress, trouble)
	})
}

func (r *Runner) keepLease(ctx context.Context, id, holder string) error {
	for network.Sleep(ctx, renewEvery) == nil {
		_, err := r.update(ctx, id, func(tx state.Tx, run *state.Run) error {
			if run.Lease.Holder != holder {
				return errLeaseLost
			}
			run.Lease.Until = r.Stamp("").Now.Add(leaseTime)
			return save(tx, run)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Runner) record(tx state.Tx, run *state.Run, progress Progress, trouble error) error {
	now := r.Stamp("").Now
	if !progress.Metadata.IsNull() {
		run.Metadata = progress.Metadata
	}
	switch {
	case trouble != nil: // it stays as it is, to be tried again
		run.Error = trouble.Error()
	case progress.Status != state.Running:
		return r.finish(tx, run, progress.Status, progress.Error)
	case run.Status == state.Pending:
		run.Status, run.Error, run.UpdatedAt = state.Running, "", now
	default:
		run.Error = ""
	}
	run.Lease, run.PolledAt = state.Lease{}, now
	return save(tx, run)
}

// step fires or polls the trigger, and withdraws it if the run is to end.
func (r *Runner) step(ctx context.Context, run *state.Run) (Progress, error) {
	var trigger Trigger
	err := r.Store.View(ctx, r.Project, func(reader state.Reader) (err error) {
		trigger, err = r.trigger(reader, run)
		return err
	})
	ending := Progress{Status: state.Cancelled}
	if !run.Cancelling {
		ending = Progress{Status: state.Failed, Error: "it timed out at " + run.Deadline.Format(time.RFC3339)}
	}
	switch mustEnd := run.Cancelling || !r.Stamp("").Now.Before(run.Deadline); {
	case err != nil && (!mustEnd || kinds.ReasonOf(err) == ""):
		return Progress{}, err
	case !mustEnd && run.Status == state.Pending:
		return trigger.Fire(ctx)
	case !mustEnd:
		return trigger.Poll(ctx, run.Metadata)
	case err == nil:
		var progress Progress
		if progress, err = withdraw(ctx, trigger, run.Metadata); err == nil && progress.Status != state.Running {
			return progress, nil
		}
		ending.Metadata = progress.Metadata
	}
	if ctx.Err() != nil {
		return Progress{}, ctx.Err()
	}
	// A forge that has gone for good must not keep the entity busy for good.
	if err != nil {
		ending.Error = fmt.Sprintf("%s, but its trigger could not be withdrawn, so look for what it left: %s", cmp.Or(ending.Error, "it was cancelled"), err)
	}
	return ending, nil
}

// withdraw stops a trigger, unless it has finished. It returns how the trigger stood.
func withdraw(ctx context.Context, trigger Trigger, metadata value.Value) (Progress, error) {
	progress, err := trigger.Poll(ctx, metadata)
	if err != nil || progress.Status != state.Running {
		return progress, err
	}
	if err = trigger.Stop(ctx, progress.Metadata); err == nil {
		return progress, nil
	}
	// A pull request that was merged just now cannot be closed.
	if last, unknown := trigger.Poll(ctx, progress.Metadata); unknown == nil && last.Status == state.Succeeded {
		return last, nil
	}
	return progress, err
}

// IsDue reports whether an unattended process should advance a run now. The older
// a run, the less often it is polled, which spares a forge's rate limit.
func IsDue(run *state.Run, now time.Time) bool {
	const soonest, latest = 2 * time.Second, 2 * time.Minute
	triggerType, _ := kinds.TriggerTypeOf(run.Trigger)
	switch {
	case now.Before(run.Lease.Until):
		return false
	case run.Cancelling || !now.Before(run.Deadline):
		return true
	case run.Status == state.Running && triggerType.NeverPolled:
		return false
	default:
		return now.Sub(run.PolledAt) >= min(max(now.Sub(run.CreatedAt)/10, soonest), latest)
	}
}
