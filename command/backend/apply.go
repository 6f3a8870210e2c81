package backend

import (
	"context"

	"terrantula/config/kinds"
	"terrantula/planner"
	"terrantula/state"
)

// Control says whether a change is only planned, and what it is held to.
type Control struct {
	DryRun bool   `json:"dryRun,omitzero"`
	Digest string `json:"digest,omitzero"` // refuse it unless its changes are the ones that were shown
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
func (l *Local) change(ctx context.Context, cause string, dryRun bool, build func(state.Reader) (planner.Input, error)) (plan *planner.Plan, err error) {
	run := func(reader state.Reader, finish func(planner.Input) (*planner.Plan, error)) error {
		input, err := build(reader)
		if err == nil {
			input.Project, input.Env = l.Scope.Project, l.Scope.Env
			plan, err = finish(input)
		}
		return err
	}
	if dryRun {
		err = l.Store.View(ctx, l.Scope.Project, func(reader state.Reader) error {
			return run(reader, func(input planner.Input) (*planner.Plan, error) { return planner.Make(reader, input) })
		})
	} else {
		err = l.Store.Update(ctx, l.Scope.Project, func(tx state.Tx) error {
			return run(tx, func(input planner.Input) (*planner.Plan, error) { return planner.Apply(tx, input, l.stamp(cause)) })
		})
	}
	return plan, l.explain(ctx, err)
}

// destroy deletes the one entity or relationship that find names.
func (l *Local) destroy(ctx context.Context, control Control, find func(state.Reader) (kinds.Address, error)) (*planner.Plan, error) {
	return l.change(ctx, "delete", control.DryRun, func(reader state.Reader) (planner.Input, error) {
		if err := l.checkScope(reader); err != nil {
			return planner.Input{}, err
		}
		address, err := find(reader)
		return planner.Input{Request: control.request(), Destroy: []kinds.Address{address}}, err
	})
}
