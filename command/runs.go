package command

import (
	"slices"

	"terrantula/command/backend"
	"terrantula/command/views"
	"terrantula/state"
)

var runsListCommand = definition{
	name:     "runs list",
	synopsis: "List the runs of Actions, newest first",
	example:  "terrantula runs list -limit 10",
	setup: func(f *flags) action {
		var limit int
		f.limitFlag(&limit)
		f.jsonFlag()
		return withBackend(func(s *session, catalog backend.Actions, _ []string) error {
			runs, err := catalog.Runs(s.ctx, limit)
			return present(s, runs, err, (*views.Text).Runs)
		})
	},
}

var runsShowCommand = definition{
	name:     "runs show",
	args:     "ID",
	synopsis: "Show one run",
	details:  "ID may be any unique prefix of the id.",
	example:  "terrantula runs show 3f9c2a1e",
	setup: func(f *flags) action {
		f.jsonFlag()
		return withBackend(func(s *session, catalog backend.Actions, args []string) error {
			run, err := catalog.Run(s.ctx, args[0])
			return present(s, run, err, (*views.Text).Run)
		})
	},
}

var runsSyncCommand = definition{
	name:     "runs sync",
	synopsis: "Advance the unfinished runs",
	details: "It polls pull requests, resumes what a crash interrupted, and ends what has timed out, " +
		"as a server does continuously. " +
		"It exits with 1 if a run cannot advance, for example because the forge does not respond.",
	example: "terrantula runs sync",
	setup: func(f *flags) action {
		f.jsonFlag()
		return withBackend(func(s *session, catalog backend.Actions, _ []string) error {
			runs, err := withProgress(s, "Syncing", func() ([]backend.Run, error) { return catalog.SyncRuns(s.ctx) })
			return failIf(slices.ContainsFunc(runs, isBlocked), present(s, runs, err, (*views.Text).Runs))
		})
	},
}

var runsCancelCommand = definition{
	name:     "runs cancel",
	args:     "ID",
	synopsis: "Stop a run, and close its pull request",
	details: "If the pull request has already been merged, the run succeeds instead. " +
		"Runs that share the pull request end with it. " +
		"It exits with 1 if the run ends with an error, for example because the pull request could not be closed.",
	example: "terrantula runs cancel 3f9c2a1e",
	setup: func(f *flags) action {
		f.jsonFlag()
		return withBackend(func(s *session, catalog backend.Actions, args []string) error {
			run, err := withProgress(s, "Cancelling", func() (backend.Run, error) {
				return catalog.CancelRun(s.ctx, args[0])
			})
			return failIf(run.Error != nil, present(s, run, err, func(t *views.Text, run backend.Run) {
				t.RunOutcome(run, s.commands())
			}))
		})
	},
}

func isBlocked(run backend.Run) bool {
	return run.Error != nil && (run.Status == state.Pending || run.Status == state.Running)
}
