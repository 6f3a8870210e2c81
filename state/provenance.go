package state

// Setter is what last set a value.
type Setter string

// The setters.
const (
	ByApply   Setter = "apply"
	ByDefault Setter = "default"
	ByImport  Setter = "import"
	ByAction  Setter = "action"
	ByAccept  Setter = "accept"
)

// Mark says who set one value.
type Mark struct {
	By       Setter `json:"by"`
	Declared bool   `json:"declared,omitzero"` // the last apply declared the key
	Ref      string `json:"ref,omitzero"`      // the accepted event, the run, or the imported state's tag
}

// Applied is the mark of a value that the last apply declared and set.
var Applied = Mark{By: ByApply, Declared: true}

// Provenance holds the marks of a record's values, under the keys below. A value
// with no mark is Applied, so a record that only blueprints wrote stores none.
// A mark can outlive its value: an accept may have removed it.
type Provenance map[string]Mark

// The keys of a Provenance. The prefixes are followed by a name.
const (
	PropertyPrefix = "properties/"
	LabelPrefix    = "labels/"
	CellPrefix     = "cells/"
	LifecycleKey   = "state"
	// ExistenceKey marks a record that no apply has declared with what created it.
	ExistenceKey = "item"
)

// OfProperty returns the mark of a property, and whether the record holds or held it.
func (c *Content) OfProperty(name string) (Mark, bool) {
	if len(c.Provenance) > 0 {
		if mark, ok := c.Provenance[PropertyPrefix+name]; ok {
			return mark, true
		}
	}
	if _, ok := c.Properties.Lookup(name); ok {
		return Applied, true
	}
	return Mark{}, false
}

// IsDeclared reports whether an apply has declared the record.
func (c *Content) IsDeclared() bool {
	_, madeOtherwise := c.Provenance[ExistenceKey]
	return !madeOtherwise
}
