package browse

import (
	"cmp"
	"context"
	"slices"
	"time"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/state"
)

// maxSortedLinks is the most neighbours that are read just to sort them. A larger group is paged in the order of
// its ids.
const maxSortedLinks = 2000

// GroupKey selects an entity's relationships of one type, in one direction.
type GroupKey struct {
	RelationshipType string
	Incoming         bool
}

// LinkGroup is one page of an entity's relationships of one type and direction. Drifted and missing neighbours come
// first, and the rest follow by name.
type LinkGroup struct {
	GroupKey
	OtherType     string
	Offset, Total int
	Unsorted      bool // the group is too large to sort, so only this page is sorted
	Links         []Link

	changedAt []time.Time // when each of all its relationships was created, and last changed
}

// Link is a relationship, with the entity at its other end.
type Link struct {
	Neighbour  Summary
	State      string
	Properties value.Value
	Inactive   bool // its state does not count for limits, as while it is pending
	Accepted   bool // accepting drift created it, and no blueprint has declared it since
}

// Neighbourhood is an entity with some of its relationships.
type Neighbourhood struct {
	Summary
	Groups []LinkGroup // none is empty
}

// Neighbourhood returns an entity with up to limit links of each group, starting at offset. If only is set, it
// returns just that group.
func (c Catalog) Neighbourhood(
	ctx context.Context, entityType, nameOrID string, only GroupKey, offset, limit int,
) (*Neighbourhood, error) {
	return read(ctx, c, func(s snapshot) (*Neighbourhood, error) {
		entity, err := s.FindEntity(entityType, nameOrID)
		if err := cmp.Or(err, s.RequireDefinition(kinds.KindRelationshipType, only.RelationshipType)); err != nil {
			return nil, err
		}
		return s.neighbourhood(entity, only, offset, limit)
	})
}

func (s snapshot) neighbourhood(entity *state.Entity, only GroupKey, offset, limit int) (*Neighbourhood, error) {
	summaries, err := s.summarize([]*state.Entity{entity})
	if err != nil {
		return nil, err
	}
	neighbourhood := &Neighbourhood{Summary: summaries[0]}
	for _, t := range definitionsOf[*kinds.RelationshipType](s.View, kinds.KindRelationshipType) {
		incoming := LinkGroup{GroupKey: GroupKey{t.Name, true}, OtherType: t.From}
		outgoing := LinkGroup{GroupKey: GroupKey{t.Name, false}, OtherType: t.To}
		for _, group := range []LinkGroup{incoming, outgoing} {
			ownType := t.From
			if group.Incoming {
				ownType = t.To
			}
			if ownType != entity.Type || only != (GroupKey{}) && only != group.GroupKey {
				continue
			}
			if err := s.loadLinks(&group, entity, offset, limit); err != nil {
				return nil, err
			} else if group.Total > 0 {
				neighbourhood.Groups = append(neighbourhood.Groups, group)
			}
		}
	}
	return neighbourhood, nil
}

func (s snapshot) loadLinks(group *LinkGroup, entity *state.Entity, offset, limit int) error {
	edgesOf := s.Reader.RelationshipsFrom
	otherEnd := func(edge *state.Relationship) string { return edge.ToID }
	if group.Incoming {
		edgesOf = s.Reader.RelationshipsInto
		otherEnd = func(edge *state.Relationship) string { return edge.FromID }
	}
	edges, err := edgesOf(s.Env, group.RelationshipType, []string{entity.ID})
	if err != nil {
		return err
	}
	for _, edge := range edges {
		group.changedAt = append(group.changedAt, edge.CreatedAt, edge.UpdatedAt)
	}
	group.Offset = offset
	group.Total = len(edges)
	group.Unsorted = len(edges) > maxSortedLinks
	if group.Unsorted {
		edges = window(edges, offset, limit)
		offset = 0
	}
	ids := make([]string, len(edges))
	edgeTo := map[string]*state.Relationship{}
	for i, edge := range edges {
		ids[i], edgeTo[otherEnd(edge)] = otherEnd(edge), edge
	}
	neighbours, err := state.ExistingEntities(s.Reader, ids)
	if err != nil {
		return err
	}
	driftStates, err := s.driftStates(neighbours)
	if err != nil {
		return err
	}
	rank := func(entity *state.Entity) int {
		if driftStates[entity.ID].DriftedOrMissing() {
			return 0
		}
		return 1
	}
	slices.SortFunc(neighbours, func(x, y *state.Entity) int {
		return cmp.Or(rank(x)-rank(y), compareKeys(x.Key(), y.Key()))
	})
	summaries, err := s.summarize(window(neighbours, offset, limit))
	for _, summary := range summaries {
		edge := edgeTo[summary.ID]
		accepted := edge.Provenance[state.ExistenceKey].By == state.ByAccept
		inactive := !s.View.RelationshipType(edge.Type).Counts(edge.State)
		group.Links = append(group.Links, Link{summary, edge.State, edge.Properties, inactive, accepted})
	}
	return err
}
