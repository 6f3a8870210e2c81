package kinds

import (
	"cmp"
	"fmt"
	"strings"

	"terrantula/config/value"
)

// Move renames an entity within its type, or a type, a cell, or a type's property or state.
type Move struct {
	From, To MoveAddress
	Range    Range
}

// IsOfSchema reports whether it starts from something that all environments share.
func (m Move) IsOfSchema() bool { return m.From.Item.Kind.IsSchema() }

// Part is the step of an address that says whether the next one names a property or a state.
type Part string

// The parts of a type that can be moved.
const (
	PropertyPart Part = "property"
	StatePart    Part = "state"
)

// MoveAddress is one end of a move: an item, or a part of a type such as entity_type.Tenant.property.owner.
type MoveAddress struct {
	Item     Address
	Part     Part // "" for the item itself
	PartName string
}

// HasParts reports whether items of this kind have properties and states that an address can name.
func (k Kind) HasParts() bool { return k == KindEntityType || k == KindRelationshipType }

// MoveAddressOf is like AddressOf, but also takes the steps of a type's property or state.
func MoveAddressOf(kind Kind, steps []string) (MoveAddress, bool) {
	if kind.HasParts() && len(steps) == 3 {
		part := Part(steps[1])
		return MoveAddress{Named(kind, steps[0]), part, steps[2]}, part == PropertyPart || part == StatePart
	}
	item, ok := AddressOf(kind, steps)
	return MoveAddress{Item: item}, ok
}

// Name returns the last step, which is the one that a move changes.
func (a MoveAddress) Name() string {
	if a.Part != "" {
		return a.PartName
	}
	return a.Item.Name
}

// String returns the address as an HCL traversal.
func (a MoveAddress) String() string {
	text, _ := a.MarshalText()
	return string(text)
}

// MarshalText writes the address as an HCL traversal.
func (a MoveAddress) MarshalText() ([]byte, error) {
	text, err := a.Item.MarshalText()
	if a.Part != "" {
		text = appendSteps(text, string(a.Part), a.PartName)
	}
	return text, err
}

// UnmarshalText reads what MarshalText wrote.
func (a *MoveAddress) UnmarshalText(text []byte) error {
	if steps := stepsOf(string(text)); len(steps) > 0 {
		if address, ok := MoveAddressOf(KindOfBlock(steps[0]), steps[1:]); ok {
			*a = address
			return nil
		}
	}
	return fmt.Errorf(`%s is not an address; one looks like entity.Tenant.acme, entity.Tenant["a.b"], cell.prod, `+
		`entity_type.Tenant, entity_type.Tenant.property.owner or relationship_type.runs_on.state.pending`,
		value.Brief(value.Text(string(text))))
}

// Compare orders addresses by their items, and an item before its parts.
func (a MoveAddress) Compare(b MoveAddress) int {
	return cmp.Or(a.Item.Compare(b.Item), cmp.Compare(a.Part, b.Part), strings.Compare(a.PartName, b.PartName))
}

// DeclareMove reads {from, to} with two addresses, or {entityType, from, to} with two names of entities.
// The planner checks that the one can become the other.
func DeclareMove(wire value.Value, at Range) (Move, Findings) {
	move := Move{Range: at}
	problems := decodePart(wire, "move", at, WireSpelling, func(f *fields) {
		entityType := f.optionalName("entityType")
		end := func(key string) (address MoveAddress) {
			if entityType != "" {
				return MoveAddress{Item: EntityAddress(entityType, f.name(key))}
			}
			text := f.required().typed(key, textType)
			if err := address.UnmarshalText([]byte(text.Scalar())); err != nil && !text.IsNull() {
				f.invalid(key, "%s.", err)
			}
			return address
		}
		move.From = end("from")
		move.To = end("to")
	})
	return move, problems
}
