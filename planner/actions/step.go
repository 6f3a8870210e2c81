package actions

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/state"
)

// step fires the trigger of pending runs, or polls that of running ones. If they are being cancelled or have timed
// out, it stops the trigger instead. The runs share the trigger, and so have the same status and deadline.
func (r *Runner) step(ctx context.Context, runs []*state.Run) (Progress, error) {
	run := runs[0]
	if run.WaitsForScan() {
		return Progress{Status: state.Succeeded}, nil
	}
	var trigger Trigger
	err := r.Store.View(ctx, r.Project, func(reader state.Reader) error {
		triggers, err := r.triggers(reader, runs)
		if err == nil {
			trigger, err = joined(triggers)
		}
		return err
	})
	switch {
	case r.mustEnd(run) && (err == nil || kinds.ReasonOf(err) != ""):
		// A trigger that is refused, as when its secret was deleted, does not keep the run from ending.
		return endEarly(ctx, run, trigger, err)
	case err != nil:
		return Progress{}, err
	case run.Status == state.Pending:
		return trigger.Fire(ctx)
	}
	return trigger.Poll(ctx, run.Metadata)
}

func (r *Runner) mustEnd(run *state.Run) bool {
	return run.Cancelling || !r.Stamp("").Now.Before(run.Deadline)
}

// earlyEnd returns the status of a run that is cancelled or has timed out.
func earlyEnd(run *state.Run) Progress {
	if run.Cancelling {
		return Progress{Status: state.Cancelled}
	}
	return Progress{Status: state.Failed, Error: "it timed out at " + run.Deadline.Format(time.RFC3339)}
}

// endEarly returns the final status of a run that is being cancelled or has timed out. If its trigger
// could not be created, err says why.
func endEarly(ctx context.Context, run *state.Run, trigger Trigger, err error) (Progress, error) {
	end := earlyEnd(run)
	if err == nil {
		var progress Progress
		progress, err = stopTrigger(ctx, trigger, run.Metadata)
		if err == nil && progress.Status != state.Running {
			return progress, nil
		}
		end.Metadata = progress.Metadata
	}
	if ctx.Err() != nil {
		return Progress{}, ctx.Err()
	}
	// The run ends even if the trigger cannot be stopped. Otherwise a forge that no longer exists would
	// keep the entity busy forever.
	if err != nil {
		end.Error = fmt.Sprintf("%s, but its trigger could not be stopped, so check for anything it left open: %s",
			cmp.Or(end.Error, "it was cancelled"), err)
	}
	return end, nil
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
