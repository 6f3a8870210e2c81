package kinds

import "terrantula/config/value"

// Relationship is a directed edge between two entities, as a request declares it.
type Relationship struct {
	Type     string
	From, To string // an entity's name or id
	// FromType and ToType are set when an end was given as a full address. An address of the wrong type is then an
	// error, instead of matching an entity of the right type that has the same name.
	FromType, ToType string
	State            string // "" keeps the current state
	Properties       value.Value
	Labels           value.Value
}

// Address implements Item.
func (r *Relationship) Address() Address { return RelationshipAddress(r.Type, r.From, r.To) }

// Wire implements Item.
func (r *Relationship) Wire() value.Value {
	members := append(make([]value.Member, 0, 7), value.Member{Key: "from", Value: value.Text(r.From)})
	members = append(appendText(members, "fromType", r.FromType),
		value.Member{Key: "kind", Value: value.Text(KindRelationship.String())},
		value.Member{Key: "labels", Value: r.Labels.OrEmptyObject()},
		value.Member{Key: "properties", Value: r.Properties.OrEmptyObject()},
		value.Member{Key: "relationshipType", Value: value.Text(r.Type)})
	members = append(appendText(members, "state", r.State), value.Member{Key: "to", Value: value.Text(r.To)})
	return value.Object(appendText(members, "toType", r.ToType)...)
}

func decodeRelationship(f *fields) Item {
	return &Relationship{
		Type: f.name("relationshipType"), From: f.name("from"), To: f.name("to"),
		FromType: f.text("fromType"), ToType: f.text("toType"), State: f.text("state"),
		Properties: f.freeObject("properties"), Labels: f.labels(),
	}
}
