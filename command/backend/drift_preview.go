package backend

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"terrantula/config/kinds"
	"terrantula/drift"
	"terrantula/drift/mapping"
	"terrantula/state"
)

// PreviewBody asks for the preview of a Terraform plan. It has either the plan's JSON, which the server then maps
// with Source and State, or a plan that the client has mapped, and which therefore holds no secret.
type PreviewBody struct {
	Plan      jsontext.Value      `json:"plan,omitzero"`
	Source    string              `json:"source,omitzero"`
	State     string              `json:"state,omitzero"`
	Mapped    *mapping.MappedPlan `json:"mapped,omitzero"`
	Blueprint *kinds.Request      `json:"blueprint,omitzero"`
}

// PreviewPlan says what a Terraform plan would do to the drift. It writes nothing. If there is a blueprint, it compares
// with the catalog as that would leave it, and the environment need not exist yet.
func (l *Local) PreviewPlan(
	ctx context.Context, plan *mapping.MappedPlan, blueprint *kinds.Request,
) (preview *drift.Preview, err error) {
	job := drift.PreviewPlan{
		Project: l.Scope.Project, Env: l.Scope.Env, Confined: l.OnlyEnv != "", Plan: plan, Blueprint: blueprint,
	}
	run := func(reader state.Reader) (*drift.Preview, error) { return job.Run(reader, l.stamp("")) }
	if blueprint == nil {
		return read(ctx, l, run)
	}
	err = l.Store.View(ctx, l.Scope.Project, func(reader state.Reader) (err error) {
		preview, err = run(reader)
		return err
	})
	return preview, err
}
