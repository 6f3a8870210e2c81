package command

import (
	"errors"

	"terrantula/command/backend"
	"terrantula/command/views"
	"terrantula/drift"
)

var driftAcceptCommand = definition{
	name:     "drift accept",
	args:     "[ID...]",
	synopsis: "Write the state's value into the catalog",
	details:  "Several events are accepted together, as one revision, or not at all.",
	example:  "terrantula drift accept 3f9c2a1e -write",
	setup: func(f *flags) action {
		var write bool
		var blueprint blueprintFlags
		f.toggle(&write, "write", "Also put the value into the blueprint, so that the next apply keeps it.")
		blueprint.declare(f)
		return withSelection(f, func(s *session, catalog backend.Events, selection drift.Selection) error {
			if !write && len(blueprint.files)+len(blueprint.vars) > 0 {
				return errors.New("-file, -var and -var-file go with -write")
			}
			acceptance, err := catalog.Accept(s.ctx, selection, false)
			if err != nil {
				return err
			}
			err = showResolved(s, selection, acceptance.Events, nil, (*views.Text).Accepted)
			if err != nil || len(acceptance.Declared) == 0 {
				return err
			}
			if write {
				return writeAccepted(s, &blueprint, acceptance.Declared)
			}
			_ = s.out.Flush() // finish reports it
			s.diagnostics.StaleBlueprintWarning(acceptance.Declared, s.commands())
			return nil
		})
	},
}

var driftReapplyCommand = definition{
	name:     "drift reapply",
	args:     "[ID...]",
	synopsis: "Record that the infrastructure should go back to the catalog's value",
	details: "It changes no entity and runs nothing. " +
		"If the next scan still sees the difference, it opens a new event.",
	example: "terrantula drift reapply 3f9c2a1e",
	setup: func(f *flags) action {
		return withSelection(f, func(s *session, catalog backend.Events, selection drift.Selection) error {
			results, err := catalog.Reapply(s.ctx, selection)
			return showResolved(s, selection, results, err, func(t *views.Text, results []backend.Reapplication) {
				t.Reapplied(results, s.commands())
			})
		})
	},
}

var driftSnoozeCommand = definition{
	name:     "drift snooze",
	args:     "[ID...]",
	synopsis: "Hide drift events for a time",
	details:  "When the time is up they reopen, even if no scan has run.",
	example:  "terrantula drift snooze -all -kind Cluster -for 7d",
	setup: func(f *flags) action {
		duration := drift.DefaultSnooze
		f.duration(&duration, "for", "The `DURATION` to hide them for, such as 6h or 7d; 30d at most. Default: 1d.")
		return withSelection(f, func(s *session, catalog backend.Events, selection drift.Selection) error {
			events, err := catalog.Snooze(s.ctx, selection, duration)
			return showResolved(s, selection, events, err, (*views.Text).Snoozed)
		})
	},
}

// withSelection declares the flags that select events, and turns them and the arguments into a Selection.
func withSelection(f *flags, resolve func(*session, backend.Events, drift.Selection) error) action {
	var all bool
	var filter drift.Filter
	f.toggle(&all, "all", "Select every open event that matches -kind, -entity and -since, instead of IDs.")
	eventFilterFlags(f, &filter)
	f.jsonFlag()
	return withBackend(func(s *session, catalog filteredEvents, ids []string) error {
		switch {
		case all == (len(ids) > 0):
			return errors.New(`give either the ids of events or -all; "terrantula drift list" shows the ids`)
		case all:
			warnOfUnknownType(s, catalog, filter)
			return resolve(s, catalog, drift.Selection{All: &filter})
		case filter != drift.Filter{}:
			return errors.New("-kind, -entity and -since go with -all, not with ids")
		}
		return resolve(s, catalog, drift.Selection{IDs: ids})
	})
}

// showResolved prints the result. In JSON it is an object if the user gave one id, and otherwise an array.
func showResolved[T any](
	s *session, selection drift.Selection, results []T, err error, text func(*views.Text, []T),
) error {
	if err == nil && len(selection.IDs) == 1 {
		return s.show(results[0], func(t *views.Text) { text(t, results) })
	}
	return present(s, results, err, text)
}
