package backend

import (
	"context"

	"terrantula/config/kinds"
	"terrantula/planner"
	"terrantula/state"
)

// Control holds the options that every kind of change takes.
type Control struct {
	DryRun bool   `json:"dryRun,omitzero"`
	Digest string `json:"digest,omitzero"` // if set, the change is refused unless its plan has this digest
}

func (c Control) request() *kinds.Request {
	return &kinds.Request{DryRun: c.DryRun, Digest: c.Digest, Atomic: true}
}

// Apply plans a request and, unless it is a dry run, applies it. It creates the
// catalog, project and environment if need be.
func (l *Local) Apply(ctx context.Context, request *kinds.Request) (*planner.Plan, error) {
	return l.change(ctx, "apply", request.DryRun, func(state.Reader) (planner.Input, error) {
		return planner.Input{Request: request}, nil
	})
}

// change runs the planner on an input that is built inside the transaction.
func (l *Local) change(
	ctx context.Context, cause string, dryRun bool, build func(state.Reader) (planner.Input, error),
) (*planner.Plan, error) {
	scoped := func(reader state.Reader) (planner.Input, error) {
		input, err := build(reader)
		input.Project, input.Env = l.Scope.Project, l.Scope.Env
		input.Confined = l.OnlyEnv != ""
		return input, err
	}
	return l.planOrApply(ctx, dryRun, func(reader state.Reader) (*planner.Plan, error) {
		input, err := scoped(reader)
		if err != nil {
			return nil, err
		}
		return planner.Preview(reader, input)
	}, func(tx state.Tx) (*planner.Plan, error) {
		input, err := scoped(tx)
		if err != nil {
			return nil, err
		}
		return planner.Apply(tx, input, l.stamp(cause))
	})
}

// planOrApply uses a read transaction for a dry run, so that planning needs no write access to the store.
func (l *Local) planOrApply(ctx context.Context, dryRun bool,
	plan func(state.Reader) (*planner.Plan, error), apply func(state.Tx) (*planner.Plan, error),
) (result *planner.Plan, err error) {
	if dryRun {
		err = l.Store.View(ctx, l.Scope.Project, func(reader state.Reader) (err error) {
			result, err = plan(reader)
			return err
		})
	} else {
		err = l.Store.Update(ctx, l.Scope.Project, func(tx state.Tx) (err error) {
			result, err = apply(tx)
			return err
		})
	}
	return result, l.explainNoProject(ctx, err)
}

// destroy deletes the entity or relationship whose address find returns.
func (l *Local) destroy(
	ctx context.Context, control Control, find func(state.Reader) (kinds.Address, error),
) (*planner.Plan, error) {
	return l.change(ctx, "delete", control.DryRun, func(reader state.Reader) (planner.Input, error) {
		if err := l.checkScope(reader); err != nil {
			return planner.Input{}, err
		}
		address, err := find(reader)
		return planner.Input{
			Request: control.request(), Destroy: []kinds.Address{address}, DestroyCause: planner.Requested,
		}, err
	})
}
