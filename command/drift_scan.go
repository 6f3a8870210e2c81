package command

import (
	"cmp"

	"terrantula/command/backend"
	"terrantula/command/views"
	"terrantula/drift"
)

var driftScanCommand = definition{
	name:     "drift scan",
	synopsis: "Compare the catalog with Terraform state",
	details: "It opens an event for each property that differs, and closes those that no longer do. " +
		"A state that cannot be read whole changes nothing; the others go on, and the exit code is 1.",
	example: "terrantula drift scan\ntofu state pull | terrantula drift scan -state - -map aws_eks_cluster=Cluster",
	setup: func(f *flags) action {
		scan := &scanning{}
		scan.states.declare(f)
		f.toggle(&scan.detailedExitCode, "detailed-exitcode", "Exit with 2 if there are open events or missing entities.")
		f.formatFlag("text", "json", "markdown")
		scan.comment.declare(f, "drift")
		return scan.comment.around("Drift scan", withBackend(scan.run))
	},
}

type scanning struct {
	states           stateFlags
	comment          commenter
	detailedExitCode bool
}

func (sc *scanning) run(s *session, catalog *backend.Local, _ []string) error {
	readings, err := sc.states.observe(s, catalog, false)
	if err != nil {
		return err
	}
	report, err := during(s, "Comparing", func() (*drift.Report, error) { return catalog.Scan(s.ctx, readings) })
	if err != nil {
		return err
	}
	s.files.Narrow(report.Findings)
	markdown := func(footer views.Footer) *views.Markdown { return views.ScanMarkdown(report, s.files.Line, footer) }
	err = s.conclude(report.Findings, s.show(report, func(t *views.Text) {
		if s.flags.isText() {
			t.Scan(report, s.commands())
		} else {
			t.Printf("%s", markdown(sc.comment.footer(s)).Render(0))
		}
	}))
	err = cmp.Or(sc.comment.post(s, report.Findings, markdown), err)
	if err == nil && sc.detailedExitCode && report.HasDrift() {
		return exitCode(exitChanges)
	}
	return err
}
