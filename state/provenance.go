package state

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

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

// Provenance holds the marks of a record's values, under the keys below. A value with no mark counts as Applied, so a
// record that only blueprints wrote stores no marks. A mark can outlive its value, because accepting drift may remove
// the value.
type Provenance map[string]Mark

// The keys of a Provenance. The prefixes are followed by a name.
const (
	PropertyPrefix = "properties/"
	LabelPrefix    = "labels/"
	CellPrefix     = "cells/"
	LifecycleKey   = "state"
	// removedEdgePrefix starts the keys that RemovedEdgeKey makes.
	removedEdgePrefix = "removed-edges/"
	// ExistenceKey is the key of the mark that says what created a record. It is set only while no apply has declared
	// the record.
	ExistenceKey = "item"
)

// Imported is the mark of a value that an import set and no apply declares.
var Imported = Mark{By: ByImport}

// allImported is a shorthand key: it gives the Imported mark to every property that has no mark of its own. An
// imported record can have hundreds of properties, and their marks would take more space than their values.
const allImported = PropertyPrefix

// Marks returns a copy of the provenance with the allImported shorthand expanded.
func (c *Content) Marks() Provenance {
	marks := maps.Clone(c.Provenance)
	if _, hasShorthand := marks[allImported]; hasShorthand {
		delete(marks, allImported)
		for name := range c.Properties.Members() {
			marks[PropertyPrefix+name] = cmp.Or(marks[PropertyPrefix+name], Imported)
		}
	}
	return marks
}

// SetMarks is the inverse of Marks. It takes ownership of marks. Call it after any change to Properties, because the
// shorthand depends on them.
func (c *Content) SetMarks(marks Provenance) {
	c.Provenance = marks
	if len(marks) == 0 {
		c.Provenance = nil
		return
	}
	var imported []string
	for name := range c.Properties.Members() {
		mark, marked := marks[PropertyPrefix+name]
		if !marked {
			return // the shorthand would turn this Applied property into an Imported one
		}
		if mark == Imported {
			imported = append(imported, PropertyPrefix+name)
		}
	}
	if len(imported) > 1 {
		for _, key := range imported {
			delete(marks, key)
		}
		// Copy to a new map, because a Go map does not shrink when keys are deleted.
		c.Provenance = Provenance{allImported: Imported}
		maps.Copy(c.Provenance, marks)
	}
}

// PropertyMark returns the mark of a property, and whether the record holds or held it.
func (c *Content) PropertyMark(name string) (Mark, bool) {
	if len(c.Provenance) > 0 {
		if mark, ok := c.Provenance[PropertyPrefix+name]; ok {
			return mark, true
		}
	}
	if _, ok := c.Properties.Lookup(name); ok {
		return cmp.Or(c.Provenance[allImported], Applied), true
	}
	return Mark{}, false
}

// IsDeclared reports whether a blueprint has declared the record.
func (c *Content) IsDeclared() bool {
	_, isMarked := c.Provenance[ExistenceKey]
	return !isMarked
}

// RemovedEdgeKey is the key of the mark that an entity gets when an accept or an Action removes one of its
// outgoing edges that a blueprint declares. It lets a plan warn that an apply would bring the edge back.
func RemovedEdgeKey(relationshipType, targetID string) string {
	return removedEdgePrefix + targetID + "/" + relationshipType
}

// RemovedEdgeKeys returns the entity's keys from RemovedEdgeKey for one relationship type, in order.
func (e *Entity) RemovedEdgeKeys(relationshipType string) []string {
	var keys []string
	for key := range e.Provenance {
		rest, isRemovedEdge := strings.CutPrefix(key, removedEdgePrefix)
		if _, ofType, _ := strings.Cut(rest, "/"); isRemovedEdge && ofType == relationshipType {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}
