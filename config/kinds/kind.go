package kinds

import (
	"fmt"
	"slices"
	"strings"
)

// Kind is the kind of an item. Kinds sort in the order in which they are applied.
type Kind uint8

// The seven kinds, followed by two settings that are handled as items.
const (
	KindEntityType Kind = iota + 1
	KindSecret
	KindCell
	KindRelationshipType
	KindAction
	KindEntity
	KindRelationship
	KindDriftSource
	KindBlueprint
)

var (
	wireNames = []string{
		"", "EntityType", "Secret", "Cell", "RelationshipType", "Action", "Entity", "Relationship", "DriftSource",
		"Blueprint",
	}
	blockNames = []string{
		"", "entity_type", "secret", "cell", "relationship_type", "action", "entity", "relationship", "drift_source",
		"blueprint",
	}
)

// ItemKinds returns the wire names of the kinds that a request's items may have.
func ItemKinds() []string { return slices.Clone(wireNames[KindEntityType:KindBlueprint]) }

// KindNamed returns the kind with this wire name, or 0.
func KindNamed(name string) Kind { return kindAt(slices.Index(wireNames, name)) }

// KindOfBlock returns the kind with this HCL block type, or 0.
func KindOfBlock(block string) Kind { return kindAt(slices.Index(blockNames, block)) }

func kindAt(index int) Kind { return Kind(max(index, 0)) }

// String returns the wire name: "EntityType".
func (k Kind) String() string { return wireNames[k] }

// Block returns the HCL block type, which is also an address's first step: "entity_type".
func (k Kind) Block() string { return blockNames[k] }

// Noun names the kind in a sentence: "entity type".
func (k Kind) Noun() string { return strings.ReplaceAll(k.Block(), "_", " ") }

// IsSchema reports whether items of this kind belong to a project, not to one environment.
func (k Kind) IsSchema() bool { return k >= KindEntityType && k <= KindAction }

// IsData reports whether this is Entity or Relationship.
func (k Kind) IsData() bool { return k == KindEntity || k == KindRelationship }

// Steps returns how many names follow the block type in an address.
func (k Kind) Steps() int {
	switch k {
	case KindEntity:
		return 2
	case KindRelationship:
		return 3
	default:
		return 1
	}
}

// MarshalText writes the wire name.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads a wire name.
func (k *Kind) UnmarshalText(text []byte) error {
	*k = KindNamed(string(text))
	if *k == 0 && len(text) > 0 {
		return fmt.Errorf("unknown kind %q", text)
	}
	return nil
}
