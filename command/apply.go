package command

import (
	"errors"
	"slices"

	"terrantula/command/backend"
	"terrantula/planner"
)

var applyCommand = definition{
	name:     "apply",
	args:     "[PATH... | PLANFILE]",
	synopsis: "Write a blueprint to the catalog",
	details: "It shows the plan and asks first; a saved plan does not ask, " +
		"and applies exactly as shown or not at all. " +
		"One apply is one transaction: if any item fails, nothing is written. " +
		"It creates the catalog, project and environment if they do not exist.",
	example: "terrantula apply -env prod\nterrantula apply fleet.plan",
	setup: func(f *flags) action {
		p := &planOptions{}
		p.approvalFlags(f)
		f.toggle(&p.partial, "partial", "Write the valid items even if others fail. The exit code is still 1.")
		p.declareFlags(f)
		return p.comment.postingErrors("Apply", func(s *session, paths []string) error {
			if named := slices.Concat(p.blueprint.files, paths); len(named) == 1 && isSavedPlan(named[0]) {
				return p.applySaved(s, named[0])
			}
			return withBackend(p.run)(s, paths)
		})
	},
}

func (p *planOptions) applySaved(s *session, path string) error {
	if len(p.blueprint.vars)+len(p.deletions)+len(p.targets) > 0 || p.prune || p.partial || p.out != "" {
		return errors.New("a saved plan is applied as it was made, so -var, -var-file, -delete, -target, -prune, " +
			"-partial and -out do not go with it; leave them out, or plan again")
	}
	saved, err := loadPlan(path)
	if err != nil {
		return err
	}
	catalog, err := saved.backend(s)
	if err != nil {
		return err
	}
	request := saved.Request
	request.Force = p.force
	request.Atomic = true
	request.Digest = saved.Digest
	request.FailOn = slices.Concat(request.FailOn, p.failOn)
	p.autoApprove = true
	return p.review.run(s, func(control backend.Control) (*planner.Plan, error) {
		request.DryRun = control.DryRun
		return catalog.Apply(s.ctx, request)
	})
}
