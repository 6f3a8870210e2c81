package drift

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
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

// Selection is the events to change, all together or not at all.
type Selection struct {
	IDs []string `json:"ids,omitzero"` // or unique prefixes
	All *Filter  `json:"all,omitzero"` // instead of IDs; its status and limit are not used
	// Shown, if set, has the Fingerprint of each of the IDs as a page showed it. A page can be hours old, so the
	// selection is refused if a scan has since put other values into an event.
	Shown map[string]string `json:"-"`
}

// Fingerprint identifies the values of an event.
func Fingerprint(catalog, actual value.Value) string {
	sum := sha256.Sum256(value.List(catalog, actual).AppendJSON(nil))
	return hex.EncodeToString(sum[:12])
}

// checkShown refuses an event that is no longer as a page showed it, and says what has happened to it.
func (s Selection) checkShown(reader state.Reader, event *state.Event, wanted state.EventStatus, now time.Time) error {
	var since string
	switch status := event.StatusAt(now); {
	case status == wanted && s.Shown[event.ID] == Fingerprint(event.CatalogValue, event.ActualValue):
		return nil
	case status == wanted:
		since = "a scan has found other values for"
	case status == state.Open:
		since = "the snooze has ended for"
	case event.ResolvedBy == Reconciler:
		since = "a scan has found no difference any more in"
	default:
		since = words.Visible(cmp.Or(event.ResolvedBy, event.SnoozedBy, "someone")) + " has " + string(status)
	}
	entities, err := entitiesOf(reader, []*state.Event{event})
	if err != nil {
		return err
	}
	return kinds.Refuse(kinds.Conflict, "nothing was done: since the page was loaded, %s %s of %s",
		since, words.Quote(fieldOf(event).path()), entities[0].Address())
}

// find returns the selected events, which must have a status.
func (s Selection) find(reader state.Reader, env string, wanted state.EventStatus, now time.Time) ([]*state.Event, error) {
	if (s.All != nil) == (len(s.IDs) > 0) {
		return nil, kinds.Refuse(kinds.Malformed, `give either "ids" or "all"`)
	}
	if s.All != nil {
		filter := *s.All
		filter.Status, filter.Limit = wanted, 0
		events, _, err := selectEvents(reader, env, filter, now)
		return events, err
	}
	var events []*state.Event
	chosen := map[string]bool{}
	for _, prefix := range s.IDs {
		event, err := findEvent(reader, env, prefix)
		if kinds.ReasonOf(err) == kinds.NotFound {
			return nil, kinds.Refuse(kinds.NotFound, "no %s event: %s", wanted, err)
		} else if err != nil {
			return nil, err
		}
		if s.Shown != nil {
			if err := s.checkShown(reader, event, wanted, now); err != nil {
				return nil, err
			}
		}
		if event.StatusAt(now) != wanted {
			return nil, kinds.Refuse(kinds.NotFound, "no %s event %s: it is %s",
				wanted, words.ShortID(event.ID), describeStatus(event, now))
		}
		if !chosen[event.ID] {
			chosen[event.ID] = true
			events = append(events, event)
		}
	}
	return events, nil
}

func describeStatus(event *state.Event, now time.Time) string {
	switch status := event.StatusAt(now); {
	case status == state.Snoozed:
		return "snoozed until " + event.SnoozedUntil.Format(time.RFC3339) + `; "terrantula drift wake" ends that`
	case event.ResolvedBy == Reconciler:
		return ClosedByScan
	default:
		return string(status)
	}
}

// change edits the selected events, stores them and returns them.
func (s Selection) change(
	tx state.Tx, env string, wanted state.EventStatus, now time.Time, edit func([]*state.Event) error,
) ([]Event, error) {
	events, err := s.find(tx, env, wanted, now)
	if err != nil || len(events) == 0 {
		return nil, err
	}
	if err := edit(events); err != nil {
		return nil, err
	}
	if err := tx.Write(&state.Batch{Events: state.Writes[state.Event]{Put: events}}); err != nil {
		return nil, err
	}
	return presentEvents(tx, env, events, now)
}

// Snooze hides open events for a time, which is at most MaxSnooze.
func Snooze(tx state.Tx, env string, selection Selection, duration time.Duration, stamp planner.Stamp) ([]Event, error) {
	if duration <= 0 {
		return nil, kinds.Refuse(kinds.Malformed, "a snooze must last longer than zero")
	}
	until := stamp.Now.Add(min(duration, MaxSnooze)).Truncate(time.Microsecond)
	return selection.change(tx, env, state.Open, stamp.Now, func(events []*state.Event) error {
		for _, event := range events {
			setStatus(event, state.Snoozed, stamp.Now)
			event.SnoozedUntil, event.SnoozedBy = until, stamp.Actor
		}
		return nil
	})
}

// Wake ends the snooze of events.
func Wake(tx state.Tx, env string, selection Selection, stamp planner.Stamp) ([]Event, error) {
	return selection.change(tx, env, state.Snoozed, stamp.Now, func(events []*state.Event) error {
		for _, event := range events {
			setStatus(event, state.Open, stamp.Now)
		}
		return nil
	})
}

// Reapply records that the infrastructure should go back to the catalog's values.
func Reapply(tx state.Tx, env string, selection Selection, stamp planner.Stamp) ([]Event, error) {
	return selection.change(tx, env, state.Open, stamp.Now, func(events []*state.Event) error {
		for _, event := range events {
			resolveEvent(event, state.Reapplied, stamp.Actor, stamp.Now)
		}
		return nil
	})
}

// setStatus changes an event's status, and ends any snooze.
func setStatus(event *state.Event, status state.EventStatus, at time.Time) {
	event.Status, event.UpdatedAt = status, at
	event.SnoozedUntil, event.SnoozedBy = time.Time{}, ""
}

// endExpiredSnooze opens an event whose snooze has run out.
func endExpiredSnooze(event *state.Event, now time.Time) {
	if event.Status != event.StatusAt(now) {
		setStatus(event, state.Open, event.SnoozedUntil)
	}
}

func resolveEvent(event *state.Event, status state.EventStatus, by string, now time.Time) {
	setStatus(event, status, now)
	event.ResolvedBy = by
}
