package state

import (
	"slices"
	"time"
)

// TerraformKey identifies a Terraform state. The lineage tells apart states that
// share a tag, as all those on standard input do.
type TerraformKey struct {
	Tag     string `json:"tag"`
	Lineage string `json:"lineage,omitzero"`
}

// TerraformRead is the last complete read of a Terraform state.
type TerraformRead struct {
	Env string `json:"env"`
	TerraformKey
	Serial uint64    `json:"serial,omitzero"`
	ReadAt time.Time `json:"readAt"`
}

// Origin says which resource instance of which state showed an entity.
type Origin struct {
	TerraformKey
	Source          string `json:"source,omitzero"` // the drift source's name; "" for a one-off
	ResourceAddress string `json:"resourceAddress"`
}

// OriginStatus says whether an origin still holds its entity.
type OriginStatus string

// The statuses of an origin.
const (
	Holds     OriginStatus = ""
	Left      OriginStatus = "left"      // its state was read, and the resource no longer gives the entity
	Vanished  OriginStatus = "vanished"  // its state no longer exists
	Unwatched OriginStatus = "unwatched" // no map or source looks at the resource any more
)

// EntityOrigin is one of the resources that make up an entity. Format 1 stored only its Origin.
type EntityOrigin struct {
	Origin
	Map string `json:"map,omitzero"` // which of the source's maps gave the entity
	// ResourceID is a hash of the resource's type and id, by which a rename is recognised.
	ResourceID string `json:"resourceId,omitzero"`
	// Fields are the paths of the fields that it gave when it last held the entity.
	Fields []string     `json:"fields,omitempty"`
	Status OriginStatus `json:"status,omitzero"`
}

// IsGone reports whether the origin is known not to hold the entity any more.
func (o *EntityOrigin) IsGone() bool { return o.Status == Left || o.Status == Vanished }

// Equal reports whether two origins would be stored alike.
func (o EntityOrigin) Equal(other EntityOrigin) bool {
	return o.Origin == other.Origin && o.Map == other.Map && o.ResourceID == other.ResourceID &&
		o.Status == other.Status && slices.Equal(o.Fields, other.Fields)
}

// LastSeen records the Terraform states that last held an entity. It has no timestamp while one of them
// still does, so that a scan that finds no change need not rewrite it.
type LastSeen struct {
	Env      string `json:"env"`
	EntityID string `json:"entityId"`
	// The first origin is stored inline, so that a record of format 1 is also one of format 2.
	EntityOrigin
	Others []EntityOrigin `json:"others,omitempty"`

	Missing    bool      `json:"missing,omitzero"`
	Unwatched  bool      `json:"unwatched,omitzero"`
	LastSeenAt time.Time `json:"lastSeenAt,omitzero"` // only while missing or unwatched
}

// Origins returns all of the entity's origins.
func (l *LastSeen) Origins() []EntityOrigin {
	origins := append([]EntityOrigin{l.EntityOrigin}, l.Others...)
	if l.Missing && l.Status == Holds { // format 1 had no status
		origins[0].Status = Left
	}
	return origins
}

// SetOrigins stores one or more origins.
func (l *LastSeen) SetOrigins(origins []EntityOrigin) {
	l.EntityOrigin, l.Others = origins[0], nil
	if len(origins) > 1 {
		l.Others = slices.Clone(origins[1:])
	}
}
