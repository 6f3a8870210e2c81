package kinds

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"terrantula/config/value"
	"terrantula/config/words"
)

// Address identifies an item within a project and environment.
type Address struct {
	Kind Kind
	Type string // of an entity or relationship
	Name string // for a relationship, the name of its source
	To   string // the name of a relationship's target
}

// Named returns the address of an item that has only a name.
func Named(kind Kind, name string) Address { return Address{Kind: kind, Name: name} }

// EntityAddress returns the address of an entity.
func EntityAddress(entityType, name string) Address {
	return Address{Kind: KindEntity, Type: entityType, Name: name}
}

// RelationshipAddress returns the address of a relationship.
func RelationshipAddress(relationshipType, from, to string) Address {
	return Address{Kind: KindRelationship, Type: relationshipType, Name: from, To: to}
}

// AddressOf builds an address from the names that follow its block type. It reports false if their number is wrong
// for the kind.
func AddressOf(kind Kind, steps []string) (Address, bool) {
	switch {
	case kind == 0 || len(steps) != kind.Steps():
		return Address{}, false
	case kind == KindEntity:
		return EntityAddress(steps[0], steps[1]), true
	case kind == KindRelationship:
		return RelationshipAddress(steps[0], steps[1], steps[2]), true
	}
	return Named(kind, steps[0]), true
}

// Steps returns the names that follow the block type.
func (a Address) Steps() []string {
	if a.Kind.IsData() {
		return []string{a.Type, a.Name, a.To}[:a.Kind.Steps()]
	}
	return []string{a.Name}
}

// ItemName returns the item's name, which for a relationship is "FROM->TO".
func (a Address) ItemName() string {
	if a.Kind == KindRelationship {
		return a.Name + "->" + a.To
	}
	return a.Name
}

// String returns the address as an HCL traversal: entity.Tenant["a.b"].
func (a Address) String() string {
	text, _ := a.MarshalText()
	return string(text)
}

// MarshalText writes the address as an HCL traversal.
func (a Address) MarshalText() ([]byte, error) {
	if a.Kind == 0 {
		return nil, nil
	}
	return appendSteps(append(make([]byte, 0, 64), a.Kind.Block()...), a.Steps()...), nil
}

func appendSteps(out []byte, steps ...string) []byte {
	for _, step := range steps {
		if words.IsIdentifier(step) {
			out = append(append(out, '.'), step...)
		} else {
			out = append(words.AppendQuote(append(out, '['), step), ']')
		}
	}
	return out
}

// UnmarshalText reads what MarshalText wrote.
func (a *Address) UnmarshalText(text []byte) (err error) {
	*a = Address{}
	if len(text) > 0 {
		*a, err = ParseAddress(string(text))
	}
	return err
}

// ParseAddress reads an address such as entity.Tenant.acme.
func ParseAddress(text string) (Address, error) {
	if steps := stepsOf(text); len(steps) > 0 {
		if address, ok := AddressOf(KindOfBlock(steps[0]), steps[1:]); ok {
			return address, nil
		}
	}
	return Address{}, fmt.Errorf(`%s is not an address; one looks like cell.prod, entity.Tenant.acme, `+
		`entity.Tenant["a.b"] or relationship.runs_on.acme.use1`,
		value.Brief(value.Text(text)))
}

// stepsOf splits an address, or returns nil if the text is no traversal.
func stepsOf(text string) []string {
	steps := strings.Split(value.Normalize(text), ".")
	if slices.ContainsFunc(steps, func(step string) bool { return !words.IsIdentifier(step) }) {
		return traversalSteps(text)
	}
	return steps
}

func traversalSteps(text string) []string {
	traversal, diagnostics := hclsyntax.ParseTraversalAbs([]byte(text), "", hcl.InitialPos)
	if diagnostics.HasErrors() {
		return nil
	}
	steps := []string{traversal.RootName()}
	for _, step := range traversal[1:] {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			steps = append(steps, value.Normalize(step.Name))
		case hcl.TraverseIndex:
			if step.Key.Type() != cty.String {
				return nil
			}
			steps = append(steps, step.Key.AsString())
		}
	}
	return steps
}

// Compare orders addresses by kind, then by their steps in byte order.
func (a Address) Compare(b Address) int {
	if a.Kind != b.Kind {
		return cmp.Compare(a.Kind, b.Kind)
	}
	if a.Type != b.Type {
		return strings.Compare(a.Type, b.Type)
	}
	if a.Name != b.Name {
		return strings.Compare(a.Name, b.Name)
	}
	return strings.Compare(a.To, b.To)
}
