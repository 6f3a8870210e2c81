package browse

import (
	"context"
	"slices"

	"terrantula/command/backend"
	"terrantula/config/lists"
	"terrantula/drift"
	"terrantula/state"
)

// Card is what is shown and resolved as one change: an event, or the events of a resource that has been replaced.
type Card []drift.Event

// Inbox is a page of drift events.
type Inbox struct {
	Cards   []Card
	ByID    bool                // there are too many open events to sort them by when they were first seen
	Next    *state.EventCursor  // where the next page starts, if there is one
	Actions map[string][]string // by entity type, those that can put an entity back
}

// MaxSortedEvents is the most open events that are read just to sort them.
const MaxSortedEvents = 5000

// Inbox returns up to filter.Limit cards, in an order that a scan does not change. A replacement is whole on the page
// that has its first event.
func (c Catalog) Inbox(ctx context.Context, filter drift.Filter) (*Inbox, error) {
	return read(ctx, c, func(s snapshot) (*Inbox, error) {
		inbox := &Inbox{Actions: backend.InstanceActions(s.View)}
		limit := filter.Limit
		open, err := s.Reader.CountOpenEvents(s.Env, s.Now)
		if err != nil {
			return nil, err
		}
		inbox.ByID = open > MaxSortedEvents && filter.Entity == "" &&
			(filter.Status == state.Open || filter.Status == "")
		if filter.After.ID != "" { // a later page keeps the order of the first
			inbox.ByID = filter.After.DetectedAt.IsZero()
		}
		filter.Order = drift.ByFirstDetection
		if inbox.ByID {
			filter.Order = drift.ByID
		}
		replaced := map[string][]drift.Event{} // by entity id
		for more := true; more; {
			filter.Limit *= 2 // a page may need many more events than it has cards
			page, err := drift.List(s.Reader, s.Env, filter, s.Now)
			if err != nil {
				return nil, err
			}
			for _, event := range page.Events {
				card, err := s.cardOf(event, filter, replaced)
				switch {
				case err != nil:
					return nil, err
				case card[0].ID != event.ID:
				case len(inbox.Cards) == limit:
					inbox.Next = &filter.After
					return inbox, nil
				default:
					inbox.Cards = append(inbox.Cards, card)
				}
				filter.After = filter.Order.CursorOf(&event)
			}
			more = page.More
		}
		return inbox, nil
	})
}

// cardOf returns an event's card, in the filter's order. It keeps the events that it reads in cache.
func (s snapshot) cardOf(event drift.Event, filter drift.Filter, cache map[string][]drift.Event) (Card, error) {
	if !event.Replaced {
		return Card{event}, nil
	}
	if cache[event.EntityID] == nil {
		filter.Entity, filter.After, filter.Limit = event.EntityID, state.EventCursor{}, 0
		page, err := drift.List(s.Reader, s.Env, filter, s.Now)
		if err != nil {
			return nil, err
		}
		cache[event.EntityID] = page.Events
	}
	card := lists.Filter(cache[event.EntityID], func(other drift.Event) bool {
		return other.Replaced && other.EntityID == event.EntityID && other.Source == event.Source &&
			other.ResourceAddress == event.ResourceAddress && other.Status == event.Status &&
			(event.Status == state.Open || other.UpdatedAt.Equal(event.UpdatedAt)) // resolved together
	})
	if !slices.ContainsFunc(card, func(other drift.Event) bool { return other.ID == event.ID }) {
		return Card{event}, nil // another entity has this one's id for a name
	}
	return card, nil
}

// InstanceActions returns, by entity type, the Actions that run on one entity.
func (c Catalog) InstanceActions(ctx context.Context) (map[string][]string, error) {
	return read(ctx, c, func(s snapshot) (map[string][]string, error) { return backend.InstanceActions(s.View), nil })
}
