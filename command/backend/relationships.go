package backend

import (
	"cmp"
	"context"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/planner"
	"terrantula/state"
)

// Relationship is a relationship's wire form, with its id.
type Relationship struct {
	Kind             kinds.Kind  `json:"kind"`
	ID               string      `json:"id"`
	RelationshipType string      `json:"relationshipType"`
	From             string      `json:"from"`
	To               string      `json:"to"`
	FromID           string      `json:"fromId"`
	ToID             string      `json:"toId"`
	State            string      `json:"state"`
	Properties       value.Value `json:"properties"`
	Labels           value.Value `json:"labels"`
}

// Address returns the relationship's address.
func (r *Relationship) Address() kinds.Address {
	return kinds.RelationshipAddress(r.RelationshipType, r.From, r.To)
}

// RelationshipFilter selects relationships. Empty fields select all.
type RelationshipFilter struct {
	RelationshipType string
	From, To         string                // the names of its ends
	After            state.RelationshipKey // start after this relationship
	Limit            int
}

// Relationships lists relationships by type and the ids of their ends.
func (l *Local) Relationships(ctx context.Context, filter RelationshipFilter) ([]Relationship, error) {
	return read(ctx, l, func(reader state.Reader) ([]Relationship, error) {
		view, err := planner.NewCatalogView(reader, l.Scope.Env)
		if err == nil {
			err = requireDefinition(view, kinds.KindRelationshipType, filter.RelationshipType)
		}
		if err != nil {
			return nil, err
		}
		if filter.From != "" || filter.To != "" {
			return l.relationshipsBetween(reader, view, filter)
		}
		var stored []*state.Relationship
		query := state.RelationshipQuery{Env: l.Scope.Env, Type: filter.RelationshipType, After: filter.After}
		for edge, err := range reader.Relationships(query) {
			if err != nil {
				return nil, err
			}
			stored = append(stored, edge)
			if len(stored) == filter.Limit {
				break
			}
		}
		return presentRelationships(reader, stored)
	})
}

// relationshipsBetween is Relationships for a filter that names an end. It reads only the edges of that end.
func (l *Local) relationshipsBetween(
	reader state.Reader, view *planner.CatalogView, filter RelationshipFilter,
) ([]Relationship, error) {
	var ends [2][]*state.Entity
	for i, name := range []string{filter.From, filter.To} {
		if name == "" {
			continue
		}
		var err error
		if ends[i], err = planner.FindEntities(reader, l.Scope.Env, "", name); err == nil && len(ends[i]) == 0 {
			_, err = l.findEntity(reader, "", name) // for its message
		}
		if err != nil {
			return nil, err
		}
	}
	near, isIncoming := ends[0], filter.From == ""
	if isIncoming {
		near = ends[1]
	}
	var stored []*state.Relationship
	for _, entity := range near {
		edges, err := storedEdgesOf(reader, view, entity, filter.RelationshipType, isIncoming)
		if err != nil {
			return nil, err
		}
		stored = append(stored, edges...)
	}
	stored = slices.DeleteFunc(stored, func(edge *state.Relationship) bool {
		return edge.Key().Compare(filter.After) <= 0 || filter.To != "" &&
			!slices.ContainsFunc(ends[1], func(target *state.Entity) bool { return target.ID == edge.ToID })
	})
	slices.SortFunc(stored, func(a, b *state.Relationship) int { return a.Key().Compare(b.Key()) })
	if filter.Limit > 0 {
		stored = stored[:min(len(stored), filter.Limit)]
	}
	return presentRelationships(reader, stored)
}

// storedEdgesOf returns an entity's edges in one direction, of one type or, if that is "", of all.
func storedEdgesOf(
	reader state.Reader, view *planner.CatalogView, entity *state.Entity, onlyType string, isIncoming bool,
) (all []*state.Relationship, _ error) {
	for _, name := range view.Names(kinds.KindRelationshipType) {
		nearType, read := view.RelationshipType(name).From, reader.RelationshipsFrom
		if isIncoming {
			nearType, read = view.RelationshipType(name).To, reader.RelationshipsInto
		}
		if nearType != entity.Type || onlyType != "" && onlyType != name {
			continue
		}
		edges, err := read(entity.Env, name, []string{entity.ID})
		if err != nil {
			return nil, err
		}
		all = append(all, edges...)
	}
	return all, nil
}

// relationshipsOf returns an entity's edges in both directions, by address.
func relationshipsOf(reader state.Reader, view *planner.CatalogView, entity *state.Entity) ([]Relationship, error) {
	outgoing, outgoingErr := storedEdgesOf(reader, view, entity, "", false)
	incoming, incomingErr := storedEdgesOf(reader, view, entity, "", true)
	if err := cmp.Or(outgoingErr, incomingErr); err != nil {
		return nil, err
	}
	isLoop := func(edge *state.Relationship) bool { return edge.FromID == edge.ToID }
	relationships, err := presentRelationships(reader, append(outgoing, slices.DeleteFunc(incoming, isLoop)...))
	SortRelationships(relationships)
	return relationships, err
}

// SortRelationships sorts by address.
func SortRelationships(relationships []Relationship) {
	slices.SortFunc(relationships, func(a, b Relationship) int { return a.Address().Compare(b.Address()) })
}

func presentRelationships(reader state.Reader, stored []*state.Relationship) ([]Relationship, error) {
	ids := make([]string, 0, 2*len(stored))
	for _, edge := range stored {
		ids = append(ids, edge.FromID, edge.ToID)
	}
	slices.Sort(ids)
	names := map[string]string{}
	for batch := range slices.Chunk(slices.Compact(ids), 4096) {
		ends, err := state.ExistingEntities(reader, batch)
		if err != nil {
			return nil, err
		}
		for _, end := range ends {
			names[end.ID] = end.Name
		}
	}
	relationships := make([]Relationship, len(stored))
	for i, e := range stored {
		relationships[i] = Relationship{
			Kind: kinds.KindRelationship, ID: e.ID, RelationshipType: e.Type, From: names[e.FromID], To: names[e.ToID],
			FromID:     e.FromID,
			ToID:       e.ToID,
			State:      e.State,
			Properties: e.Properties.OrEmptyObject(),
			Labels:     e.Labels.OrEmptyObject(),
		}
	}
	return relationships, nil
}

// DeleteRelationship deletes one relationship.
func (l *Local) DeleteRelationship(ctx context.Context, idOrAddress string, control Control) (*planner.Plan, error) {
	return l.destroy(ctx, control, func(reader state.Reader) (kinds.Address, error) {
		if address, err := kinds.ParseAddress(idOrAddress); err == nil && address.Kind == kinds.KindRelationship {
			view, err := planner.NewCatalogView(reader, l.Scope.Env)
			if err == nil {
				err = requireDefinition(view, kinds.KindRelationshipType, address.Type)
			}
			return address, err
		}
		return l.relationshipWithID(reader, idOrAddress)
	})
}

func (l *Local) relationshipWithID(reader state.Reader, id string) (kinds.Address, error) {
	missing := kinds.Refuse(kinds.NotFound,
		"environment %s has no relationship %s", words.Quote(l.Scope.Env), value.Brief(value.Text(id)))
	if !planner.IsID(id) {
		return kinds.Address{}, missing
	}
	edge, err := reader.RelationshipByID(id)
	if err != nil || edge == nil || edge.Env != l.Scope.Env {
		return kinds.Address{}, cmp.Or(err, missing)
	}
	found, err := presentRelationships(reader, []*state.Relationship{edge})
	if err != nil {
		return kinds.Address{}, err
	}
	return found[0].Address(), nil
}
