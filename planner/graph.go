package planner

import (
	"maps"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/state"
)

// Node is one item of a dependency graph.
type Node struct {
	Address   kinds.Address   `json:"address"`
	Declared  bool            `json:"declared"` // false if the request only refers to it
	DependsOn []kinds.Address `json:"dependsOn"`
}

// Graph returns a request's items and what they refer to, by address.
func Graph(request *kinds.Request) []Node {
	items, declared := itemsOf(request.Items)
	p := &planning{draft: newDraft(state.Empty), declared: declared}
	nodes := map[kinds.Address]Node{}
	for _, it := range items {
		nodes[it.address] = Node{it.address, true, p.dependencies(it)}
		for _, target := range nodes[it.address].DependsOn {
			if declared[target] == nil {
				nodes[target] = Node{Address: target}
			}
		}
	}
	return slices.SortedFunc(maps.Values(nodes), func(a, b Node) int { return a.Address.Compare(b.Address) })
}

// dependencies returns what must exist for an item to be applied.
func (p *planning) dependencies(it *item) []kinds.Address {
	var targets []kinds.Address
	switch given := it.Item.(type) {
	case kinds.Definition:
		for _, reference := range given.References() {
			targets = append(targets, reference.Target)
		}
	case *kinds.Entity:
		targets = append(targets, kinds.Named(kinds.KindEntityType, given.Type))
		for _, cell := range given.Cells {
			targets = append(targets, kinds.Named(kinds.KindCell, cell))
		}
	case *kinds.Relationship:
		typeAddress := kinds.Named(kinds.KindRelationshipType, given.Type)
		t := p.relationshipType(given.Type)
		if declaration := p.declared[typeAddress]; declaration != nil {
			t = declaration.Item.(*kinds.RelationshipType)
		} else if t == nil {
			t = &kinds.RelationshipType{From: given.FromType, To: given.ToType}
		}
		ends := []kinds.Address{kinds.EntityAddress(t.From, given.From), kinds.EntityAddress(t.To, given.To)}
		targets = append(lists.Filter(ends, func(end kinds.Address) bool { return end.Type != "" }), typeAddress)
	}
	slices.SortFunc(targets, kinds.Address.Compare)
	return slices.Compact(targets)
}
