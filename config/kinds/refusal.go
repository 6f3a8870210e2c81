package kinds

import (
	"errors"
	"fmt"
)

// Reason classifies a Refusal, so that a server can choose an HTTP status and a client can act on it.
type Reason string

// The reasons.
const (
	Malformed Reason = "malformed" // the request cannot be understood
	Forbidden Reason = "forbidden"
	NotFound  Reason = "not-found"
	Conflict  Reason = "conflict" // the request conflicts with the catalog's current state
	Invalid   Reason = "invalid"  // the schema or a constraint forbids it
)

// Refusal is an error caused by the request, as opposed to a failure while handling it.
type Refusal struct {
	Reason  Reason
	Message string
}

func (r *Refusal) Error() string { return r.Message }

// Refuse returns a Refusal.
func Refuse(reason Reason, format string, args ...any) error {
	return &Refusal{reason, fmt.Sprintf(format, args...)}
}

// ReasonOf returns the reason of a Refusal, and "" for any other error.
func ReasonOf(err error) Reason {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Reason
	}
	return ""
}
