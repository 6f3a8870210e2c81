package state

import "errors"

// ErrUnavailable matches the error of a Store that is down, busy or full. The transaction saved nothing, and may
// succeed later.
var ErrUnavailable = errors.New("the catalog is unavailable")

// ErrOutcomeUnknown matches the error of an Update that lost its Store during the commit.
var ErrOutcomeUnknown = errors.New(`it is not known whether the change was saved, ` +
	`so look at "terrantula history" or plan again before repeating it`)

// Unavailable returns err with the same message, so that it also matches ErrUnavailable.
func Unavailable(err error) error { return unavailableError{err} }

type unavailableError struct{ error }

func (e unavailableError) Unwrap() []error { return []error{e.error, ErrUnavailable} }
