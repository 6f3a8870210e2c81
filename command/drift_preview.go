package command

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"terrantula/command/backend"
	"terrantula/command/views"
	"terrantula/config/kinds"
	"terrantula/drift"
	"terrantula/drift/mapping"
	"terrantula/drift/source"
)

var driftPreviewCommand = definition{
	name:     "drift preview",
	args:     "PLAN",
	synopsis: "Show the drift that a Terraform plan would cause",
	details: `PLAN is a file with the output of "tofu show -json FILE", or - for standard input. ` +
		"The exit code is 1 if the plan would exceed a limit, break a rule or destroy a protected entity. " +
		"It writes nothing.",
	example: "tofu show -json tf.plan | terrantula drift preview -",
	setup: func(f *flags) action {
		p := &previewOptions{}
		f.text(&p.choice.Source, "source",
			"Use the maps of the drift source with this `NAME`. Needed if there are several.")
		f.once(&p.choice.State, "state", "The `LOCATION` of the state that the plan is for, which is not read. "+
			"Needed if a map uses state.location or state.matches.", "a plan is for one state")
		f.list(&p.blueprint.files, "file", "Compare with the catalog as the blueprint at `PATH` would leave it.")
		p.blueprint.declareVariables(f)
		f.failOnFlag(&p.failOn, "Treat the warning with this `CODE` as an error.", drift.PreviewWarningCodes)
		f.toggle(&p.detailedExitCode, "detailed-exitcode",
			"Exit with 2 if the plan opens or changes drift, or creates, destroys or renames an entity.")
		f.formatFlag("text", "json", "markdown")
		p.comment.declare(f, "preview")
		return p.comment.postingErrors("Drift preview", withBackend(p.run))
	},
}

type previewOptions struct {
	choice           drift.PlanChoice
	blueprint        blueprintFlags
	comment          commenter
	failOn           []kinds.Code
	detailedExitCode bool
}

func (p *previewOptions) run(s *session, catalog backend.Scans, args []string) error {
	if len(p.blueprint.files) == 0 && len(p.blueprint.vars) > 0 {
		return errors.New("-var and -var-file set the variables of a blueprint, so they go with -file")
	}
	if len(p.blueprint.files) > 0 {
		request, err := p.blueprint.load(s, nil)
		if err != nil {
			return err
		}
		if mistakes := loadErrors(request); len(mistakes) > 0 {
			return p.show(s, &drift.Preview{Findings: mistakes})
		}
		p.choice.Blueprint = request
	}
	plan, err := p.mapPlan(s, catalog, args[0])
	if mistakes, isInMap := errors.AsType[kinds.Findings](err); isInMap {
		return p.show(s, &drift.Preview{Findings: mistakes})
	} else if err != nil {
		return err
	}
	preview, err := withProgress(s, "Comparing", func() (*drift.Preview, error) {
		return catalog.PreviewPlan(s.ctx, plan, p.choice.Blueprint)
	})
	if err != nil {
		return err
	}
	preview.Findings.FailOn(p.failOn)
	return p.show(s, preview)
}

// mapPlan maps the plan in this process, so that none of its secrets go to a server.
func (p *previewOptions) mapPlan(s *session, catalog backend.Scans, path string) (*mapping.MappedPlan, error) {
	plan := s.process.Stdin
	if path != source.Stdin {
		file, err := os.Open(path)
		if err != nil {
			return nil, fmt.Errorf("cannot read the plan: %w", err)
		}
		defer file.Close()
		plan = file
	}
	setup, err := catalog.DriftSetup(s.ctx, p.choice.Blueprint != nil)
	if err != nil {
		return nil, err
	}
	defer s.progress("Reading the plan")()
	return setup.MapPlan(s.ctx, plan, p.choice)
}

func (p *previewOptions) show(s *session, preview *drift.Preview) (err error) {
	s.locateFindings(preview.Findings)
	markdown := func(footer views.Footer) *views.Markdown {
		return views.PreviewMarkdown(preview, s.files.Line, footer)
	}
	if s.flags.isText() {
		s.out.DriftPreview(preview)
		s.report(preview.Findings)
		s.out.PreviewVerdict(preview)
	} else {
		err = s.show(preview, func(t *views.Text) { t.Printf("%s", markdown(p.comment.footer(s)).Render(0)) })
		s.report(preview.Findings)
	}
	err = cmp.Or(p.comment.post(s, preview.Findings, markdown), failIf(preview.Findings.Has(kinds.Error), err))
	if err == nil && p.detailedExitCode && preview.HasDrift() {
		return exitCode(exitChanges)
	}
	return err
}
