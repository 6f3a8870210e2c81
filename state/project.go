package state

import "time"

// Project owns one schema, its environments and its history.
type Project struct {
	ID        string    `json:"id"`
	Org       string    `json:"org"`
	Name      string    `json:"name"`
	Revision  uint64    `json:"revision"` // the newest; 0 before the first
	CreatedAt time.Time `json:"createdAt"`
}

// Key returns the project's name within the catalog.
func (p *Project) Key() ProjectKey { return ProjectKey{p.Org, p.Name} }

// Environment holds one set of entities, relationships and drift events.
type Environment struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	CreatedAt time.Time `json:"createdAt"`
}
