package kinds

// Request is what a plan or apply is asked to do. Blueprint files, the HTTP API
// and saved plans all come down to one.
type Request struct {
	Items     []Declaration
	Deletions []Deletion
	Blueprint *Blueprint

	Force  bool // allows destructive schema edits
	DryRun bool
	Atomic bool // one failed item means that nothing is written

	// Digest, if set, refuses the request unless its changes have this digest.
	Digest string
	// Findings arose in reading the request and belong to no item. An error among them fails it.
	Findings Findings
}

// Deletion asks for a schema item or drift source to be deleted.
type Deletion struct {
	Address Address
	Range   Range
}

// Blueprint names the owner of a request's items, and holds its settings.
type Blueprint struct {
	Meta
	DriftIntervalSeconds int `json:"driftIntervalSeconds,omitzero"`
}

// Address implements Item.
func (b *Blueprint) Address() Address { return Named(KindBlueprint, b.Name) }

// Wire implements Item.
func (b *Blueprint) Wire() Value { return wireOf(b) }

// References implements Definition.
func (*Blueprint) References() []Reference { return nil }
