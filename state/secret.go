package state

import "time"

// SecretValue is a secret's value in one environment, encrypted. It is never part of a revision.
type SecretValue struct {
	Env       string    `json:"env"`
	Name      string    `json:"name"`
	Sealed    []byte    `json:"sealed"`
	UpdatedAt time.Time `json:"updatedAt"`
}
