package actions

import (
	"context"
	"errors"
	"testing"

	"terrantula/config/value"
	"terrantula/state"
)

// unstoppable refuses to stop, and from then on has the status afterwards.
type unstoppable struct {
	noop
	status, afterwards state.RunStatus
}

func (u *unstoppable) Poll(context.Context, value.Value) (Progress, error) {
	return Progress{Status: u.status}, nil
}

func (u *unstoppable) Stop(context.Context, value.Value) error {
	u.status = u.afterwards
	return errors.New("refused")
}

func TestSuccessJustBeforeStoppingCounts(t *testing.T) {
	for _, afterwards := range []state.RunStatus{state.Succeeded, state.Running} {
		progress, err := stopTrigger(t.Context(), &unstoppable{status: state.Running, afterwards: afterwards}, value.Value{})
		if progress.Status != afterwards || (err == nil) != (afterwards == state.Succeeded) {
			t.Errorf("a trigger that is %s gave %s, %v", afterwards, progress.Status, err)
		}
	}
}
