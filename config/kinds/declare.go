package kinds

import "terrantula/config/value"

// Spelling is how the user writes field names, so that messages can do the same.
type Spelling bool

// Field names are in camel case in the wire form, and in snake case in HCL.
const (
	WireSpelling Spelling = false
	HCLSpelling  Spelling = true
)

// Declaration is an item as a request carries it.
type Declaration struct {
	Item  Item // nil if not even the kind is known
	Range Range
	Rows  SheetRows // if it was built from a CSV
	// Problems holds the findings from reading the item. If one is an error, only the item's address may be used,
	// in order to skip the items that depend on it.
	Problems Findings
}

// Address returns the item's address, or the zero Address if it has no kind.
func (d *Declaration) Address() Address {
	if d.Item == nil {
		return Address{}
	}
	return d.Item.Address()
}

// Declare reads an item from its flat wire form. Every syntax comes through
// here, so all have the same fields, defaults and messages.
func Declare(wire value.Value, at Range, spelling Spelling) Declaration {
	declaration := Declaration{Range: at}
	f := &fields{object: wire, spelling: spelling, problems: &declaration.Problems, owner: "An item"}
	if wire.Shape() != value.ObjectShape {
		f.fail(Errorf(CodeInvalidField, "Invalid item", "An item must be an object, not %s.", wire.Shape()))
	} else if kind := KindNamed(f.required().oneOf("kind", ItemKinds()...)); kind != 0 {
		f.owner = article(kind.Noun())
		declaration.Item = itemDecoders[kind](f)
		f.rejectRest()
	}
	if wire.Size() > MaxItemBytes {
		f.fail(Errorf(CodeLimit, "Item too large",
			"The limit for one item is 1 MiB. Keep large documents elsewhere and store a link."))
	}
	for i, problem := range declaration.Problems {
		declaration.Problems[i] = problem.At(at)
		if declaration.Item != nil {
			declaration.Problems[i].Addresses = []Address{declaration.Address()}
		}
	}
	return declaration
}

var itemDecoders = [...]func(*fields) Item{
	KindEntityType:       decodeEntityType,
	KindSecret:           decodeSecret,
	KindCell:             decodeCell,
	KindRelationshipType: decodeRelationshipType,
	KindAction:           decodeAction,
	KindEntity:           decodeEntity,
	KindRelationship:     decodeRelationship,
	KindDriftSource:      decodeDriftSource,
}

// decodePart reads a part of a request that is not an item, such as a move. Its findings get the given range.
func decodePart(wire value.Value, noun string, at Range, spelling Spelling, read func(*fields)) Findings {
	var problems Findings
	f := &fields{object: wire, spelling: spelling, problems: &problems, owner: article(noun)}
	if wire.Shape() == value.ObjectShape {
		read(f)
		f.rejectRest()
	} else {
		f.fail(Errorf(CodeInvalidField, "Invalid value", "%s must be an object, not %s.", f.owner, wire.Shape()))
	}
	for i := range problems {
		problems[i] = problems[i].At(at)
	}
	return problems
}
