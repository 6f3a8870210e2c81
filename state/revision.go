package state

import (
	"cmp"
	"time"

	"terrantula/config/kinds"
)

// Revision is one write that changed a project.
type Revision struct {
	Number    uint64    `json:"revision"`
	Time      time.Time `json:"time"`
	Actor     string    `json:"actor"`
	Cause     string    `json:"cause"`
	Env       string    `json:"env"` // where it was run; its edits may affect other environments
	Added     int       `json:"added"`
	Changed   int       `json:"changed"`
	Destroyed int       `json:"destroyed"`
	// RolledBackTo is the revision that a rollback went back to. Format 1 did not store it.
	RolledBackTo uint64 `json:"rolledBackTo,omitzero"`
}

// Edit is one record as it was before and after a revision.
type Edit struct {
	Env     string        `json:"env,omitzero"` // "" for schema
	Address kinds.Address `json:"address"`      // after the edit, or before it for a deletion
	Cause   string        `json:"cause"`
	Because kinds.Address `json:"because,omitzero"` // the other item that caused the edit, if any
	Before  Record        `json:"before,omitzero"`
	After   Record        `json:"after,omitzero"`
	Moves   []Move        `json:"moves,omitempty"` // of a definition, and of its properties and states
}

// Record holds one whole record of any type, or none.
type Record struct {
	Definition   *Definition   `json:"definition,omitzero"`
	Entity       *Entity       `json:"entity,omitzero"`
	Relationship *Relationship `json:"relationship,omitzero"`
}

// EntityID returns the id of the entity that was edited, or "".
func (e *Edit) EntityID() string {
	for _, entity := range []*Entity{e.Before.Entity, e.After.Entity} {
		if entity != nil {
			return entity.ID
		}
	}
	return ""
}

// IsEdgeOf reports whether what was edited is a relationship from or to an entity.
func (e *Edit) IsEdgeOf(entityID string) bool {
	edge := cmp.Or(e.Before.Relationship, e.After.Relationship)
	return edge != nil && (edge.FromID == entityID || edge.ToID == entityID)
}
