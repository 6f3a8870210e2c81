package command

import (
	"errors"
	"slices"

	"terrantula/command/backend"
	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/planner"
)

var planCommand = definition{
	name:     "plan",
	args:     "[PATH...]",
	synopsis: "Show what applying a blueprint would change",
	details: "Each PATH is a blueprint file or a directory of them; the default is the working directory. " +
		"A plan writes nothing to the catalog.",
	example: "terrantula plan -out fleet.plan\nterrantula plan -env prod -summary schema.hcl tenants.hcl",
	setup: func(f *flags) action {
		p := &planOptions{review: review{dryRun: true}}
		p.declareFlags(f)
		return p.comment.postingErrors("Plan", withBackend(p.run))
	},
}

// planOptions holds the flags that plan and apply share.
type planOptions struct {
	review
	blueprint          blueprintFlags
	deletions, targets []kinds.Address
	failOn             []kinds.Code
	prune              bool
	out                string
}

func (p *planOptions) declareFlags(f *flags) {
	p.blueprint.declare(f)
	f.addresses(&p.deletions, "delete", "Delete the schema item or drift source at `ADDRESS`, as a removed block does.")
	f.addresses(&p.targets, "target", "Only the item at `ADDRESS` and what it depends on.")
	f.toggle(&p.prune, "prune", "Delete everything that the named blueprint no longer declares, with no limit.")
	p.forceFlag(f)
	f.failOnFlag(&p.failOn, "Treat the warning with this `CODE` as an error.", kinds.FailOnCodes)
	f.text(&p.out, "out", "Save the plan to `FILE`, to be applied exactly as shown.")
	f.toggle(&p.detailedExitCode, "detailed-exitcode", "Exit with 2 if there are changes.")
	p.outputFlags(f)
	p.comment.declare(f, "plan")
}

func (f *flags) addresses(target *[]kinds.Address, name, usage string) {
	f.value(name, usage+" Repeatable.", func(text string) error {
		address, err := kinds.ParseAddress(text)
		*target = append(*target, address)
		return err
	})
}

func (p *planOptions) run(s *session, catalog backend.Blueprints, paths []string) error {
	if p.out != "" && !p.dryRun {
		return errors.New("-out saves a plan for later, so it goes with plan or -dry-run")
	}
	p.budgetMemory()
	request, err := p.request(s, paths)
	if err != nil {
		return err
	}
	if request.Findings.Has(kinds.Error) {
		return p.showResult(s, planner.Rejected(request, p.dryRun), true)
	}
	return p.review.run(s, func(control backend.Control) (*planner.Plan, error) {
		request.DryRun, request.Digest = control.DryRun, control.Digest
		plan, err := catalog.Apply(s.ctx, request)
		if err == nil && p.out != "" && !plan.HasErrors() {
			p.savedTo = p.out
			err = savePlan(s, catalog, p.out, request, plan)
		}
		return plan, err
	})
}

func (p *planOptions) request(s *session, paths []string) (*kinds.Request, error) {
	request, err := p.blueprint.load(s, paths)
	if len(p.deletions) > 0 && len(paths)+len(p.blueprint.files) == 0 { // -delete works without a blueprint
		request.Findings = lists.Filter(request.Findings, func(f kinds.Finding) bool {
			return f.Code != kinds.CodeNoBlueprint
		})
	}
	for _, address := range p.deletions {
		request.Deletions = append(request.Deletions, kinds.Deletion{Address: address})
	}
	request.Force, request.Prune, request.Atomic = p.force, p.prune, !p.partial
	request.Targets, request.FailOn = p.targets, p.failOn
	if len(p.targets) > 0 { // -target narrows the blueprint, but must not exclude what -delete names
		request.Targets = slices.Concat(p.targets, p.deletions)
	}
	return request, err
}
