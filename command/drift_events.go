package command

import (
	"terrantula/command/backend"
	"terrantula/command/views"
	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/drift"
	"terrantula/state"
)

var driftListCommand = definition{
	name:     "drift list",
	synopsis: "List drift events, newest first",
	example:  "terrantula drift list -kind Cluster -since 24h",
	setup: func(f *flags) action {
		filter := drift.Filter{Limit: drift.DefaultLimit}
		status := string(state.Open)
		f.choice(&status, "status",
			"Only events with this `STATUS`.", "open", "snoozed", "accepted", "reapplied", "all")
		eventFilterFlags(f, &filter)
		f.integer(&filter.Limit, "limit", "List only the newest `N`, up to 500. Default: 100.", 1, drift.MaxLimit)
		f.jsonFlag()
		return withBackend(func(s *session, catalog backend.Backend, _ []string) error {
			if status != "all" {
				filter.Status = state.EventStatus(status)
			}
			page, err := catalog.Events(s.ctx, filter)
			if err == nil && len(page.Events) == 0 {
				warnOfUnknownType(s, catalog, filter)
			} else if page.More && s.flags.json { // a JSON array cannot say that there are more
				s.diagnostics.MoreEvents(page)
			}
			if err == nil {
				warnOfFailingSources(s, catalog)
			}
			return present(s, page.Events, err, func(t *views.Text, _ []drift.Event) { t.Events(page, filter.Status) })
		})
	},
}

// filteredEvents is what a command with eventFilterFlags needs. It checks -kind against the entity types.
type filteredEvents interface {
	backend.Events
	backend.Entities
}

func eventFilterFlags(f *flags, filter *drift.Filter) {
	f.text(&filter.EntityType, "kind", "Only events of entities of this `TYPE`.")
	f.text(&filter.EntityType, "entity-type", "The same as -kind `TYPE`.")
	f.text(&filter.Entity, "entity", "Only events of the entity with this `NAME` or id.")
	f.timestamp(&filter.Since, "since",
		"Only events last seen since `WHEN`: a time, a date, or how long ago, such as 24h.")
}

// warnOfUnknownType warns about a mistyped -kind, whose empty result would look like a fleet without drift.
func warnOfUnknownType(s *session, catalog backend.Entities, filter drift.Filter) {
	if filter.EntityType == "" {
		return
	}
	_, err := catalog.Entities(s.ctx, backend.EntityFilter{EntityType: filter.EntityType, Limit: 1})
	if kinds.ReasonOf(err) == kinds.NotFound {
		s.warn("Unknown entity type", "%s", words.Sentence(err.Error()))
	}
}

var driftCountCommand = definition{
	name:     "drift count",
	synopsis: "Count the open drift events",
	example:  "terrantula drift count -json",
	setup: func(f *flags) action {
		f.jsonFlag()
		return withBackend(func(s *session, catalog backend.Backend, _ []string) error {
			count, err := catalog.CountEvents(s.ctx)
			if err == nil {
				warnOfFailingSources(s, catalog)
			}
			return present(s, backend.CountBody{Count: count}, err, func(t *views.Text, _ backend.CountBody) {
				t.Linef("%d", count)
			})
		})
	},
}

var driftShowCommand = definition{
	name:     "drift show",
	args:     "ID",
	synopsis: "Show one drift event as a diff",
	details:  "ID may be any unique prefix of the id.",
	example:  "terrantula drift show 3f9c2a1e",
	setup: func(f *flags) action {
		f.jsonFlag()
		return withBackend(func(s *session, catalog backend.Events, args []string) error {
			event, err := catalog.Event(s.ctx, args[0])
			return present(s, event, err, func(t *views.Text, event drift.Event) { t.Event(event, s.commands()) })
		})
	},
}
