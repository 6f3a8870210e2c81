package drift

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/planner"
	"terrantula/state"
)

// The length of a page of events.
const (
	DefaultLimit = 100
	MaxLimit     = 500
)

// Filter selects events. Empty fields select all.
type Filter struct {
	Status     state.EventStatus `json:"-"`
	EntityType string            `json:"kind,omitzero"`
	Entity     string            `json:"entityId,omitzero"` // a name or an id
	Since      time.Time         `json:"since,omitzero"`
	Limit      int               `json:"-"`
	Order      Order             `json:"-"`
	After      state.EventCursor `json:"-"` // a position in that order
	// ClosedByScan, if set, selects only the events that a scan closed, or only the others.
	ClosedByScan *bool `json:"-"`
}

// admits tests what can be tested without the event's entity.
func (f Filter) admits(event *state.Event, now time.Time) bool {
	return (f.Status == "" || event.StatusAt(now) == f.Status) && !event.DetectedAt.Before(f.Since) &&
		(f.ClosedByScan == nil || *f.ClosedByScan == (event.ResolvedBy == Reconciler))
}

// candidates yields, in the filter's order, the events that the indexes select for it.
func (f Filter) candidates(reader state.Reader, env string) iter.Seq2[*state.Event, error] {
	switch {
	case f.Entity != "":
		return eventsOfEntity(reader, env, f)
	case f.Order == ByID:
		return reader.EventsByID(env, f.After.ID)
	case f.Order == ByFirstDetection:
		after := f.After
		f.Order, f.After = ByDetection, state.EventCursor{}
		return byFirstDetection(f.candidates(reader, env), after)
	}
	onlyLive := f.Status == state.Open || f.Status == state.Snoozed
	return reader.Events(state.EventQuery{Env: env, Live: onlyLive, Since: f.Since, After: f.After})
}

// Page is one page of a list of events.
type Page struct {
	Events []Event
	More   bool
}

// List returns the events that a filter selects, newest first.
func List(reader state.Reader, env string, f Filter, now time.Time) (Page, error) {
	stored, more, err := selectEvents(reader, env, f, now)
	if err != nil {
		return Page{}, err
	}
	events, err := presentEvents(reader, env, stored, now)
	return Page{events, more}, err
}

func selectEvents(
	reader state.Reader, env string, f Filter, now time.Time,
) (selected []*state.Event, more bool, err error) {
	// The type is on the entity, so events are gathered in batches and their entities read together.
	var pending []*state.Event
	flush := func() error {
		ofType, err := eventsOfType(reader, pending, f.EntityType)
		selected = append(selected, ofType...)
		pending = nil
		return err
	}
	for event, err := range f.candidates(reader, env) {
		if err != nil {
			return nil, false, err
		}
		if f.admits(event, now) {
			pending = append(pending, event)
		}
		if len(pending) > cmp.Or(f.Limit, batchSize) {
			if err := flush(); err != nil {
				return nil, false, err
			}
		}
		if f.Limit > 0 && len(selected) > f.Limit {
			break
		}
	}
	if err := flush(); err != nil {
		return nil, false, err
	}
	if f.Limit > 0 && len(selected) > f.Limit {
		return selected[:f.Limit], true, nil
	}
	return selected, false, nil
}

// eventsOfType keeps the events whose entity has the type, or all if that is "".
func eventsOfType(reader state.Reader, events []*state.Event, entityType string) ([]*state.Event, error) {
	if entityType == "" {
		return events, nil
	}
	entities, err := entitiesOf(reader, events)
	if err != nil {
		return nil, err
	}
	var kept []*state.Event
	for i, entity := range entities {
		if entity.Type == entityType {
			kept = append(kept, events[i])
		}
	}
	return kept, nil
}

func eventsOfEntity(reader state.Reader, env string, f Filter) iter.Seq2[*state.Event, error] {
	return func(yield func(*state.Event, error) bool) {
		entities, err := planner.FindEntities(reader, env, "", f.Entity)
		var events []*state.Event
		for i := 0; err == nil && i < len(entities); i++ {
			var own []*state.Event
			own, err = reader.EventsOf([]string{entities[i].ID})
			events = append(events, own...)
		}
		if err != nil {
			yield(nil, err)
			return
		}
		slices.SortFunc(events, func(a, b *state.Event) int {
			return newestFirst(f.Order.cursorOf(a), f.Order.cursorOf(b))
		})
		for _, event := range events {
			isPastCursor := f.After.ID == "" || newestFirst(f.After, f.Order.cursorOf(event)) < 0
			if isPastCursor && !yield(event, nil) {
				return
			}
		}
	}
}

// Get returns the event whose id starts with prefix.
func Get(reader state.Reader, env, prefix string, now time.Time) (Event, error) {
	stored, err := findEvent(reader, env, prefix)
	if err != nil {
		return Event{}, err
	}
	events, err := presentEvents(reader, env, []*state.Event{stored}, now)
	if err != nil {
		return Event{}, err
	}
	return events[0], nil
}

func findEvent(reader state.Reader, env, prefix string) (*state.Event, error) {
	const shown = 5
	prefix = strings.ToLower(prefix)
	if prefix == "" || strings.Trim(prefix, "0123456789abcdef-") != "" {
		return nil, kinds.Refuse(kinds.NotFound, `%s is not an event's id; "terrantula drift list" shows the ids`,
			value.Brief(value.Text(prefix)))
	}
	matches, err := reader.EventsByPrefix(env, prefix, shown)
	switch {
	case err != nil:
		return nil, err
	case len(matches) == 0:
		return nil, kinds.Refuse(kinds.NotFound, `environment %s has no drift event %s; "terrantula drift list" shows the ids`,
			words.Quote(env), prefix)
	case len(matches) == 1:
		return matches[0], nil
	}
	ids := make([]string, len(matches))
	for i, match := range matches {
		ids[i] = match.ID
	}
	return nil, kinds.Refuse(kinds.Conflict, "more than one event starts with %s (%s); give more of the id",
		prefix, strings.Join(ids, ", "))
}
