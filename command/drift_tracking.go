package command

import (
	"errors"
	"fmt"

	"terrantula/command/backend"
	"terrantula/command/views"
	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/drift"
	"terrantula/planner"
)

var driftAdoptCommand = definition{
	name:     "drift adopt",
	args:     "[ADDRESS...]",
	synopsis: "Create the entities that a state has and the catalog lacks",
	details: "It reads the states, and creates only the named unmanaged entities, with their relationships. " +
		"An ADDRESS looks like entity.Tenant.acme. It shows the plan and asks first.",
	example: "terrantula drift adopt -all",
	setup: func(f *flags) action {
		var all, force bool
		var states stateFlags
		f.toggle(&all, "all", "Adopt every unmanaged entity, instead of ADDRESSes.")
		states.declare(f)
		overLimitFlag(f, &force)
		r := newReview(f)
		return withBackend(func(s *session, catalog backend.Scans, args []string) error {
			selection, err := selectEntities(args, all, s.commands().Line("drift scan", states.args()...))
			if err != nil {
				return err
			}
			mapped, err := states.read(s, catalog, false)
			if err != nil {
				return err
			}
			return r.run(s, func(control backend.Control) (*planner.Plan, error) {
				return catalog.Adopt(s.ctx, mapped, selection, force, control)
			})
		})
	},
}

var driftForgetCommand = definition{
	name:     "drift forget",
	args:     "[ADDRESS...]",
	synopsis: "Stop tracking missing or unwatched entities",
	details: "They stay in the catalog, and are tracked again if a scan finds them in a state. " +
		"An ADDRESS looks like entity.Tenant.acme.",
	example: "terrantula drift forget -all",
	setup: func(f *flags) action {
		var all bool
		f.toggle(&all, "all", "Forget every missing or unwatched entity, instead of ADDRESSes.")
		f.jsonFlag()
		return withBackend(func(s *session, catalog backend.Scans, args []string) error {
			selection, err := selectEntities(args, all, s.commands().Line("drift status"))
			if err != nil {
				return err
			}
			forgotten, err := catalog.Forget(s.ctx, selection)
			return present(s, forgotten, err, (*views.Text).Forgotten)
		})
	},
}

// selectEntities turns arguments and -all into a selection. listCommand shows the entities to choose from.
func selectEntities(args []string, all bool, listCommand string) (drift.EntitySelection, error) {
	selection := drift.EntitySelection{All: all}
	for _, arg := range args {
		address, err := kinds.ParseAddress(arg)
		if err != nil || address.Kind != kinds.KindEntity {
			// The argument may be a state's URL, given without -state.
			return selection, fmt.Errorf(`%s is not the address of an entity; one looks like entity.Tenant.acme or, `+
				`with quotes for the shell, 'entity.Tenant["a.b"]'`, words.Quote(kinds.PublicLocation(arg)))
		}
		selection.Addresses = append(selection.Addresses, address)
	}
	if all == (len(args) > 0) {
		return selection, errors.New(`give either the addresses of entities or -all; "` + listCommand + `" lists them`)
	}
	return selection, nil
}

var driftStatusCommand = definition{
	name:     "drift status",
	synopsis: "Show which state holds each entity, and when it was last read",
	details: "An entity is current; stale if its state has not been read for 24 hours; " +
		"missing if no state holds it any more; or unwatched if no map or source looks at its resource any more.",
	example: "terrantula drift status",
	setup: func(f *flags) action {
		f.jsonFlag()
		return withBackend(func(s *session, catalog backend.Scans, _ []string) error {
			tracked, err := catalog.DriftStatus(s.ctx)
			if err == nil {
				warnOfFailingSources(s, catalog)
			}
			return present(s, tracked, err, (*views.Text).Tracked)
		})
	},
}

var driftSourcesCommand = definition{
	name:     "drift sources",
	synopsis: "Show whether each drift source can be read",
	details: "A source is ok, failed, or never scanned. " +
		"A scan from your own disk does not clear the failure of a server that cannot read the state.",
	example: "terrantula drift sources",
	setup: func(f *flags) action {
		f.jsonFlag()
		return withBackend(func(s *session, catalog backend.Scans, _ []string) error {
			sources, err := catalog.DriftSources(s.ctx)
			return present(s, sources, err, (*views.Text).Sources)
		})
	},
}

// warnOfFailingSources keeps an empty list or a count of 0 from looking like a fleet without drift.
func warnOfFailingSources(s *session, catalog backend.Scans) {
	switch sources, err := catalog.DriftSources(s.ctx); {
	case err == nil:
		s.diagnostics.FailingSources(sources, s.commands())
	case kinds.ReasonOf(err) != kinds.NotFound: // a server of version 0.1 has no such route
		s.warn("Cannot tell whether a drift source is failing", "%s", words.Sentence(err.Error()))
	}
}
