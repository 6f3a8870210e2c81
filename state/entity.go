package state

import (
	"cmp"
	"strings"
	"time"

	"terrantula/config/kinds"
	"terrantula/config/value"
)

// Content is what entities and relationships have in common.
type Content struct {
	State      string      `json:"state"`
	Properties value.Value `json:"properties,omitzero"` // null if there are none
	Labels     value.Value `json:"labels,omitzero"`     // null if there are none
	Owner      string      `json:"owner,omitzero"`      // the blueprint that declares it
	Provenance Provenance  `json:"provenance,omitempty"`
	CreatedAt  time.Time   `json:"createdAt"`
	UpdatedAt  time.Time   `json:"updatedAt"`
}

// Entity is a stored entity.
type Entity struct {
	ID             string   `json:"id"`
	Env            string   `json:"env"`
	Type           string   `json:"type"`
	Name           string   `json:"name"`
	Cells          []string `json:"cells,omitempty"` // sorted
	PreventDestroy bool     `json:"preventDestroy,omitzero"`
	// LastArrivalAt is when an edge into this entity was last created. It lets round-robin placement avoid reading the
	// edges.
	LastArrivalAt time.Time `json:"lastArrivalAt,omitzero"`
	Content
}

// EntityKey names an entity within an environment.
type EntityKey struct{ Type, Name string }

// Compare orders keys as stores list them.
func (k EntityKey) Compare(other EntityKey) int {
	return cmp.Or(strings.Compare(k.Type, other.Type), strings.Compare(k.Name, other.Name))
}

// Address returns the address of the entity with this key.
func (k EntityKey) Address() kinds.Address { return kinds.EntityAddress(k.Type, k.Name) }

// Key returns the entity's type and name.
func (e *Entity) Key() EntityKey { return EntityKey{e.Type, e.Name} }

// Address returns the entity's address.
func (e *Entity) Address() kinds.Address { return e.Key().Address() }

// Item returns the entity as a blueprint would declare it.
func (e *Entity) Item() *kinds.Entity {
	return &kinds.Entity{
		Type: e.Type, Name: e.Name, State: e.State, Properties: e.Properties,
		Labels: e.Labels, Cells: e.Cells, PreventDestroy: e.PreventDestroy,
	}
}

// Relationship is a stored edge. It refers to entities by id, so renaming an entity does not change it.
type Relationship struct {
	ID     string `json:"id"`
	Env    string `json:"env"`
	Type   string `json:"type"`
	FromID string `json:"fromId"`
	ToID   string `json:"toId"`
	Content
}

// RelationshipKey names a relationship within an environment.
type RelationshipKey struct{ Type, FromID, ToID string }

// Compare orders keys as stores list them.
func (k RelationshipKey) Compare(other RelationshipKey) int {
	return cmp.Or(
		strings.Compare(k.Type, other.Type), strings.Compare(k.FromID, other.FromID), strings.Compare(k.ToID, other.ToID))
}

// Key returns the relationship's type and ends.
func (r *Relationship) Key() RelationshipKey { return RelationshipKey{r.Type, r.FromID, r.ToID} }

// Item returns the relationship as a blueprint would declare it, given the names of its ends.
func (r *Relationship) Item(from, to string) *kinds.Relationship {
	return &kinds.Relationship{
		Type: r.Type, From: from, To: to, State: r.State, Properties: r.Properties, Labels: r.Labels,
	}
}
