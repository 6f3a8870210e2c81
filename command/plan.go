package command

import (
	"terrantula/command/backend"
	"terrantula/config/kinds"
	"terrantula/planner"
)

var planCommand = definition{
	name:     "plan",
	args:     "[PATH...]",
	synopsis: "Show what applying a blueprint would change",
	details:  "Each PATH is a blueprint file or a directory of them; the default is the working directory. A plan writes nothing.",
	example:  "terrantula plan -detailed-exitcode",
	setup: func(f *flags) action {
		p := &planning{review: review{dryRun: true}}
		p.declareFlags(f)
		return withBackend(p.run)
	},
}

// planning is what plan and apply share.
type planning struct {
	review
	blueprint blueprintFlags
}

func (p *planning) declareFlags(f *flags) {
	p.blueprint.declare(f)
	f.toggle(&p.force, "force", "Allow removing a state or property that stored data uses. This is not approval.")
	f.toggle(&p.detailedExitCode, "detailed-exitcode", "Exit with 2 if there are changes.")
	p.outputFlags(f)
}

func (p *planning) run(s *session, catalog *backend.Local, paths []string) error {
	request, err := p.blueprint.load(s, paths)
	if err != nil {
		return err
	}
	if request.Findings.Has(kinds.Error) {
		return p.conclude(s, planner.Rejected(request, p.dryRun), true)
	}
	request.Force, request.Atomic = p.force, !p.partial
	_, err = p.review.run(s, func(control backend.Control) (*planner.Plan, error) {
		request.DryRun, request.Digest = control.DryRun, control.Digest
		return catalog.Apply(s.ctx, request)
	})
	return err
}
