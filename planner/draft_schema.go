package planner

import (
	"fmt"

	"terrantula/config/kinds"
	"terrantula/state"
)

// definitionEdit is a schema item or setting before and after; nil means absent.
type definitionEdit struct {
	scoped
	before, after                *state.Definition
	oldDefinition, newDefinition kinds.Definition // before and after, decoded
	editCause
}

func (e *definitionEdit) changed() bool {
	return e.before != e.after && (e.before == nil || e.after == nil || !e.before.Spec.Equal(e.after.Spec))
}

func (d *draft) loadDefinitions() {
	stored, err := d.reader.Definitions()
	d.recordError(err)
	for _, record := range stored {
		definition, err := kinds.LoadDefinition(record.Spec)
		if err != nil {
			d.recordError(fmt.Errorf("the catalog's record of %s is damaged: %w", record.Address, err))
			return
		}
		key := scoped{record.Env, record.Address}
		d.definitions[key] = &definitionEdit{
			scoped: key, before: record, after: record, oldDefinition: definition, newDefinition: definition,
		}
		if t, ok := definition.(*kinds.RelationshipType); ok {
			d.storedEdgeTypesAt.add(t)
		}
	}
}

// scopeOf returns the key of a definition that a request for env names.
func scopeOf(env string, address kinds.Address) scoped {
	if address.Kind != kinds.KindDriftSource {
		env = ""
	}
	return scoped{env, address}
}

func (d *draft) editDefinition(key scoped) *definitionEdit {
	if d.definitions[key] == nil {
		d.definitions[key] = &definitionEdit{scoped: key}
		d.index = nil
	}
	return d.definitions[key]
}

// setDefinition is the only way to change what a definition will be.
func (d *draft) setDefinition(edit *definitionEdit, definition kinds.Definition) {
	edit.newDefinition = definition
	d.index = nil
}

// definition returns a schema item as it will be, or nil.
func (d *draft) definition(address kinds.Address) kinds.Definition {
	if edit := d.definitions[scoped{Address: address}]; edit != nil {
		return edit.newDefinition
	}
	return nil
}

func (d *draft) entityType(name string) *kinds.EntityType {
	t, _ := d.definition(kinds.Named(kinds.KindEntityType, name)).(*kinds.EntityType)
	return t
}

func (d *draft) relationshipType(name string) *kinds.RelationshipType {
	t, _ := d.definition(kinds.Named(kinds.KindRelationshipType, name)).(*kinds.RelationshipType)
	return t
}

func (d *draft) cell(name string) *kinds.Cell {
	cell, _ := d.definition(kinds.Named(kinds.KindCell, name)).(*kinds.Cell)
	return cell
}

func (d *draft) definitionNames(kind kinds.Kind) []string {
	var names []string
	for _, edit := range d.sortedDefinitions(kind) {
		if edit.newDefinition != nil {
			names = append(names, edit.Name)
		}
	}
	return names
}
