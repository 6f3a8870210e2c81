package command

import (
	"errors"
	"fmt"
	"strconv"

	"terrantula/command/backend"
	"terrantula/command/views"
	"terrantula/config/words"
	"terrantula/planner"
)

var historyCommand = definition{
	name:     "history",
	args:     "[N]",
	synopsis: "List the project's revisions, or show one as a diff",
	example:  "terrantula history -limit 10\nterrantula history -entity Tenant/acme -since 7d\nterrantula history 1 -summary",
	setup: func(f *flags) action {
		var filter backend.RevisionFilter
		var summary bool
		f.limitFlag(&filter.Limit)
		f.text(&filter.Entity, "entity", "List only those that changed the entity `TYPE/NAME` or one of its relationships.")
		f.timestamp(&filter.Since, "since", "List only those since `WHEN`: a time, a date, or how long ago, such as 7d.")
		f.toggle(&summary, "summary", "Print one line per change instead of a diff.")
		f.jsonFlag()
		return withBackend(func(s *session, catalog backend.History, args []string) error {
			switch {
			case len(args) == 0 && summary, len(args) > 0 && filter != backend.RevisionFilter{}:
				return errors.New("-limit, -entity and -since go with the list, and -summary with one revision's number")
			case len(args) == 0:
				revisions, err := catalog.Revisions(s.ctx, filter)
				return present(s, revisions, err, (*views.Text).Revisions)
			}
			number, err := parseRevision(args[0])
			if err != nil {
				return err
			}
			diff, err := catalog.Revision(s.ctx, number)
			return present(s, diff, err, func(t *views.Text, diff *backend.RevisionDiff) { t.Revision(diff, summary) })
		})
	},
}

var rollbackCommand = definition{
	name:     "rollback",
	args:     "N",
	synopsis: "Restore the schema and this environment to a revision",
	details: "It shows the plan and asks first, and the rollback is recorded as a new revision. " +
		"It is refused if it would alter another environment's data, except to take back a move of the schema. " +
		"Secret values and drift events are not restored.",
	example: "terrantula rollback 1 -dry-run",
	setup: func(f *flags) action {
		r := newReview(f)
		r.forceFlag(f)
		return withBackend(func(s *session, catalog backend.History, args []string) error {
			number, err := parseRevision(args[0])
			if err != nil {
				return err
			}
			return r.run(s, func(control backend.Control) (*planner.Plan, error) {
				return catalog.Rollback(s.ctx, number, r.force, control)
			})
		})
	},
}

func parseRevision(text string) (uint64, error) {
	number, err := strconv.ParseUint(text, 10, 62)
	if err != nil || number == 0 {
		return 0, fmt.Errorf(`%s is not a revision; they are numbered from 1, and "terrantula history" lists them`,
			words.Quote(text))
	}
	return number, nil
}
