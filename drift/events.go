package drift

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/drift/mapping"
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
	Subject         state.Subject      `json:"subject"`
	FieldPath       string             `json:"fieldPath"`
	CatalogValue    value.Value        `json:"catalogValue"`
	ActualValue     value.Value        `json:"actualValue"`
	Differences     []state.Difference `json:"differences"`
	Source          string             `json:"source"`
	ResourceAddress string             `json:"resourceAddress"`
	Replaced        bool               `json:"replaced"` // the resource's id has changed
	Status          state.EventStatus  `json:"status"`
	SnoozedUntil    *time.Time         `json:"snoozedUntil"`
	SnoozedBy       *string            `json:"snoozedBy"`
	DetectedAt      time.Time          `json:"detectedAt"`
	FirstDetectedAt time.Time          `json:"firstDetectedAt"`
	UpdatedAt       time.Time          `json:"updatedAt"`
	ResolvedBy      *string            `json:"resolvedBy"`
}

// Entity returns the address of the entity that has drifted.
func (e *Event) Entity() kinds.Address { return kinds.EntityAddress(e.EntityTypeName, e.EntityName) }

// ShortID returns the start of the id, which is what lists show.
func (e *Event) ShortID() string { return words.ShortID(e.ID) }

// ClosedByScan is how text describes an event that a scan closed. Its status is "accepted".
const ClosedByScan = "closed: no longer differs"

// IsClosedByScan reports whether a scan closed the event, as opposed to a person accepting it.
func (e *Event) IsClosedByScan() bool { return e.ResolvedBy != nil && *e.ResolvedBy == Reconciler }

// RelationshipType returns the type of the edges that have drifted, or "" if the event is about a property.
func (e *Event) RelationshipType() string {
	if e.Subject != state.RelationshipSubject {
		return ""
	}
	return strings.TrimPrefix(e.FieldPath, mapping.RelationshipPath(""))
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
				EntityID: e.EntityID, EntityName: entities[i].Name, EntityTypeName: entities[i].Type,
				Subject: cmp.Or(e.Subject, state.PropertySubject), FieldPath: fieldOf(&e).path(),
				CatalogValue: e.CatalogValue, ActualValue: e.ActualValue, Differences: e.Differences,
				Source: e.Tag, ResourceAddress: e.ResourceAddress, Replaced: e.Replaced,
				Status: e.Status, ResolvedBy: orNil(e.ResolvedBy),
				SnoozedUntil: orNil(e.SnoozedUntil), SnoozedBy: orNil(e.SnoozedBy),
				DetectedAt: e.DetectedAt, FirstDetectedAt: e.FirstDetectedAt, UpdatedAt: e.UpdatedAt,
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
	stored, err := reader.Environment(env)
	if stored != nil {
		envID = stored.ID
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
