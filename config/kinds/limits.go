package kinds

// The limits that hold on every way into the catalog.
const (
	MaxDepth     = 100
	MaxDigits    = 1000
	MaxExponent  = 1000
	MaxItemBytes = 1 << 20
	MaxItems     = 1_000_000
	MaxNameBytes = 1024
)
