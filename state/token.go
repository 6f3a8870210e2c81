package state

import "time"

// Token lets its bearer use one project through a server. Only its hash is kept.
type Token struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Hash      string    `json:"hash"`
	Role      string    `json:"role"`
	OnlyEnv   string    `json:"onlyEnv,omitzero"`
	PlanOnly  bool      `json:"planOnly,omitzero"`
	CreatedAt time.Time `json:"createdAt"`
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
}
