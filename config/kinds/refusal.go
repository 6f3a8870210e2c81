package kinds

import (
	"errors"
	"fmt"
)

// Reason sorts refusals, so that a server can choose a status and a client can act on one.
type Reason string

// The reasons.
const (
	Malformed Reason = "malformed" // the question makes no sense
	Forbidden Reason = "forbidden"
	NotFound  Reason = "not-found"
	Conflict  Reason = "conflict" // it does not fit how things stand; look again
	Invalid   Reason = "invalid"  // the schema or a constraint forbids it
)

// Refusal is an error in what was asked, as opposed to a failure in answering.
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
