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
