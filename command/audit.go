package command

import (
	"cmp"

	"terrantula/command/backend"
	"terrantula/command/views"
	"terrantula/config/kinds"
	"terrantula/planner"
)

var auditCommand = definition{
	name:     "audit",
	synopsis: "Check every entity against its rules and limits",
	details:  "It reads the catalog, not the blueprint, and changes nothing.",
	example:  "terrantula audit -detailed-exitcode",
	setup: func(f *flags) action {
		options := &auditOptions{}
		f.toggle(&options.detailedExitCode, "detailed-exitcode",
			"Exit with 2 if an entity fails a rule or a limit is exceeded.")
		f.formatFlag("text", "json", "markdown")
		options.comment.declare(f, "audit")
		return options.comment.postingErrors("Audit", withBackend(options.run))
	},
}

type auditOptions struct {
	comment          commenter
	detailedExitCode bool
}

func (o *auditOptions) run(s *session, catalog backend.Entities, _ []string) error {
	audit, err := withProgress(s, "Checking", func() (*planner.Audit, error) { return catalog.Audit(s.ctx) })
	if err != nil {
		return err
	}
	markdown := func(footer views.Footer) *views.Markdown { return views.AuditMarkdown(audit, footer) }
	err = s.show(audit, func(t *views.Text) {
		if s.flags.isText() {
			t.Audit(audit)
		} else {
			t.Printf("%s", markdown(o.comment.footer(s)).Render(0))
		}
	})
	s.report(onlyErrors(audit.Findings))
	err = cmp.Or(o.comment.post(s, audit.Findings, markdown), failIf(audit.Findings.Has(kinds.Error), err))
	if err == nil && o.detailedExitCode && audit.HasFailures() {
		return exitCode(exitChanges)
	}
	return err
}
