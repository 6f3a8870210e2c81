package value

// The limits on a value. They hold on every way into the catalog.
const (
	MaxDepth    = 100
	MaxDigits   = 1000
	MaxExponent = 1000
)
