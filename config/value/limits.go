package value

import "fmt"

// The limits on a value. They apply to every input: files, the API and imports.
const (
	MaxDepth    = 100
	MaxDigits   = 1000
	MaxExponent = 1000
)

// ErrTooDeep is returned for a value that nests past MaxDepth.
var ErrTooDeep = fmt.Errorf("the limit for nesting is %d levels", MaxDepth)

// ErrNumberLimit is returned for a number that is too long or too large to store.
var ErrNumberLimit = fmt.Errorf("the limit for a number is %d digits and an exponent within %d", MaxDigits, MaxExponent)
