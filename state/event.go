package state

import (
	"time"

	"terrantula/config/value"
)

// EventStatus is the status of a drift event.
type EventStatus string

// The statuses. Open and snoozed events are live: an entity has at most one per subject and field.
const (
	Open      EventStatus = "open"
	Snoozed   EventStatus = "snoozed"
	Accepted  EventStatus = "accepted"
	Reapplied EventStatus = "reapplied"
)

// Subject is what a drift event is about.
type Subject string

// The subjects. An event about a property is stored with no subject, as in format 1.
const (
	PropertySubject     Subject = "property"
	RelationshipSubject Subject = "relationship"
)

// Event says that one property of an entity, or its edges of one type, differ from a Terraform state.
// For edges, Field is the relationship type, and the values are sorted lists of the targets' names.
type Event struct {
	ID           string       `json:"id"`
	Env          string       `json:"env"`
	EntityID     string       `json:"entityId"`
	Subject      Subject      `json:"subject,omitzero"`
	Field        string       `json:"field"`
	CatalogValue value.Value  `json:"catalogValue,omitzero"`
	ActualValue  value.Value  `json:"actualValue,omitzero"`
	Differences  []Difference `json:"differences"`
	// Ignore holds the mapping's pointers to ignored parts of the value. Accepting the event does not change those
	// parts.
	Ignore []string `json:"ignore,omitempty"`
	// Excluded is the same for pointers without wildcards: to withheld parts, and to tags that another property has too.
	Excluded []string `json:"excluded,omitempty"`
	// AlsoSets has, by property and key, the values that accepting a change of tags gives to the provider's copies.
	AlsoSets value.Value `json:"alsoSets,omitzero"`
	// Replaced says that the resource's id has changed along with the value.
	Replaced bool `json:"replaced,omitzero"`
	Origin

	Status          EventStatus `json:"status"`
	SnoozedUntil    time.Time   `json:"snoozedUntil,omitzero"`
	SnoozedBy       string      `json:"snoozedBy,omitzero"`
	DetectedAt      time.Time   `json:"detectedAt"`
	FirstDetectedAt time.Time   `json:"firstDetectedAt"`
	UpdatedAt       time.Time   `json:"updatedAt"`
	ResolvedBy      string      `json:"resolvedBy,omitzero"`
}

// Difference is one differing leaf of a property.
type Difference struct {
	Pointer      string      `json:"pointer"`
	CatalogValue value.Value `json:"catalogValue"`
	ActualValue  value.Value `json:"actualValue"`
}

// RelationshipPath is how an entity's edges of one type are named beside its properties.
func RelationshipPath(relationshipType string) string { return "relationship." + relationshipType }

// IsAboutRelationship reports whether Field is a relationship type. A property may have the same name.
func (e *Event) IsAboutRelationship() bool { return e.Subject == RelationshipSubject }

// IsLive reports whether the event is open or snoozed.
func (e *Event) IsLive() bool { return e.Status == Open || e.Status == Snoozed }

// StatusAt returns the status at a given time. A snooze expires without a write, so the stored Status may be out of
// date.
func (e *Event) StatusAt(now time.Time) EventStatus {
	if e.Status == Snoozed && !now.Before(e.SnoozedUntil) {
		return Open
	}
	return e.Status
}

// Cursor returns the event's position in a list.
func (e *Event) Cursor() EventCursor { return EventCursor{e.DetectedAt, e.ID} }
