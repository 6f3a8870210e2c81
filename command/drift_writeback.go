package command

import (
	"slices"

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
	synopsis: "Edit the blueprint to match accepted drift and what Actions set",
	details: "It edits each value that the next apply would otherwise revert, in the blueprint or in the CSV, YAML " +
		"or JSON file that the value comes from. If the value is computed, or an entity or relationship must be " +
		"added or removed, it prints the edit to make and exits with 1.",
	example: "terrantula drift writeback",
	setup: func(f *flags) action {
		var blueprint blueprintFlags
		blueprint.declare(f)
		f.jsonFlag()
		return withBackend(func(s *session, catalog writeBackBackend, paths []string) error {
			job := writeBackJob{s, catalog, &blueprint, paths}
			return job.run()
		})
	},
}

type writeBackBackend interface {
	backend.Blueprints
	backend.Entities
	backend.Events
}

type writeBackResult struct {
	Written  []config.Edit  `json:"written"`
	Findings kinds.Findings `json:"findings"`
}

// writeBackJob writes back exactly what a plan warns that it would revert.
type writeBackJob struct {
	s         *session
	catalog   writeBackBackend
	blueprint *blueprintFlags
	paths     []string
}

func (j *writeBackJob) run() error {
	request, plan, err := j.plan()
	if err != nil {
		return err
	}
	edits, edges, manual := reverted(plan, j.s.scope.Env)
	targets, err := j.acceptedTargets(request, edges)
	if err != nil {
		return err
	}
	result := writeBack(j.s, j.blueprint.options(j.s, j.paths), request, edits, targets)
	if plan.HasErrors() && len(result.Written) > 0 {
		// The old values may have caused the errors, as when a tenant's old cluster has filled up since it left.
		if _, plan, err = j.plan(); err != nil {
			return err
		}
	}
	result.Findings = slices.Concat(result.Findings, manual, onlyErrors(plan.Findings))
	j.s.locateFindings(result.Findings)
	err = j.s.show(result, func(t *views.Text) {
		t.WrittenBack(result.Written)
		if len(result.Written)+len(result.Findings) == 0 {
			t.Linef("Nothing to write: the blueprint reverts no accepted drift and no Action.")
		}
	})
	return j.s.reportFindings(result.Findings, err)
}

func (j *writeBackJob) plan() (*kinds.Request, *planner.Plan, error) {
	request, err := j.blueprint.load(j.s, j.paths)
	if err != nil {
		return nil, nil, err
	}
	if plan := planner.Rejected(request, true); plan.HasErrors() {
		return request, plan, nil
	}
	// Unlike a plan, this fails if the catalog or environment does not exist.
	if _, err := j.catalog.CountEvents(j.s.ctx); err != nil {
		return nil, nil, err
	}
	request.DryRun = true
	plan, err := j.catalog.Apply(j.s.ctx, request)
	return request, plan, err
}

// reverted returns the edits that keep what a plan would overwrite of accepts and Actions, the declared
// relationships that would undo them, and findings for the reversals that get no edit.
func reverted(plan *planner.Plan, env string) (edits []config.Edit, edges []kinds.Address, manual kinds.Findings) {
	stored := map[kinds.Address]value.Value{}
	for _, change := range plan.Changes {
		if string(change.Env) == env {
			stored[change.Address] = change.Before
		}
	}
	for _, finding := range plan.Findings {
		if !planner.IsReversal(finding) {
			continue
		}
		item, steps := finding.Addresses[0], value.PointerSteps(finding.Path)
		switch accepted, valid := stored[item]; {
		case finding.Summary == planner.RevertsTemporaryState:
			finding.Summary = "Temporary state is not written back"
			manual = append(manual, finding)
		case len(steps) == 0: // as when the plan destroys the target of an accepted edge
			finding.Severity, finding.Code, finding.Summary = kinds.Error, kinds.CodeWriteBack, "Cannot write back"
			manual = append(manual, finding)
		case steps[0] == "to":
			edges = append(edges, item)
		case valid:
			for _, step := range steps {
				accepted = accepted.Get(step)
			}
			edits = append(edits, config.NewEdit(item, accepted, steps...))
		}
	}
	return edits, edges, manual
}

// acceptedTargets returns what the sources of some outdated relationships point to in the catalog.
func (j *writeBackJob) acceptedTargets(request *kinds.Request, outdated []kinds.Address) ([]config.Targets, error) {
	var all []config.Targets
	var typeNames []string
	indexOf := map[config.EdgeSource]int{}
	for _, edge := range outdated {
		source := config.EdgeSource{RelationshipType: edge.Type, From: edge.Name}
		if _, seen := indexOf[source]; !seen {
			indexOf[source] = len(all)
			all = append(all, config.Targets{EdgeSource: source})
		}
		targets := &all[indexOf[source]]
		targets.Outdated = append(targets.Outdated, edge.To)
		if !slices.Contains(typeNames, edge.Type) {
			typeNames = append(typeNames, edge.Type)
		}
	}
	for _, name := range typeNames {
		t, err := j.relationshipType(request, name)
		if err != nil {
			return nil, err
		}
		edges, err := j.catalog.Relationships(j.s.ctx, backend.RelationshipFilter{RelationshipType: name})
		if err != nil {
			return nil, err
		}
		for _, edge := range edges {
			i, isOutdated := indexOf[config.EdgeSource{RelationshipType: name, From: edge.From}]
			if isOutdated && t.Counts(edge.State) {
				all[i].To = append(all[i].To, edge.To)
			}
		}
	}
	for _, targets := range all {
		slices.Sort(targets.To)
	}
	return all, nil
}

// relationshipType returns a type from the request or, if another blueprint declares it, from the catalog.
func (j *writeBackJob) relationshipType(request *kinds.Request, name string) (*kinds.RelationshipType, error) {
	for _, declaration := range request.Items {
		if t, ok := declaration.Item.(*kinds.RelationshipType); ok && t.Name == name {
			return t, nil
		}
	}
	items, err := j.catalog.Export(j.s.ctx)
	if err != nil {
		return nil, err
	}
	for _, wire := range items {
		if wire.Get("kind").Scalar() == kinds.KindRelationshipType.String() && wire.Get("name").Scalar() == name {
			definition, err := kinds.LoadDefinition(wire)
			t, _ := definition.(*kinds.RelationshipType)
			return t, err
		}
	}
	return nil, kinds.Refuse(kinds.Conflict, "%s was deleted while the blueprint was being read",
		kinds.Named(kinds.KindRelationshipType, name))
}

func writeBack(
	s *session, options config.Options, request *kinds.Request, edits []config.Edit, targets []config.Targets,
) writeBackResult {
	retargets, manual := config.RetargetEdits(request, targets)
	written, findings := config.WriteBack(s.ctx, options, request, slices.Concat(edits, retargets))
	return writeBackResult{written, append(findings, manual...)}
}

// writeAccepted is the second half of `drift accept -write`. The events stay accepted even if this fails.
func writeAccepted(s *session, blueprint *blueprintFlags, acceptance *drift.Acceptance) (writeBackResult, error) {
	request, err := blueprint.load(s, nil)
	if err != nil {
		return writeBackResult{}, err
	}
	result := writeBackResult{Findings: loadErrors(request)}
	if len(result.Findings) == 0 {
		var edits []config.Edit
		for _, field := range acceptance.Declared {
			edits = append(edits, config.NewEdit(field.Entity, field.Value, "properties", field.Property))
		}
		var targets []config.Targets
		for _, accepted := range acceptance.DeclaredRelationships {
			source := config.EdgeSource{RelationshipType: accepted.RelationshipType, From: accepted.Entity.Name}
			targets = append(targets, config.Targets{EdgeSource: source, To: accepted.To})
		}
		result = writeBack(s, blueprint.options(s, nil), request, edits, targets)
	}
	s.locateFindings(result.Findings)
	return result, nil
}
