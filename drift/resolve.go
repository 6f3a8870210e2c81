package drift

import (
	"time"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/planner"
	"terrantula/state"
)

// How long a snooze lasts.
const (
	DefaultSnooze = 24 * time.Hour
	MaxSnooze     = 30 * 24 * time.Hour
)

// Selection is the open events to resolve, together or not at all.
type Selection struct {
	IDs []string `json:"ids,omitzero"` // or unique prefixes
	All *Filter  `json:"all,omitzero"` // instead of IDs; its status and limit are not used
}

func (s Selection) find(reader state.Reader, env string, now time.Time) ([]*state.Event, error) {
	if (s.All != nil) == (len(s.IDs) > 0) {
		return nil, kinds.Refuse(kinds.Malformed, `give either "ids" or "all"`)
	}
	if s.All != nil {
		f := *s.All
		f.Status, f.Limit = state.Open, 0
		events, _, err := selectEvents(reader, env, f, now)
		return events, err
	}
	var events []*state.Event
	chosen := map[string]bool{}
	for _, prefix := range s.IDs {
		event, err := findEvent(reader, env, prefix)
		if kinds.ReasonOf(err) == kinds.NotFound {
			return nil, kinds.Refuse(kinds.NotFound, "no open event: %s", err)
		} else if err != nil {
			return nil, err
		}
		if status := event.StatusAt(now); status != state.Open {
			detail := ""
			if status == state.Snoozed {
				detail = " until " + event.SnoozedUntil.Format(time.RFC3339)
			}
			return nil, kinds.Refuse(kinds.NotFound, "no open event %s: it is %s%s", words.ShortID(event.ID), status, detail)
		}
		if !chosen[event.ID] {
			chosen[event.ID], events = true, append(events, event)
		}
	}
	return events, nil
}

// resolve changes the selected events, stores them and returns them.
func (s Selection) resolve(tx state.Tx, env string, now time.Time, change func([]*state.Event) error) ([]Event, error) {
	events, err := s.find(tx, env, now)
	if err != nil || len(events) == 0 {
		return nil, err
	}
	if err := change(events); err != nil {
		return nil, err
	}
	if err := tx.Write(&state.Batch{Events: state.Writes[state.Event]{Put: events}}); err != nil {
		return nil, err
	}
	return presentEvents(tx, env, events, now)
}

// Snooze hides events for a time, which is clamped to MaxSnooze.
func Snooze(tx state.Tx, env string, selection Selection, duration time.Duration, stamp planner.Stamp) ([]Event, error) {
	if duration <= 0 {
		return nil, kinds.Refuse(kinds.Malformed, "a snooze must last longer than zero")
	}
	return selection.resolve(tx, env, stamp.Now, func(events []*state.Event) error {
		for _, event := range events {
			event.Status, event.UpdatedAt = state.Snoozed, stamp.Now
			event.SnoozedUntil = stamp.Now.Add(min(duration, MaxSnooze)).Truncate(time.Microsecond)
		}
		return nil
	})
}

// Reapply records that the infrastructure should go back to the catalog's values.
func Reapply(tx state.Tx, env string, selection Selection, stamp planner.Stamp) ([]Event, error) {
	return selection.resolve(tx, env, stamp.Now, func(events []*state.Event) error {
		for _, event := range events {
			resolveEvent(event, state.Reapplied, stamp.Actor, stamp.Now)
		}
		return nil
	})
}

// Acceptance is the result of accepting events.
type Acceptance struct {
	Events []Event `json:"events"`
	// Declared lists the accepted fields that a blueprint declares, and that its next apply would undo.
	Declared []Accepted `json:"declared"`
}

// Accepted is a property whose value in the catalog came from an accept.
type Accepted struct {
	Entity   kinds.Address `json:"address"`
	Property string        `json:"property"`
	Value    value.Value   `json:"value"`
	Event    string        `json:"eventId"`
}

// Accept writes the events' actual values into their entities, through the planner, as one revision.
func Accept(tx state.Tx, project state.ProjectKey, env string, selection Selection, stamp planner.Stamp) (*Acceptance, error) {
	acceptance := &Acceptance{}
	var err error
	acceptance.Events, err = selection.resolve(tx, env, stamp.Now, func(events []*state.Event) error {
		input, err := acceptance.patches(tx, env, events)
		if err != nil {
			return err
		}
		input.Project = project
		plan, err := planner.Apply(tx, input, stamp)
		if err != nil {
			return err
		}
		if !plan.Applied {
			return kinds.Refuse(kinds.Invalid, "nothing was accepted, because %s cannot take the value. %s", plan.Failed[0].Address, plan.Findings)
		}
		for _, event := range events {
			resolveEvent(event, state.Accepted, stamp.Actor, stamp.Now)
		}
		return nil
	})
	return acceptance, err
}

func (a *Acceptance) patches(reader state.Reader, env string, events []*state.Event) (planner.Input, error) {
	view, err := planner.NewCatalogView(reader, env)
	if err != nil {
		return planner.Input{}, err
	}
	entities, err := entitiesOf(reader, events)
	if err != nil {
		return planner.Input{}, err
	}
	type field struct {
		entity kinds.Address
		key    string
	}
	values, refs := map[kinds.Address][]value.Member{}, map[field]string{}
	for i, event := range events {
		entity, address := entities[i], entities[i].Address()
		t, held := view.EntityType(entity.Type).TypeOf(event.Field), entity.Properties.Get(event.Field)
		if !t.Same(held, event.CatalogValue) {
			return planner.Input{}, kinds.Refuse(kinds.Conflict, "event %s is out of date: %s of %s was %s when it was scanned, and is now %s; scan again",
				words.ShortID(event.ID), words.Quote(event.Field), address, value.Brief(event.CatalogValue), value.Brief(held))
		}
		val := convertObserved(t, parseIgnore(event.Ignore).under(event.Field).restoreIgnored(t, event.ActualValue, held))
		values[address] = append(values[address], value.Member{Key: event.Field, Value: val})
		refs[field{address, state.PropertyPrefix + event.Field}] = event.ID
		if mark, _ := entity.PropertyMark(event.Field); mark.Declared {
			a.Declared = append(a.Declared, Accepted{address, event.Field, val, event.ID})
		}
	}
	request := &kinds.Request{Atomic: true}
	for address, members := range values {
		request.Items = append(request.Items, kinds.Declaration{Item: &kinds.Entity{Type: address.Type, Name: address.Name, Properties: value.Object(members...)}})
	}
	return planner.Input{Request: request, Env: env, Patch: &planner.Patch{
		By:  state.ByAccept,
		Ref: func(address kinds.Address, key string) string { return refs[field{address, key}] },
	}}, nil
}
