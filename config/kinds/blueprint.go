package kinds

import "terrantula/config/value"

// DefaultPruneLimit is how many entities a blueprint may prune without the -prune flag, unless it sets its own
// limit.
const DefaultPruneLimit = 10

// Blueprint names the owner of a request's items, and holds its settings. Only the settings that are needed
// between applies are stored.
type Blueprint struct {
	Meta
	DriftIntervalSeconds int  `json:"driftIntervalSeconds,omitzero"`
	Prune                bool `json:"-"`
	PruneLimit           int  `json:"-"`
}

// Address implements Item.
func (b *Blueprint) Address() Address { return Named(KindBlueprint, b.Name) }

// Wire implements Item.
func (b *Blueprint) Wire() value.Value { return wireOf(b) }

// References implements Definition.
func (*Blueprint) References() []Reference { return nil }

// DeclareBlueprint reads {name, prune, pruneLimit, driftIntervalSeconds}.
func DeclareBlueprint(wire value.Value, at Range, spelling Spelling) (*Blueprint, Findings) {
	b := &Blueprint{}
	return b, decodePart(wire, "blueprint", at, spelling, func(f *fields) {
		b.Name = f.name("name")
		b.Prune = f.flag("prune")
		b.PruneLimit = f.count("pruneLimit", 0, DefaultPruneLimit)
		b.DriftIntervalSeconds = f.count("driftIntervalSeconds", 1, 0)
	})
}
