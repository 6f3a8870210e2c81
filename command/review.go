package command

import (
	"bufio"
	"errors"
	"slices"
	"strings"

	"terrantula/command/backend"
	"terrantula/command/views"
	"terrantula/config/kinds"
	"terrantula/planner"
)

// review is the way that every change goes: plan, show, ask, apply.
type review struct {
	autoApprove, dryRun bool
	summary             bool
	detailedExitCode    bool
	force, partial      bool
}

// change plans or applies one change, as the control says.
type change func(backend.Control) (*planner.Plan, error)

func (r *review) approvalFlags(f *flags) {
	f.toggle(&r.autoApprove, "auto-approve", "Do not ask; plan and write in one transaction.")
	f.toggle(&r.dryRun, "dry-run", "Show the plan and stop.")
}

func (r *review) outputFlags(f *flags) {
	f.toggle(&r.summary, "summary", "Print one line per change instead of a diff.")
	f.jsonFlag()
}

func (r *review) run(s *session, do change) (*planner.Plan, error) {
	plan, err := do(backend.Control{DryRun: r.dryRun || !r.autoApprove})
	if err != nil {
		return nil, err
	}
	if r.dryRun || r.autoApprove {
		return plan, r.conclude(s, plan, true)
	}
	if plan.RequiresForce && !r.force {
		plan.Findings = append(plan.Findings, planner.ForceRequired())
	}
	if plan.HasErrors() && (!r.partial || plan.RequiresForce || len(plan.Changes) == 0) {
		plan.Diff = nil
		return plan, r.conclude(s, plan, true)
	}
	// With -json, standard output is kept for the result.
	if s.flags.json {
		r.showPlan(s, s.diagnostics, plan)
	} else {
		r.showPlan(s, s.out, plan)
	}
	if len(plan.Changes) > 0 {
		if err := s.ask("Apply these changes?"); err != nil {
			return nil, err
		}
	}
	// No lock was held meanwhile, so the apply is held to what was shown.
	if plan, err = do(backend.Control{Digest: plan.Digest()}); err != nil {
		return nil, err
	}
	return plan, r.conclude(s, plan, false)
}

// conclude prints the final plan or result, and returns the exit code as an error.
func (r *review) conclude(s *session, plan *planner.Plan, withPlan bool) error {
	if s.flags.json || !withPlan {
		s.narrow(plan.Findings)
	}
	err := s.show(plan, func(t *views.Text) {
		if withPlan {
			r.showPlan(s, t, plan)
		}
		t.Outcome(plan)
	})
	if s.flags.json || !withPlan && !plan.Applied {
		s.report(errorsAmong(plan.Findings))
	}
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

// narrow moves findings from their item to the line that they are about.
func (s *session) narrow(findings kinds.Findings) {
	s.files.Narrow(findings)
	findings.Sort()
}

func (r *review) showPlan(s *session, t *views.Text, plan *planner.Plan) {
	s.narrow(plan.Findings)
	isNews := func(f kinds.Finding) bool {
		return f.Code == kinds.CodeNewCatalog || f.Code == kinds.CodeNewEnvironment
	}
	shown := r.partial && len(plan.Changes) > 0 || !slices.ContainsFunc(plan.Findings, hidesPlan)
	if news := filter(plan.Findings, isNews); len(news) > 0 {
		s.diagnostics.Findings(news, nil)
		s.diagnostics.Linef("")
		_ = s.diagnostics.Flush() // finish reports it
	}
	if shown {
		t.Plan(plan, views.PlanOptions{Env: s.scope.Env, Summary: r.summary, Forced: r.force})
	}
	s.report(filter(plan.Findings, func(f kinds.Finding) bool { return !isNews(f) && (f.Severity != kinds.Destructive || !shown) }))
	if shown {
		s.diagnostics.Skipped(plan.Skipped)
	}
}

// hidesPlan reports whether an error leaves the changes too incomplete to be worth reading.
func hidesPlan(f kinds.Finding) bool {
	return f.Severity == kinds.Error && f.Code != kinds.CodePreventDestroy && f.Code != kinds.CodeForceRequired
}

// ask returns nil only if the answer on standard input is yes.
func (s *session) ask(question string) error {
	_ = s.out.Flush() // finish reports it
	s.diagnostics.Printf("\n%s Only \"yes\" is accepted: ", question)
	_ = s.diagnostics.Flush()
	answered := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(s.process.Stdin).ReadString('\n') // what came before the end counts
		answered <- line
	}()
	var answer string
	select {
	case answer = <-answered:
	case <-s.ctx.Done():
	}
	if !isTerminal(s.process.Stdin) || !strings.HasSuffix(answer, "\n") {
		s.diagnostics.Linef("")
	}
	switch {
	case s.ctx.Err() != nil:
		return s.ctx.Err()
	case answer == "":
		return errors.New("there was no answer on standard input, so nothing was written; to go ahead without being asked, add -auto-approve")
	case strings.TrimSpace(answer) != "yes":
		return errors.New("cancelled; nothing was written")
	}
	return nil
}

// reviewed declares the flags of a command that asks like apply.
func reviewed(f *flags) *review {
	r := &review{}
	r.approvalFlags(f)
	r.outputFlags(f)
	return r
}
