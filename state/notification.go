package state

import (
	"cmp"
	"strings"
	"time"
)

// Notification is a message that waits to be sent. It is stored by the scan that has the news, and is deleted once it
// has been sent or given up.
type Notification struct {
	ID  string `json:"id"` // also the Idempotency-Key of every attempt
	Env string `json:"env"`
	// Source and Notify name the block that says where to send it. The URL is not stored, since it may be a secret.
	Source    string    `json:"source"`
	Notify    string    `json:"notify"`
	Body      string    `json:"body"` // in the JSON format, whichever the notify has
	CreatedAt time.Time `json:"createdAt"`
	Attempts  int       `json:"attempts,omitzero"`
	LastError string    `json:"lastError,omitzero"`
	// Lease is taken before an attempt, so that only one of several processes sends it.
	Lease Lease `json:"lease,omitzero"`
}

// Compare orders notifications as stores list them.
func (n *Notification) Compare(other *Notification) int {
	return cmp.Or(n.CreatedAt.Compare(other.CreatedAt), strings.Compare(n.ID, other.ID))
}
