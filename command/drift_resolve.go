package command

import (
	"errors"
	"fmt"

	"terrantula/command/backend"
	"terrantula/command/views"
	"terrantula/drift"
	"terrantula/state"
)

var driftReapplyCommand = definition{
	name:     "drift reapply",
	args:     "[ID...]",
	synopsis: "Record that the infrastructure should go back to the catalog's value",
	details: "It changes no entity and runs nothing. " +
		"If the next scan still sees the difference, it opens a new event.",
	example: "terrantula drift reapply 3f9c2a1e",
	setup: func(f *flags) action {
		return withSelection(f, state.Open, func(s *session, catalog backend.Events, selection drift.Selection) error {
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
		return withSelection(f, state.Open, func(s *session, catalog backend.Events, selection drift.Selection) error {
			events, err := catalog.Snooze(s.ctx, selection, duration)
			return showResolved(s, selection, events, err, (*views.Text).Snoozed)
		})
	},
}

var driftWakeCommand = definition{
	name:     "drift wake",
	args:     "[ID...]",
	synopsis: "End the snooze of drift events",
	details:  `"terrantula drift list -status snoozed" shows their ids.`,
	example:  "terrantula drift wake -all -kind Cluster",
	setup: func(f *flags) action {
		wake := func(s *session, catalog backend.Events, selection drift.Selection) error {
			events, err := catalog.Wake(s.ctx, selection)
			return showResolved(s, selection, events, err, (*views.Text).Woken)
		}
		return withSelection(f, state.Snoozed, wake)
	},
}

// selectionFlags select events of one status.
type selectionFlags struct {
	status state.EventStatus
	all    bool
	filter drift.Filter
}

func newSelectionFlags(f *flags, status state.EventStatus) *selectionFlags {
	sf := &selectionFlags{status: status}
	f.toggle(&sf.all, "all",
		"Select every "+string(status)+" event that matches -kind, -entity and -since, instead of IDs.")
	eventFilterFlags(f, &sf.filter)
	f.jsonFlag()
	return sf
}

func (sf *selectionFlags) selection(s *session, catalog backend.Entities, ids []string) (drift.Selection, error) {
	switch {
	case sf.all == (len(ids) > 0):
		list := s.commands().Line("drift list")
		if sf.status != state.Open {
			list = s.commands().Line("drift list", "-status", string(sf.status))
		}
		return drift.Selection{}, fmt.Errorf(`give either the ids of events or -all; "%s" shows the ids`, list)
	case sf.all:
		warnOfUnknownType(s, catalog, sf.filter)
		return drift.Selection{All: &sf.filter}, nil
	case sf.filter != drift.Filter{}:
		return drift.Selection{}, errors.New("-kind, -entity and -since go with -all, not with ids")
	}
	return drift.Selection{IDs: ids}, nil
}

// withSelection declares the flags that select events, and turns them and the arguments into a Selection.
func withSelection(
	f *flags, status state.EventStatus, resolve func(*session, backend.Events, drift.Selection) error,
) action {
	events := newSelectionFlags(f, status)
	return withBackend(func(s *session, catalog filteredEvents, ids []string) error {
		selection, err := events.selection(s, catalog, ids)
		if err != nil {
			return err
		}
		return resolve(s, catalog, selection)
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
