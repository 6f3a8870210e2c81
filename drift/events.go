package drift

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/planner"
	"terrantula/state"
)

// Event is a drift event as users and programs see it.
type Event struct {
	ID              string             `json:"id"`
	ProjectID       *string            `json:"projectId"` // null in the default project
	EnvID           string             `json:"envId"`
	EntityID        string             `json:"entityId"`
	EntityName      string             `json:"entityName"`
	EntityTypeName  string             `json:"entityTypeName"`
	FieldPath       string             `json:"fieldPath"`
	CatalogValue    value.Value        `json:"catalogValue"`
	ActualValue     value.Value        `json:"actualValue"`
	Differences     []state.Difference `json:"differences"`
	Source          string             `json:"source"`
	ResourceAddress string             `json:"resourceAddress"`
	Status          state.EventStatus  `json:"status"`
	SnoozedUntil    *time.Time         `json:"snoozedUntil"`
	DetectedAt      time.Time          `json:"detectedAt"`
	FirstDetectedAt time.Time          `json:"firstDetectedAt"`
	UpdatedAt       time.Time          `json:"updatedAt"`
	ResolvedBy      *string            `json:"resolvedBy"`
}

// Entity returns the address of the entity that has drifted.
func (e *Event) Entity() kinds.Address { return kinds.EntityAddress(e.EntityTypeName, e.EntityName) }

// ShortID returns the start of the id, which is what lists show.
func (e *Event) ShortID() string { return words.ShortID(e.ID) }

// endExpiredSnooze opens an event whose snooze has run out.
func endExpiredSnooze(event *state.Event, now time.Time) {
	if event.Status != event.StatusAt(now) {
		event.Status, event.UpdatedAt, event.SnoozedUntil = state.Open, event.SnoozedUntil, time.Time{}
	}
}

func resolveEvent(event *state.Event, status state.EventStatus, by string, now time.Time) {
	event.Status, event.ResolvedBy, event.UpdatedAt, event.SnoozedUntil = status, by, now, time.Time{}
}

// presentEvents joins stored events with their entities, as of now.
func presentEvents(reader state.Reader, env string, stored []*state.Event, now time.Time) ([]Event, error) {
	projectID, envID, err := scopeIDs(reader, env)
	if err != nil {
		return nil, err
	}
	events := make([]Event, 0, len(stored))
	for batch := range slices.Chunk(stored, batchSize) {
		entities, err := entitiesOf(reader, batch)
		if err != nil {
			return nil, err
		}
		for i, record := range batch {
			e := *record
			endExpiredSnooze(&e, now)
			events = append(events, Event{
				ID: e.ID, ProjectID: projectID, EnvID: envID,
				EntityID: e.EntityID, EntityName: entities[i].Name, EntityTypeName: entities[i].Type, FieldPath: e.Field,
				CatalogValue: e.CatalogValue, ActualValue: e.ActualValue, Differences: e.Differences,
				Source: e.Tag, ResourceAddress: e.ResourceAddress, Status: e.Status, SnoozedUntil: orNil(e.SnoozedUntil),
				DetectedAt: e.DetectedAt, FirstDetectedAt: e.FirstDetectedAt, UpdatedAt: e.UpdatedAt, ResolvedBy: orNil(e.ResolvedBy),
			})
		}
	}
	return events, nil
}

func orNil[T comparable](val T) *T {
	if val == *new(T) {
		return nil
	}
	return &val
}

func scopeIDs(reader state.Reader, env string) (projectID *string, envID string, err error) {
	project, err := reader.Project()
	if err != nil || project == nil {
		return nil, "", err
	}
	if project.Key() != state.DefaultProject {
		projectID = &project.ID
	}
	envs, err := reader.Environments()
	for _, stored := range envs {
		if stored.Name == env {
			envID = stored.ID
		}
	}
	return projectID, envID, err
}

func entitiesOf(reader state.Reader, events []*state.Event) ([]*state.Entity, error) {
	ids := make([]string, len(events))
	for i, event := range events {
		ids[i] = event.EntityID
	}
	return state.ExistingEntities(reader, ids)
}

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
	After      state.EventCursor `json:"-"`
}

// Page is one stretch of a list of events.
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

func selectEvents(reader state.Reader, env string, f Filter, now time.Time) (selected []*state.Event, more bool, err error) {
	candidates := reader.Events(state.EventQuery{Env: env, Live: f.Status == state.Open || f.Status == state.Snoozed, Since: f.Since, After: f.After})
	if f.Entity != "" {
		candidates = eventsOfEntity(reader, env, f)
	}
	// The type is on the entity, so events are sifted by it a page at a time.
	var pending []*state.Event
	sift := func() error {
		if f.EntityType != "" {
			entities, err := entitiesOf(reader, pending)
			if err != nil {
				return err
			}
			for i, entity := range entities {
				if entity.Type != f.EntityType {
					pending[i] = nil
				}
			}
		}
		selected, pending = append(selected, lists.Filter(pending, func(e *state.Event) bool { return e != nil })...), nil
		return nil
	}
	for event, err := range candidates {
		if err == nil && (f.Status == "" || event.StatusAt(now) == f.Status) {
			if pending = append(pending, event); len(pending) > cmp.Or(f.Limit, batchSize) {
				err = sift()
			}
		}
		if err != nil {
			return nil, false, err
		}
		if f.Limit > 0 && len(selected) > f.Limit {
			break
		}
	}
	if err := sift(); err != nil {
		return nil, false, err
	}
	if f.Limit > 0 && len(selected) > f.Limit {
		return selected[:f.Limit], true, nil
	}
	return selected, false, nil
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
		slices.SortFunc(events, func(a, b *state.Event) int { return newestFirst(a.Cursor(), b.Cursor()) })
		for _, event := range events {
			if !event.DetectedAt.Before(f.Since) && (f.After.ID == "" || newestFirst(f.After, event.Cursor()) < 0) && !yield(event, nil) {
				return
			}
		}
	}
}

func newestFirst(a, b state.EventCursor) int {
	return cmp.Or(b.DetectedAt.Compare(a.DetectedAt), strings.Compare(a.ID, b.ID))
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
	if prefix = strings.ToLower(prefix); prefix == "" || strings.Trim(prefix, "0123456789abcdef-") != "" {
		return nil, kinds.Refuse(kinds.NotFound, `%s is not an event's id; "terrantula drift list" shows the ids`, value.Brief(value.Text(prefix)))
	}
	matches, err := reader.EventsByPrefix(env, prefix, shown)
	switch {
	case err != nil:
		return nil, err
	case len(matches) == 0:
		return nil, kinds.Refuse(kinds.NotFound, `environment %s has no drift event %s; "terrantula drift list" shows the ids`, words.Quote(env), prefix)
	case len(matches) == 1:
		return matches[0], nil
	}
	ids := make([]string, len(matches))
	for i, match := range matches {
		ids[i] = match.ID
	}
	return nil, kinds.Refuse(kinds.Conflict, "more than one event starts with %s (%s); give more of the id", prefix, strings.Join(ids, ", "))
}
