package backend

import (
	"context"
	"slices"

	"terrantula/config/kinds"
	"terrantula/state"
)

// Impacted is an entity that reaches another through relationships.
type Impacted struct {
	Address kinds.Address `json:"address"`
	Depth   int           `json:"depth"` // how many edges away it is
	Via     kinds.Address `json:"via"`   // the first edge on a shortest way there
}

// Impact lists everything that reaches an entity through edges of any state. Each entity comes once, directly after
// or below the one that its edge points to, so the list reads as a tree.
func (l *Local) Impact(ctx context.Context, entityType, nameOrID string) ([]Impacted, error) {
	return ReadSnapshot(ctx, l, func(s Snapshot) ([]Impacted, error) {
		root, err := s.FindEntity(entityType, nameOrID)
		if err != nil {
			return nil, err
		}
		return s.Impact(root)
	})
}

type impactNode struct {
	Impacted
	children []*impactNode
}

// Impact is Local.Impact inside a snapshot.
func (s Snapshot) Impact(root *state.Entity) ([]Impacted, error) {
	nodes := map[string]*impactNode{root.ID: {Impacted: Impacted{Address: root.Address()}}}
	for level := []string{root.ID}; len(level) > 0; {
		edges, err := s.edgesInto(level, nodes)
		if err != nil {
			return nil, err
		}
		level = nil
		for _, edge := range edges {
			if nodes[edge.FromID] != nil {
				continue
			}
			parent := nodes[edge.ToID]
			address := kinds.EntityAddress(s.View.RelationshipType(edge.RelationshipType).From, edge.From)
			nodes[edge.FromID] = &impactNode{Impacted: Impacted{address, parent.Depth + 1, edge.Address()}}
			parent.children = append(parent.children, nodes[edge.FromID])
			level = append(level, edge.FromID)
		}
	}
	var impacted []Impacted
	for stack := []*impactNode{nodes[root.ID]}; len(stack) > 0; {
		node := stack[len(stack)-1]
		impacted = append(impacted, node.Impacted)
		slices.SortFunc(node.children, func(a, b *impactNode) int { return b.Address.Compare(a.Address) })
		stack = append(stack[:len(stack)-1], node.children...)
	}
	return impacted[1:], nil
}

// edgesInto returns the edges that arrive at any of the entities, by address.
func (s Snapshot) edgesInto(ids []string, nodes map[string]*impactNode) ([]Relationship, error) {
	byType := map[string][]string{}
	for _, id := range slices.Sorted(slices.Values(ids)) {
		byType[nodes[id].Address.Type] = append(byType[nodes[id].Address.Type], id)
	}
	var stored []*state.Relationship
	for _, name := range s.View.Names(kinds.KindRelationshipType) {
		if targets := byType[s.View.RelationshipType(name).To]; len(targets) > 0 {
			edges, err := s.Reader.RelationshipsInto(s.Env, name, targets)
			if err != nil {
				return nil, err
			}
			stored = append(stored, edges...)
		}
	}
	edges, err := presentRelationships(s.Reader, stored)
	SortRelationships(edges)
	return edges, err
}
