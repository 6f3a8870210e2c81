package command

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"terrantula/command/backend"
	"terrantula/command/reconcile"
	"terrantula/command/views"
	"terrantula/config"
	"terrantula/config/kinds"
	"terrantula/drift"
	"terrantula/drift/source"
	"terrantula/state"
)

var driftScanCommand = definition{
	name:     "drift scan",
	synopsis: "Compare the catalog with Terraform state",
	details: "It opens an event for each property or relationship that differs, and closes those that no longer do. " +
		"If a state cannot be read completely, nothing changes for that state. " +
		"The other states are still scanned, and the exit code is 1.",
	example: "terrantula drift scan\ntofu state pull | terrantula drift scan -state - -map aws_eks_cluster=Cluster",
	setup: func(f *flags) action {
		scan := &scanOptions{}
		scan.states.declare(f)
		f.toggle(&scan.dryRun, "dry-run", "Show what a scan finds, and write nothing.")
		f.failOnFlag(&scan.failOn, "Record the scan, and then exit with 1 if it gave the warning with this `CODE`, "+
			"such as unmanaged.", drift.WarningCodes)
		f.toggle(&scan.detailedExitCode, "detailed-exitcode",
			"Exit with 2 if there are open events or missing entities.")
		f.toggle(&scan.watching, "watch",
			"Keep scanning, every 15 minutes or at the blueprint's drift_interval_seconds, until interrupted.")
		f.formatFlag("text", "json", "markdown")
		scan.comment.declare(f, "drift")
		return scan.comment.postingErrors("Drift scan", withBackend(scan.run))
	},
}

type scanOptions struct {
	states           stateFlags
	comment          commenter
	failOn           []kinds.Code
	dryRun           bool
	detailedExitCode bool
	watching         bool
}

func (sc *scanOptions) run(s *session, catalog backend.Scans, _ []string) error {
	if sc.watching {
		return sc.watch(s, catalog)
	}
	return sc.once(s, catalog)
}

// watch scans until it is interrupted. Like a server, it carries on after a scan that fails. The exception is a
// first scan that cannot start: the command is then set up wrongly, and waiting will not help.
func (sc *scanOptions) watch(s *session, catalog backend.Scans) error {
	const recheck = 10 * time.Second // how often the interval is read again
	if !s.flags.isText() || sc.detailedExitCode || sc.comment.wanted || len(sc.failOn) > 0 ||
		slices.Contains(sc.states.choice.States, source.Stdin) {
		return errors.New("-watch has no single result, so it does not go with -json, -format, -detailed-exitcode, " +
			"-fail-on, -comment or -state -")
	}
	first := true
	scheduler := reconcile.Scheduler{
		Projects: func(ctx context.Context) []reconcile.Project {
			project := reconcile.Project{Key: s.scope.Project}
			if !first { // the first scan is due at once, whatever the interval
				project.Interval = scanInterval(ctx, catalog, recheck)
			}
			return []reconcile.Project{project}
		},
		Scan: func(ctx context.Context, _ state.ProjectKey) error {
			s.out.Linef("\nScan at %s", time.Now().UTC().Format(time.RFC3339))
			err := sc.once(s, catalog)
			if _, reported := errors.AsType[exitCode](err); err != nil && !reported && ctx.Err() == nil {
				if first {
					return err
				}
				s.diagnostics.Error(err)
			}
			first = false
			s.files = config.Files{} // the files may have changed by the next scan
			s.report(nil)
			return nil
		},
		MaxSleep: recheck,
		Locks:    &reconcile.Locks{},
		Now:      time.Now,
	}
	return scheduler.Run(s.ctx)
}

// scanInterval returns the project's drift interval, or the fallback if the catalog cannot be read.
func scanInterval(ctx context.Context, catalog backend.Scans, fallback time.Duration) time.Duration {
	setup, err := catalog.DriftSetup(ctx, false)
	if err != nil {
		return fallback
	}
	return time.Duration(setup.IntervalSeconds) * time.Second
}

func (sc *scanOptions) once(s *session, catalog backend.Scans) error {
	mapped, err := sc.states.read(s, catalog, false)
	if err != nil {
		return err
	}
	report, err := withProgress(s, "Comparing", func() (*drift.Report, error) {
		return catalog.Scan(s.ctx, mapped, sc.dryRun)
	})
	if err != nil {
		return err
	}
	report.Findings.FailOn(sc.failOn)
	s.files.Narrow(report.Findings)
	scan := views.Scan{
		Report: report, Sources: declaredSources(mapped), DryRun: sc.dryRun,
		Commands: s.commands(), StateArgs: sc.states.args(),
	}
	markdown := func(footer views.Footer) *views.Markdown { return views.ScanMarkdown(scan, s.files.Line, footer) }
	if s.flags.isText() {
		s.out.Scan(scan)
		s.report(scan.UnlistedFindings())
		s.out.Verdict(scan)
	} else {
		err = s.show(report, func(t *views.Text) { t.Printf("%s", markdown(sc.comment.footer(s)).Render(0)) })
		s.report(report.Findings)
	}
	if s.flags.json && sc.dryRun && report.Opened > 0 {
		s.diagnostics.Linef("Dry run: nothing was recorded, so the ids of the new events are not real.")
	}
	err = cmp.Or(sc.comment.post(s, report.Findings, markdown), failIf(report.Findings.Has(kinds.Error), err))
	if err == nil && sc.detailedExitCode && report.HasDrift() {
		return exitCode(exitChanges)
	}
	return err
}
