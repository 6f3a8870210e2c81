package kinds

// Entity is one thing in the fleet, as a request declares it.
type Entity struct {
	Type, Name     string
	State          string // "" leaves it alone
	Properties     Value
	Labels         Value
	Cells          []string // sorted
	PreventDestroy bool
}

// Address implements Item.
func (e *Entity) Address() Address { return EntityAddress(e.Type, e.Name) }

// Wire implements Item.
func (e *Entity) Wire() Value {
	members := append(make([]Member, 0, 8),
		Member{"cells", TextList(e.Cells)},
		Member{"entityType", Text(e.Type)},
		Member{"kind", Text(KindEntity.String())},
		Member{"labels", e.Labels.OrEmptyObject()},
		Member{"name", Text(e.Name)})
	if e.PreventDestroy {
		members = append(members, Member{"preventDestroy", Bool(true)})
	}
	members = append(members, Member{"properties", e.Properties.OrEmptyObject()})
	return collection(ObjectShape, appendText(members, "state", e.State))
}

func decodeEntity(f *fields) Item {
	return &Entity{
		Type: f.name("entityType"), Name: f.name("name"), State: f.text("state"),
		Properties: f.freeObject("properties"), Labels: f.labels(),
		Cells: f.sortedNames("cells"), PreventDestroy: f.flag("preventDestroy"),
	}
}

// Relationship is a directed edge between two entities, as a request declares it.
type Relationship struct {
	Type     string
	From, To string // an entity's name or id
	// FromType and ToType are set when an end was given as a full address, so
	// that one of the wrong type is not mistaken for its namesake.
	FromType, ToType string
	State            string // "" leaves it alone
	Properties       Value
	Labels           Value
}

// Address implements Item.
func (r *Relationship) Address() Address { return RelationshipAddress(r.Type, r.From, r.To) }

// Wire implements Item.
func (r *Relationship) Wire() Value {
	members := append(make([]Member, 0, 7), Member{"from", Text(r.From)})
	members = append(appendText(members, "fromType", r.FromType),
		Member{"kind", Text(KindRelationship.String())},
		Member{"labels", r.Labels.OrEmptyObject()},
		Member{"properties", r.Properties.OrEmptyObject()},
		Member{"relationshipType", Text(r.Type)})
	members = append(appendText(members, "state", r.State), Member{"to", Text(r.To)})
	return collection(ObjectShape, appendText(members, "toType", r.ToType))
}

func decodeRelationship(f *fields) Item {
	return &Relationship{
		Type: f.name("relationshipType"), From: f.name("from"), To: f.name("to"),
		FromType: f.text("fromType"), ToType: f.text("toType"), State: f.text("state"),
		Properties: f.freeObject("properties"), Labels: f.labels(),
	}
}

func appendText(members []Member, key, text string) []Member {
	if text == "" {
		return members
	}
	return append(members, Member{key, Text(text)})
}
