package command

import (
	"terrantula/command/backend"
	"terrantula/command/views"
	"terrantula/config"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/drift"
	"terrantula/planner"
)

var driftWritebackCommand = definition{
	name:     "drift writeback",
	args:     "[PATH...]",
	synopsis: "Put accepted values into the blueprint",
	details: "It changes only the literal values with which an apply would revert accepted drift. " +
		"If such a value is an expression, it prints the edit to make and exits with 1.",
	example: "terrantula drift writeback",
	setup: func(f *flags) action {
		var blueprint blueprintFlags
		blueprint.declare(f)
		f.jsonFlag()
		return withBackend(func(s *session, catalog writeBackBackend, paths []string) error {
			request, err := blueprint.load(s, paths)
			if err != nil {
				return err
			}
			plan := planner.Rejected(request, true)
			if !plan.HasErrors() {
				// Unlike a plan, this fails if the catalog or environment does not exist.
				if _, err := catalog.CountEvents(s.ctx); err != nil {
					return err
				}
				request.DryRun = true
				if plan, err = catalog.Apply(s.ctx, request); err != nil {
					return err
				}
			}
			return writeReverted(s, request, plan)
		})
	},
}

type writeBackBackend interface {
	backend.Blueprints
	backend.Events
}

type writeBackResult struct {
	Written  []config.Edit  `json:"written"`
	Findings kinds.Findings `json:"findings"`
}

// writeReverted writes back exactly what a plan warns that it would revert.
func writeReverted(s *session, request *kinds.Request, plan *planner.Plan) error {
	stored := map[kinds.Address]value.Value{}
	for _, change := range plan.Changes {
		if string(change.Env) == s.scope.Env {
			stored[change.Address] = change.Before.Get("properties")
		}
	}
	var edits []config.Edit
	for _, finding := range plan.Findings {
		if finding.Code != kinds.CodeRevertsAcceptedDrift {
			continue
		}
		entity := finding.Addresses[0]
		property := value.PointerSteps(finding.Path)[1]
		if properties, valid := stored[entity]; valid {
			edits = append(edits, config.Edit{Entity: entity, Property: property, Value: properties.Get(property)})
		}
	}
	var result writeBackResult
	result.Written, result.Findings = config.WriteBack(request, edits)
	result.Findings = append(result.Findings, onlyErrors(plan.Findings)...)
	s.locateFindings(result.Findings)
	err := s.show(result, func(t *views.Text) {
		t.WrittenBack(result.Written)
		if len(result.Written)+len(result.Findings) == 0 {
			t.Linef("Nothing to write: the blueprint reverts no accepted drift.")
		}
	})
	return s.reportFindings(result.Findings, err)
}

// writeAccepted is the second half of `drift accept -write`. The events stay accepted even if this fails.
func writeAccepted(s *session, blueprint *blueprintFlags, acceptance *drift.Acceptance) (writeBackResult, error) {
	request, err := blueprint.load(s, nil)
	if err != nil {
		return writeBackResult{}, err
	}
	result := writeBackResult{Findings: loadErrors(request)}
	if len(result.Findings) == 0 {
		edits := make([]config.Edit, len(acceptance.Declared))
		for i, field := range acceptance.Declared {
			edits[i] = config.Edit{Entity: field.Entity, Property: field.Property, Value: field.Value}
		}
		result.Written, result.Findings = config.WriteBack(request, edits)
	}
	s.locateFindings(result.Findings)
	return result, nil
}
