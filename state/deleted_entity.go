package state

import "time"

// DeletedEntity records that an Action deleted an entity. It lets a plan warn that an apply would create the entity
// again. It names the Action too, so that the warning need not read the run.
type DeletedEntity struct {
	Env       string    `json:"env"`
	Type      string    `json:"type"`
	Name      string    `json:"name"`
	Action    string    `json:"action"`
	RunID     string    `json:"runId"`
	DeletedAt time.Time `json:"deletedAt"`
}

// Key returns the type and name that the entity had.
func (d *DeletedEntity) Key() EntityKey { return EntityKey{d.Type, d.Name} }
