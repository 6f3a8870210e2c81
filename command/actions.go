package command

import (
	"errors"
	"math"
	"slices"

	"terrantula/command/backend"
	"terrantula/command/views"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/planner/actions"
	"terrantula/state"
)

var actionsListCommand = definition{
	name:     "actions list",
	synopsis: "List the project's Actions",
	example:  "terrantula actions list",
	setup: func(f *flags) action {
		f.jsonFlag()
		return withBackend(func(s *session, catalog backend.Actions, _ []string) error {
			wires, err := catalog.Actions(s.ctx)
			return present(s, wires, err, (*views.Text).Actions)
		})
	},
}

var actionsRunCommand = definition{
	name:     "actions run",
	args:     "NAME",
	synopsis: "Run an Action",
	details: "It shows the placement, the catalog's changes and the files, and asks first. " +
		"A bad parameter, an unset secret or a full cell fails before anything is written or sent. " +
		"With -where, each matching entity gets a run, and all of them start or none does.",
	example: "terrantula actions run OnboardTenant -param customer=hooli -dry-run",
	setup: func(f *flags) action {
		r := &runOptions{}
		f.once(&r.request.Entity, "entity", "Run an instance Action on the entity with this `NAME` or id.",
			`for several entities, use -where, as in -where 'contains(["acme", "globex"], name)'`)
		f.once(&r.where, "where", "Run it on each entity for which `EXPR` is true, in order of name.",
			"join the conditions with &&")
		f.integer(&r.limit, "limit", "With -where, start only the first `N` runs. Default: all.", 1, math.MaxInt32)
		f.pairs("param", "Set a parameter, as `NAME=VALUE`; a list or object is JSON.", func(name, val string) {
			r.request.Parameters = r.request.Parameters.With(value.Normalize(name), value.Text(val))
		})
		f.text(&r.request.Drift, "drift", "Run it for the drift event `ID`, which templates can then use as drift.")
		f.toggle(&r.autoApprove, "auto-approve", "Do not ask.")
		f.toggle(&r.request.DryRun, "dry-run", "Show what it would do, and stop.")
		f.jsonFlag()
		return withBackend(r.run)
	},
}

type runOptions struct {
	request     actions.Request
	where       string
	limit       int
	autoApprove bool
}

func (r *runOptions) run(s *session, catalog backend.Actions, args []string) error {
	r.request.Action = args[0]
	switch {
	case r.where != "" && (r.request.Entity != "" || r.request.Drift != ""):
		return errors.New("-where selects the entities, so it cannot be used with -entity or -drift")
	case r.where != "":
		return r.runBatch(s, catalog)
	case r.limit > 0:
		return errors.New("-limit needs -where; for the first of all entities, use -where true")
	}
	asks := !r.autoApprove && !r.request.DryRun
	if asks {
		if err := r.confirm(s, catalog); err != nil {
			return err
		}
	}
	run, err := withProgress(s, "Running", func() (backend.Run, error) { return catalog.RunAction(s.ctx, r.request) })
	err = present(s, run, err, func(t *views.Text, run backend.Run) {
		if !asks {
			t.Preview(run, s.scope.Env)
			s.report(run.Plan.Findings)
		}
		if !r.request.DryRun {
			t.Linef("")
			t.RunOutcome(run, s.commands())
		}
	})
	return failIf(hasFailed(run), err)
}

func hasFailed(run backend.Run) bool { return run.Status == state.Failed || run.Error != nil }

func (r *runOptions) runBatch(s *session, catalog backend.Actions) error {
	request := actions.BatchRequest{
		Action: r.request.Action, Where: r.where, Limit: r.limit, Parameters: r.request.Parameters,
		DryRun: r.request.DryRun || !r.autoApprove,
	}
	send := func() (*backend.Batch, error) { return catalog.RunBatch(s.ctx, request) }
	batch, err := withProgress(s, "Running", send)
	if err != nil {
		return err
	}
	asks := !r.autoApprove && !r.request.DryRun && len(batch.Runs) > 0
	switch {
	case !s.flags.json:
		s.out.BatchPreview(batch, s.scope.Env)
	case asks: // standard output is kept for the result
		s.diagnostics.BatchPreview(batch, s.scope.Env)
	default:
		s.diagnostics.LeftOut(batch)
	}
	if asks || !s.flags.json {
		s.report(batch.Plan.Findings)
	}
	if asks {
		if err := s.ask("Start " + words.Count(len(batch.Runs), "run") + "?"); err != nil {
			return err
		}
		request.ID, request.Digest, request.DryRun = batch.ID, batch.Digest, false
		batch, err = withProgress(s, "Running", send)
		if err != nil {
			return err
		}
	}
	err = s.show(batch.Runs, func(t *views.Text) {
		if !request.DryRun {
			t.BatchOutcome(batch, s.commands())
		}
	})
	return failIf(slices.ContainsFunc(batch.Runs, hasFailed), err)
}

// confirm shows a preview and asks for approval. It then sets the digest, so that the run is refused if it would
// differ from the preview.
func (r *runOptions) confirm(s *session, catalog backend.Actions) error {
	trial := r.request
	trial.DryRun = true
	preview, err := catalog.RunAction(s.ctx, trial)
	if err != nil {
		return err
	}
	if s.flags.json { // standard output is kept for the result
		s.diagnostics.Preview(preview, s.scope.Env)
	} else {
		s.out.Preview(preview, s.scope.Env)
	}
	s.report(preview.Plan.Findings)
	r.request.ID, r.request.Digest = preview.ID, preview.Digest
	return s.ask("Run it?")
}
