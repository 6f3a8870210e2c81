package backend

import (
	"context"
	"slices"

	"terrantula/config/kinds"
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
	State            string      `json:"state"`
	Properties       kinds.Value `json:"properties"`
	Labels           kinds.Value `json:"labels"`
}

// Address returns the relationship's address.
func (r *Relationship) Address() kinds.Address {
	return kinds.RelationshipAddress(r.RelationshipType, r.From, r.To)
}

// Relationships lists the relationships of one type, or of all, by address.
func (l *Local) Relationships(ctx context.Context, relationshipType string) ([]Relationship, error) {
	return read(ctx, l, func(reader state.Reader) ([]Relationship, error) {
		survey, err := planner.NewSurvey(reader, l.Scope.Env)
		if err == nil {
			err = mustExist(survey, kinds.KindRelationshipType, relationshipType)
		}
		if err != nil {
			return nil, err
		}
		stored, err := state.Collect(reader.Relationships(state.RelationshipQuery{Env: l.Scope.Env, Type: relationshipType}))
		if err != nil {
			return nil, err
		}
		relationships, err := presentRelationships(reader, stored)
		slices.SortFunc(relationships, func(a, b Relationship) int { return a.Address().Compare(b.Address()) })
		return relationships, err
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
			State: e.State, Properties: e.Properties.OrEmptyObject(), Labels: e.Labels.OrEmptyObject(),
		}
	}
	return relationships, nil
}

// DeleteRelationship deletes one relationship.
func (l *Local) DeleteRelationship(ctx context.Context, address kinds.Address, control Control) (*planner.Plan, error) {
	return l.destroy(ctx, control, func(reader state.Reader) (kinds.Address, error) {
		survey, err := planner.NewSurvey(reader, l.Scope.Env)
		if err == nil {
			err = mustExist(survey, kinds.KindRelationshipType, address.Type)
		}
		return address, err
	})
}
