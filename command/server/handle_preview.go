package server

import (
	"bytes"
	"cmp"

	"terrantula/command/backend"
	"terrantula/config"
	"terrantula/config/kinds"
	"terrantula/drift"
	"terrantula/drift/mapping"
)

func previewPlan(c *call, body *backend.PreviewBody) (*drift.Preview, error) {
	if body.Blueprint != nil {
		config.CheckMappings(body.Blueprint)
	}
	mapped, err := c.mappedPlan(body)
	if err != nil {
		return nil, err
	}
	return c.catalog.PreviewPlan(c.ctx, mapped, body.Blueprint)
}

func (c *call) mappedPlan(body *backend.PreviewBody) (*mapping.MappedPlan, error) {
	switch {
	case (body.Mapped == nil) == (body.Plan == nil):
		return nil, kinds.Refuse(kinds.Malformed,
			`give either "plan", the output of "tofu show -json FILE", or "mapped"`)
	case body.Mapped != nil && body.Source+body.State != "":
		return nil, kinds.Refuse(kinds.Malformed, `"source" and "state" go with "plan"`)
	case body.Mapped != nil:
		return body.Mapped, body.Mapped.Validate()
	}
	setup, err := c.catalog.DriftSetup(c.ctx, body.Blueprint != nil)
	if err != nil {
		return nil, err
	}
	choice := drift.PlanChoice{Source: body.Source, State: body.State, Blueprint: body.Blueprint}
	mapped, err := setup.MapPlan(c.ctx, bytes.NewReader(body.Plan), choice)
	if err != nil {
		return nil, cmp.Or(c.ctx.Err(), kinds.Refuse(kinds.Invalid, "%s", err))
	}
	return mapped, nil
}
