package browse

import (
	"cmp"
	"context"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/state"
)

// maxSortedLinks is the most neighbours that are read just to sort them. A larger group is paged in the order of
// its ids.
const maxSortedLinks = 2000

// Side selects an entity's relationships of one type, in one direction.
type Side struct {
	RelationshipType string
	Arriving         bool
}

// Links is one page of an entity's relationships of one type and direction. Drifted and missing neighbours come
// first, and the rest follow by name.
type Links struct {
	Side
	OtherType     string
	Offset, Total int
	Unsorted      bool // the group is too large to sort, so only this page is sorted
	Links         []Link
}

// Link is a relationship, with the entity at its other end.
type Link struct {
	Neighbour  Summary
	State      string
	Properties value.Value
}

// Neighbourhood is an entity with some of its relationships.
type Neighbourhood struct {
	Summary
	Sides []Links // none is empty
}

// Neighbourhood returns an entity with up to limit links of each group, starting at offset. If only is set, it
// returns just that group.
func (c Catalog) Neighbourhood(ctx context.Context, entityType, nameOrID string, only Side, offset, limit int) (*Neighbourhood, error) {
	return read(ctx, c, func(s snapshot) (*Neighbourhood, error) {
		entity, err := s.FindEntity(entityType, nameOrID)
		if err := cmp.Or(err, s.RequireDefinition(kinds.KindRelationshipType, only.RelationshipType)); err != nil {
			return nil, err
		}
		return s.neighbourhood(entity, only, offset, limit)
	})
}

func (s snapshot) neighbourhood(entity *state.Entity, only Side, offset, limit int) (*Neighbourhood, error) {
	summaries, err := s.summarize([]*state.Entity{entity})
	if err != nil {
		return nil, err
	}
	around := &Neighbourhood{Summary: summaries[0]}
	for _, t := range definitionsOf[*kinds.RelationshipType](s.View, kinds.KindRelationshipType) {
		incoming := Links{Side: Side{t.Name, true}, OtherType: t.From}
outgoing := Links{Side: Side{t.Name, false}, OtherType: t.To}
for _, links := range []Links{incoming, outgoing} {
ownType := t.From
if links.Arriving {
ownType = t.To
}
if ownType != entity.Type || only != (Side{}) && only != links.Side {
continue
}
			if err := s.fill(&links, entity, offset, limit); err != nil {
				return nil, err
			} else if links.Total > 0 {
				around.Sides = append(around.Sides, links)
			}
		}
	}
	return around, nil
}

func (s snapshot) fill(links *Links, entity *state.Entity, offset, limit int) error {
	edgesOf, otherEnd := s.Reader.RelationshipsFrom, func(edge *state.Relationship) string { return edge.ToID }
	if links.Arriving {
		edgesOf, otherEnd = s.Reader.RelationshipsInto, func(edge *state.Relationship) string { return edge.FromID }
	}
	edges, err := edgesOf(s.Env, links.RelationshipType, []string{entity.ID})
	if err != nil {
		return err
	}
	if links.Offset, links.Total, links.Unsorted = offset, len(edges), len(edges) > maxSortedLinks; links.Unsorted {
		edges, offset = window(edges, offset, limit), 0
	}
	ids, edgeTo := make([]string, len(edges)), map[string]*state.Relationship{}
	for i, edge := range edges {
		ids[i], edgeTo[otherEnd(edge)] = otherEnd(edge), edge
	}
	neighbours, err := state.ExistingEntities(s.Reader, ids)
	if err != nil {
		return err
	}
	troubles, err := s.troubles(neighbours)
	if err != nil {
		return err
	}
	rank := map[bool]int{true: 0, false: 1}
	slices.SortFunc(neighbours, func(x, y *state.Entity) int {
		return cmp.Or(rank[troubles[x.ID].Any()]-rank[troubles[y.ID].Any()], x.Key().Compare(y.Key()))
	})
	summaries, err := s.summarize(window(neighbours, offset, limit))
	for _, summary := range summaries {
		links.Links = append(links.Links, Link{summary, edgeTo[summary.ID].State, edgeTo[summary.ID].Properties})
	}
	return err
}
