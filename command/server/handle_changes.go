package server

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"terrantula/command/backend"
	"terrantula/config"
	"terrantula/config/kinds"
	"terrantula/drift/mapping"
	"terrantula/planner"
)

// change checks that the token may make a change, runs it, and chooses the HTTP status from the plan.
func (c *call) change(dryRun bool, run func() (*planner.Plan, error)) (*backend.Result, error) {
	if err := cmp.Or(c.inputErr, c.mayWrite(!dryRun)); err != nil {
		return nil, err
	}
	plan, err := run()
	if err != nil {
		return nil, err
	}
	result := &backend.Result{Plan: *plan}
	has := func(codes ...kinds.Code) bool {
		return slices.ContainsFunc(plan.Findings, func(f kinds.Finding) bool {
			return f.Severity == kinds.Error && slices.Contains(codes, f.Code)
		})
	}
	switch {
	case !plan.HasErrors():
	case has(kinds.CodeForbidden):
		result.Code = kinds.Forbidden
	case has(kinds.CodeForceRequired, kinds.CodeStalePlan),
		c.Method == http.MethodDelete && has(kinds.CodePreventDestroy, kinds.CodeRunInProgress):
		result.Code = kinds.Conflict
	case c.Method == http.MethodDelete && has(kinds.CodeUnknownReference):
		result.Code = kinds.NotFound
	case len(plan.Failed) > 0 && c.Method != http.MethodDelete:
		c.status = http.StatusMultiStatus
	default:
		result.Code = kinds.Invalid
	}
	if result.Code != "" {
		c.status = statuses[result.Code]
		result.Error = c.explainForce(plan.Findings.Error())
	}
	return result, nil
}

// explainForce tells the client how it can give the -force that an error speaks of.
func (c *call) explainForce(message string) string {
	switch {
	case !strings.Contains(message, " -force"), strings.HasPrefix(c.UserAgent(), backend.CLIProduct):
		return message
	case c.isFromOldCLI():
		return message + " If this command has no -force, upgrade Terrantula."
	}
	return message + ` Over HTTP, -force is {"force": true} in the body.`
}

func apply(c *call, request *kinds.Request) (*backend.Result, error) {
	config.CheckMappings(request)
	result, err := c.change(request.DryRun, func() (*planner.Plan, error) { return c.catalog.Apply(c.ctx, request) })
	if err == nil && c.isFromOldCLI() {
		refuseEdgeWriteBack(request, result.Findings)
	}
	return result, err
}

func importStates(c *call, body *backend.ImportBody) (*backend.Result, error) {
	return c.changeFromStates(&body.Result, body.DryRun, func() (*planner.Plan, error) {
		return c.catalog.Import(c.ctx, &body.Result, body.ImportOptions, body.Control)
	})
}

func adopt(c *call, body *backend.AdoptBody) (*backend.Result, error) {
	return c.changeFromStates(&body.Result, body.DryRun, func() (*planner.Plan, error) {
		return c.catalog.Adopt(c.ctx, &body.Result, body.EntitySelection, body.Force, body.Control)
	})
}

// changeFromStates is change for an import or adopt. An item that exceeds a limit
// gives a 207, which has no "error", so force is explained with the item.
func (c *call) changeFromStates(
	read *mapping.Result, dryRun bool, run func() (*planner.Plan, error),
) (*backend.Result, error) {
	c.inputErr = read.Validate()
	result, err := c.change(dryRun, run)
	if err != nil {
		return nil, err
	}
	for i := range result.Failed {
		result.Failed[i].Error = c.explainForce(result.Failed[i].Error)
	}
	for i := range result.Findings {
		result.Findings[i].Detail = c.explainForce(result.Findings[i].Detail)
	}
	return result, nil
}

func rollback(c *call, body *backend.RollbackBody) (*backend.Result, error) {
	return c.change(body.DryRun, func() (*planner.Plan, error) {
		return c.catalog.Rollback(c.ctx, body.Revision, body.Force, body.Control)
	})
}

func deleteEntity(c *call) (*backend.Result, error) {
	control := c.control()
	return c.change(control.DryRun, func() (*planner.Plan, error) {
		return c.catalog.DeleteEntity(c.ctx, c.text("entityType"), c.PathValue("name"), control)
	})
}

func deleteRelationship(c *call) (*backend.Result, error) {
	control := c.control()
	return c.change(control.DryRun, func() (*planner.Plan, error) {
		return c.catalog.DeleteRelationship(c.ctx, c.PathValue("id"), control)
	})
}
