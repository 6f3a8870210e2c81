package planner

import (
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/state"
)

// nameUsage says which names exist, in the catalog as the moves so far have left it.
type nameUsage struct {
	draft    *draft
	renaming *renaming
	scanned  map[kinds.Address]bool     // the types whose records have been read
	held     map[kinds.MoveAddress]bool // the properties and states that those records have
}

func newNameUsage(d *draft, r *renaming) *nameUsage {
	return &nameUsage{d, r, map[kinds.Address]bool{}, map[kinds.MoveAddress]bool{}}
}

// exists reports whether a name is declared or, where it need not be, whether any record has it.
func (u *nameUsage) exists(address kinds.MoveAddress) bool {
	definition := u.renaming.definition(address.Item)
	if definition == nil || address.Part == "" {
		return definition != nil
	}
	t := definition.(kinds.Modeled)
	if declares(t, address) || !allows(t, address) {
		return declares(t, address)
	}
	if !u.scanned[address.Item] {
		u.scanned[address.Item] = true
		for _, env := range u.draft.envs {
			u.scan(env, address.Item)
		}
	}
	return u.held[address]
}

func (u *nameUsage) scan(env string, t kinds.Address) {
	note := func(content *state.Content) {
		u.held[kinds.MoveAddress{Item: t, Part: kinds.StatePart, PartName: content.State}] = true
		for name := range content.Properties.Members() {
			u.held[kinds.MoveAddress{Item: t, Part: kinds.PropertyPart, PartName: name}] = true
		}
	}
	reader := u.renaming.reader()
	if t.Kind == kinds.KindEntityType {
		for entity := range records(u.draft, reader.Entities(state.EntityQuery{Env: env, Type: t.Name})) {
			note(&entity.Content)
		}
		return
	}
	for edge := range records(u.draft, reader.Relationships(state.RelationshipQuery{Env: env, Type: t.Name})) {
		note(&edge.Content)
	}
}

func (u *nameUsage) rename(from, to kinds.MoveAddress) {
	u.held[from], u.held[to] = false, u.held[from]
}

// isMapped reports whether a drift source names a property that its type allows. No entity need have a value yet.
func (u *nameUsage) isMapped(property kinds.MoveAddress) bool {
	t, exists := u.renaming.definition(property.Item).(kinds.Modeled)
	return exists && allows(t, property) && u.isMappedTogether(property, property)
}

// isMappedTogether reports whether one map of a drift source names both properties.
func (u *nameUsage) isMappedTogether(a, b kinds.MoveAddress) bool {
	for _, slot := range u.renaming.slots {
		source, isSource := slot.definition.(*kinds.DriftSource)
		if isSource && slices.ContainsFunc(source.Maps, func(m kinds.Mapping) bool {
			return mapsProperty(m, a) && mapsProperty(m, b)
		}) {
			return true
		}
	}
	return false
}

func mapsProperty(m kinds.Mapping, property kinds.MoveAddress) bool {
	return property == propertyOf(kinds.KindEntityType, m.EntityType, property.PartName) &&
		(hasKey(m.Properties, property.PartName) || hasKey(m.Normalize, property.PartName))
}

func propertyOf(kind kinds.Kind, typeName, name string) kinds.MoveAddress {
	return kinds.MoveAddress{Item: kinds.Named(kind, typeName), Part: kinds.PropertyPart, PartName: name}
}

func stateOf(kind kinds.Kind, typeName, name string) kinds.MoveAddress {
	return kinds.MoveAddress{Item: kinds.Named(kind, typeName), Part: kinds.StatePart, PartName: name}
}

func hasKey(object value.Value, key string) bool {
	_, found := object.Lookup(key)
	return found
}
