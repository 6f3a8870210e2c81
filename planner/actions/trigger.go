package actions

import (
	"context"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/state"
)

// Trigger is the work outside the catalog that one run waits for.
type Trigger interface {
	// Fire starts the work. It is called again after a crash, and must not start the work twice.
	Fire(ctx context.Context) (Progress, error)
	// Poll returns the current progress. metadata is what Fire returned, or null if that was never recorded.
	Poll(ctx context.Context, metadata value.Value) (Progress, error)
	// Stop cancels the work.
	Stop(ctx context.Context, metadata value.Value) error
}

// Progress is the status of a trigger's work. When a Trigger's method returns an error instead, the status is
// not known yet and the call is repeated later.
type Progress struct {
	Status   state.RunStatus // running, succeeded or failed
	Error    string          // why it failed, or why running work cannot finish as it is
	Metadata value.Value
}

// Triggers creates the Trigger of a run, for each of kinds.TriggerTypes that does something.
type Triggers interface {
	// New renders and validates the fields without using the network. Its errors contain no secrets.
	// If the fields themselves record an error, that is reported instead of the result.
	New(fields *Fields) (Trigger, error)
}

// Shared is a Trigger that can do the work of several runs of a batch at once.
type Shared interface {
	// Destination is equal for the triggers that can be joined.
	Destination() string
	// Join returns a trigger that also does the work of others, which have the same type and destination.
	Join(others []Trigger) (Trigger, error)
	// Claim names, for a message, what no other unfinished trigger may use. It holds no secret.
	Claim() string
}

type noop struct{}

func (noop) Fire(context.Context) (Progress, error) { return Progress{Status: state.Succeeded}, nil }

func (noop) Poll(context.Context, value.Value) (Progress, error) {
	return Progress{Status: state.Running}, nil
}

func (noop) Stop(context.Context, value.Value) error { return nil }

// triggers creates the Trigger of each run of one batch. It renders the fields again on every call, so that no secret is
// ever stored with a run.
func (r *Runner) triggers(reader state.Reader, runs []*state.Run) ([]Trigger, error) {
	secrets, err := r.Key.decryptSecrets(reader, r.Project, r.Env, runs[0].Trigger)
	if err != nil {
		return nil, err
	}
	triggers := make([]Trigger, len(runs))
	for i, run := range runs {
		triggers[i], err = r.trigger(run, secrets)
		if err != nil && run.Lease.IsZero() {
			return nil, refuseBatch(run, err)
		} else if err != nil {
			return nil, err
		}
	}
	return triggers, nil
}

// joined returns the one Trigger that does the work of all.
func joined(triggers []Trigger) (Trigger, error) {
	if len(triggers) == 1 {
		return triggers[0], nil
	}
	trigger, err := triggers[0].(Shared).Join(triggers[1:])
	if err != nil {
		return nil, kinds.Refuse(kinds.Invalid, "the runs cannot share their trigger: %s", err)
	}
	return trigger, nil
}

func (r *Runner) trigger(run *state.Run, secrets map[string]string) (Trigger, error) {
	private := map[string]string{}
	for name, secret := range secrets {
		private["secrets."+name] = secret
	}
	if uses(run.Trigger, "run.callbackToken") {
		token, err := r.Key.callbackToken(r.Project, run.Env, run.ID, run.Deadline.Unix())
		if err != nil {
			return nil, err
		}
		private["run.callbackToken"] = token
	}
	triggerType, runnable := kinds.TriggerTypeOf(run.Trigger)
	if !runnable {
		return nil, kinds.Refuse(kinds.Invalid,
			"Terrantula cannot run the trigger %s", words.Quote(run.Trigger.Get("type").Scalar()))
	}
	if triggerType.DoesNothing {
		return noop{}, nil
	}
	fields := &Fields{Type: triggerType, Run: run, scope: scope{values: run.Scope, private: private}}
	trigger, err := r.Triggers.New(fields)
	if fields.err != nil {
		return nil, fields.err
	}
	if err != nil {
		return nil, kinds.Refuse(kinds.Invalid, "the trigger: %s", err)
	}
	return trigger, nil
}
