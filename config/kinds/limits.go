package kinds

// The limits on requests and names. They hold on every way into the catalog.
const (
	MaxItemBytes = 1 << 20
	MaxItems     = 1_000_000
	MaxNameBytes = 1024
)
