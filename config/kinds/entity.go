package kinds

import "terrantula/config/value"

// Entity is one thing in the fleet, as a request declares it.
type Entity struct {
	Type, Name     string
	State          string // "" keeps the current state
	Properties     value.Value
	Labels         value.Value
	Cells          []string // sorted
	PreventDestroy bool
}

// Address implements Item.
func (e *Entity) Address() Address { return EntityAddress(e.Type, e.Name) }

// Wire implements Item.
func (e *Entity) Wire() value.Value {
	members := append(make([]value.Member, 0, 8),
		value.Member{Key: "cells", Value: value.TextList(e.Cells)},
		value.Member{Key: "entityType", Value: value.Text(e.Type)},
		value.Member{Key: "kind", Value: value.Text(KindEntity.String())},
		value.Member{Key: "labels", Value: e.Labels.OrEmptyObject()},
		value.Member{Key: "name", Value: value.Text(e.Name)})
	if e.PreventDestroy {
		members = append(members, value.Member{Key: "preventDestroy", Value: value.Bool(true)})
	}
	members = append(members, value.Member{Key: "properties", Value: e.Properties.OrEmptyObject()})
	return value.Object(appendText(members, "state", e.State)...)
}

func decodeEntity(f *fields) Item {
	return &Entity{
		Type: f.name("entityType"), Name: f.name("name"), State: f.text("state"),
		Properties: f.freeObject("properties"), Labels: f.labels(),
		Cells: f.sortedNames("cells"), PreventDestroy: f.flag("preventDestroy"),
	}
}

func appendText(members []value.Member, key, text string) []value.Member {
	if text == "" {
		return members
	}
	return append(members, value.Member{Key: key, Value: value.Text(text)})
}
