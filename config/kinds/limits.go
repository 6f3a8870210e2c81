package kinds

// The limits on requests and names. They apply to every input: files, the API and imports.
const (
	MaxItemBytes = 1 << 20
	MaxItems     = 1_000_000
	MaxNameBytes = 1024
)
