package state

import "time"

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

// LastSeen records the last Terraform state that held an entity. It has no timestamp while the entity is still in that
// state, so that a scan that finds no change need not rewrite it.
type LastSeen struct {
	Env      string `json:"env"`
	EntityID string `json:"entityId"`
	Origin
	Missing    bool      `json:"missing,omitzero"`
	LastSeenAt time.Time `json:"lastSeenAt,omitzero"` // only while missing
}
