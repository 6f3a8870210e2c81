package command

import (
	"cmp"

	"terrantula/command/backend"
	"terrantula/command/views"
	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/planner"
)

// review takes a change through the steps that all changes share: plan, show, ask and apply.
type review struct {
	autoApprove, dryRun bool
	summary             bool
	detailedExitCode    bool
	force, partial      bool
	savedTo             string // the file of plan -out, once it is written
	applied             bool
	comment             commenter
}

// change plans or applies one change, depending on DryRun.
type change func(backend.Control) (*planner.Plan, error)

func (r *review) approvalFlags(f *flags) {
	f.toggle(&r.autoApprove, "auto-approve", "Do not ask; plan and write in one transaction.")
	f.toggle(&r.dryRun, "dry-run", "Show the plan and stop.")
}

func (r *review) outputFlags(f *flags) {
	f.toggle(&r.summary, "summary", "Print one line per change instead of a diff.")
	f.formatFlag("text", "json", "markdown", "terraform-json")
}

func (r *review) forceFlag(f *flags) {
	f.toggle(&r.force, "force",
		"Allow removing a state or property that stored data uses. It does not imply -auto-approve.")
}

func (r *review) budgetMemory() {
	if r.dryRun {
		heapBudget.Store(planBudget)
	} else {
		heapBudget.Store(applyBudget)
	}
}

func (r *review) run(s *session, do change) error {
	r.budgetMemory()
	step := func(control backend.Control) (*planner.Plan, error) {
		activity := "Applying"
		if control.DryRun {
			activity = "Planning"
		}
		return withProgress(s, activity, func() (*planner.Plan, error) { return do(control) })
	}
	plan, err := step(backend.Control{DryRun: r.dryRun || !r.autoApprove})
	if err != nil {
		return err
	}
	if r.dryRun || r.autoApprove {
		return r.showResult(s, plan, true)
	}
	if plan.RequiresForce && !r.force {
		plan.Findings = append(plan.Findings, planner.ForceRequired())
	}
	if plan.HasErrors() && (!r.partial || plan.BlocksPartialApply() || len(plan.Changes) == 0) {
		plan.Diff = nil
		return r.showResult(s, plan, true)
	}
	if err := r.confirm(s, plan); err != nil {
		return err
	}
	// No lock was held while the user decided. The digest makes the apply fail if its plan now differs from the
	// one that was shown.
	if plan, err = step(backend.Control{Digest: plan.Digest()}); err != nil {
		return err
	}
	return r.showResult(s, plan, false)
}

func (r *review) confirm(s *session, plan *planner.Plan) error {
	if !s.flags.isText() { // standard output is kept for the result
		r.showPlan(s, s.diagnostics, plan)
	} else {
		r.showPlan(s, s.out, plan)
	}
	if len(plan.Changes) == 0 {
		return nil
	}
	return s.ask("Apply these changes?")
}

// showResult prints the final plan or result, and returns the exit code as an error.
func (r *review) showResult(s *session, plan *planner.Plan, withPlan bool) error {
	r.applied = plan.Applied
	markdown := func(footer views.Footer) *views.Markdown {
		return views.PlanMarkdown(plan, r.options(s), s.files.Line, footer)
	}
	var err error
	if s.flags.isText() {
		r.showText(s, plan, withPlan)
	} else {
		s.locateFindings(plan.Findings)
		err = r.showFormatted(s, plan, markdown)
		s.report(onlyErrors(plan.Findings))
	}
	err = cmp.Or(err, r.comment.post(s, plan.Findings, markdown))
	switch {
	case err != nil:
		return err
	case plan.HasErrors():
		return exitCode(exitError)
	case r.detailedExitCode && len(plan.Changes) > 0:
		return exitCode(exitChanges)
	}
	return nil
}

func (r *review) options(s *session) views.PlanOptions {
	return views.PlanOptions{Env: s.scope.Env, Summary: r.summary, Forced: r.force}
}

func (r *review) showText(s *session, plan *planner.Plan, withPlan bool) {
	if withPlan {
		r.showPlan(s, s.out, plan)
	} else {
		s.locateFindings(plan.Findings)
		if !plan.Applied {
			s.report(onlyErrors(plan.Findings))
		}
	}
	s.out.Outcome(plan)
	if r.savedTo != "" {
		s.out.SavedPlan(plan, r.savedTo, s.commands())
	}
}

func (r *review) showFormatted(s *session, plan *planner.Plan, markdown func(views.Footer) *views.Markdown) error {
	switch {
	case s.flags.json:
		return s.show(plan, nil)
	case s.flags.format == "markdown":
		s.out.Printf("%s", markdown(r.comment.footer(s)).Render(0))
		return nil
	}
	s.wroteJSON = true
	if !views.HasDiff(plan) { // a policy check could wrongly pass an incomplete plan
		return views.TerraformError(s.out, plan.Findings.Error())
	}
	return views.TerraformJSON(s.out, plan, s.scope.Env)
}

// locateFindings points each finding at the exact line that it is about, rather than at its whole item, and sorts them.
func (s *session) locateFindings(findings kinds.Findings) {
	s.files.Narrow(findings)
	findings.Sort()
}

func (r *review) showPlan(s *session, t *views.Text, plan *planner.Plan) {
	s.locateFindings(plan.Findings)
	announcesCreation := func(f kinds.Finding) bool {
		return f.Code == kinds.CodeNewCatalog || f.Code == kinds.CodeNewEnvironment
	}
	shown := views.HasDiff(plan) || r.partial && plan.Diff != nil && !plan.BlocksPartialApply() && len(plan.Changes) > 0
	if announcements := lists.Filter(plan.Findings, announcesCreation); len(announcements) > 0 {
		s.diagnostics.Findings(announcements, nil)
		s.diagnostics.Linef("")
		_ = s.diagnostics.Flush() // finish reports it
	}
	if shown {
		t.Plan(plan, r.options(s))
	}
	s.report(lists.Filter(plan.Findings, func(f kinds.Finding) bool {
		inDiff := shown && f.Severity == kinds.Destructive
		return !announcesCreation(f) && !inDiff
	}))
	if shown {
		s.diagnostics.Skipped(plan.Skipped)
	}
}

// newReview declares the flags of a command that shows a plan and asks first, as apply does.
func newReview(f *flags) *review {
	r := &review{}
	r.approvalFlags(f)
	r.outputFlags(f)
	return r
}
