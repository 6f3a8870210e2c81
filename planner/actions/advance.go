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

// Only the process that holds a run's lease works on the run. The lease is short and is renewed during the
// work, so if that process dies, another can take over within seconds.
const (
	leaseTime         = 6 * time.Second
	renewEvery        = 2 * time.Second
	leasePollInterval = 200 * time.Millisecond
)

var errLeaseLost = errors.New("another process has taken over the run")

// Advance takes the run's lease and does its next step. If another process holds the lease, Advance waits for
// it. After about the length of one lease it gives up, and returns the run as it is.
func (r *Runner) Advance(ctx context.Context, id string) (*state.Run, error) {
	holder := r.Stamp("").NewID()
	giveUpAt := time.Now().Add(leaseTime + time.Second)
	for {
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
		case err != nil || run.IsFinished() || time.Now().After(giveUpAt):
			return run, err
		}
		if err := network.Sleep(ctx, leasePollInterval); err != nil {
			return run, err
		}
	}
}

// Cancel stops a run's trigger and ends the run as cancelled. If the trigger turns out to have finished
// already, the run ends with that result instead.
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

// Execute does the next step of a run whose lease the caller holds, records it, and releases the lease.
func (r *Runner) Execute(ctx context.Context, run *state.Run) (*state.Run, error) {
	holder := run.Lease.Holder
	working, stop := context.WithCancelCause(ctx)
	renewed := make(chan struct{})
	go func() {
		defer close(renewed)
		stop(r.keepLease(working, run.ID, holder))
	}()
	progress, stepErr := r.step(working, run)
	stop(nil)
	<-renewed
	// Whatever the trigger has done must be recorded, even if ctx was cancelled meanwhile.
	recording, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	return r.update(recording, run.ID, func(tx state.Tx, run *state.Run) error {
		if run.Lease.Holder != holder { // it ended by a callback, or was taken over
			return nil
		}
		return r.record(tx, run, progress, stepErr)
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

func (r *Runner) record(tx state.Tx, run *state.Run, progress Progress, stepErr error) error {
	now := r.Stamp("").Now
	if !progress.Metadata.IsNull() {
		run.Metadata = progress.Metadata
	}
	switch {
	case stepErr != nil: // the status stays, so the step is tried again later
		run.Error = stepErr.Error()
	case progress.Status != state.Running:
		return r.finish(tx, run, progress.Status, progress.Error)
	case run.Status == state.Pending:
		run.Status = state.Running
		run.Error = ""
		run.UpdatedAt = now
	default:
		run.Error = ""
	}
	run.Lease = state.Lease{}
	run.PolledAt = now
	return save(tx, run)
}

// step fires a pending run's trigger, or polls a running one's. If the run is being cancelled or has timed
// out, it stops the trigger instead.
func (r *Runner) step(ctx context.Context, run *state.Run) (Progress, error) {
	var trigger Trigger
	err := r.Store.View(ctx, r.Project, func(reader state.Reader) (err error) {
		trigger, err = r.trigger(reader, run)
		return err
	})
	mustEnd := run.Cancelling || !r.Stamp("").Now.Before(run.Deadline)
	switch {
	case mustEnd && (err == nil || kinds.ReasonOf(err) != ""):
		// A trigger that is refused, as when its secret was deleted, does not keep the run from ending.
		return endEarly(ctx, run, trigger, err)
	case err != nil:
		return Progress{}, err
	case run.Status == state.Pending:
		return trigger.Fire(ctx)
	}
	return trigger.Poll(ctx, run.Metadata)
}

// endEarly returns the final status of a run that is being cancelled or has timed out. If its trigger
// could not be created, err says why.
func endEarly(ctx context.Context, run *state.Run, trigger Trigger, err error) (Progress, error) {
	ending := Progress{Status: state.Cancelled}
	if !run.Cancelling {
		ending = Progress{Status: state.Failed, Error: "it timed out at " + run.Deadline.Format(time.RFC3339)}
	}
	if err == nil {
		var progress Progress
		progress, err = stopTrigger(ctx, trigger, run.Metadata)
		if err == nil && progress.Status != state.Running {
			return progress, nil
		}
		ending.Metadata = progress.Metadata
	}
	if ctx.Err() != nil {
		return Progress{}, ctx.Err()
	}
	// The run ends even if the trigger cannot be stopped. Otherwise a forge that no longer exists would
	// keep the entity busy forever.
	if err != nil {
		ending.Error = fmt.Sprintf("%s, but its trigger could not be stopped, so check for anything it left open: %s",
			cmp.Or(ending.Error, "it was cancelled"), err)
	}
	return ending, nil
}

// stopTrigger stops a trigger, unless it has finished. It returns the trigger's last known progress.
func stopTrigger(ctx context.Context, trigger Trigger, metadata value.Value) (Progress, error) {
	progress, err := trigger.Poll(ctx, metadata)
	if err != nil || progress.Status != state.Running {
		return progress, err
	}
	err = trigger.Stop(ctx, progress.Metadata)
	if err == nil {
		return progress, nil
	}
	// Stop also fails if the work has just succeeded, as when a pull request was merged a moment ago.
	if last, pollErr := trigger.Poll(ctx, progress.Metadata); pollErr == nil && last.Status == state.Succeeded {
		return last, nil
	}
	return progress, err
}

// IsDue reports whether an unattended process should advance a run now. The older
// a run, the less often it is polled, to stay within a forge's rate limit.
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
