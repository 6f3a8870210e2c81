package planner

import (
	"maps"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/words"
	"terrantula/state"
)

// Node is one item of a dependency graph.
type Node struct {
	Address   kinds.Address   `json:"address"`
	Declared  bool            `json:"declared"` // else it is only referred to
	DependsOn []kinds.Address `json:"dependsOn"`
}

// Graph returns a request's items and what they refer to, by address.
func Graph(request *kinds.Request) []Node {
	items, declared := itemsOf(request.Items)
	r := &planning{draft: newDraft(state.Empty), declared: declared}
	nodes := map[kinds.Address]Node{}
	for _, it := range items {
		nodes[it.address] = Node{it.address, true, r.dependencies(it)}
		for _, target := range nodes[it.address].DependsOn {
			if declared[target] == nil {
				nodes[target] = Node{Address: target}
			}
		}
	}
	return slices.SortedFunc(maps.Values(nodes), func(a, b Node) int { return a.Address.Compare(b.Address) })
}

// dependencies returns what must exist for an item to be applied.
func (r *planning) dependencies(it *item) []kinds.Address {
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
		t := r.relationshipType(given.Type)
		if declaration := r.declared[typeAddress]; declaration != nil {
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

// narrowToTargets leaves only the targets and what they depend on. Items that could
// not be read stay too, since one of them may be what a target was meant to name.
func (r *planning) narrowToTargets() {
	if len(r.Targets) == 0 {
		return
	}
	wanted := map[kinds.Address]bool{}
	for queue := slices.Clone(r.Targets); len(queue) > 0; queue = queue[1:] {
		if it := r.declared[queue[0]]; it != nil && !wanted[queue[0]] {
			queue = append(queue, r.dependencies(it)...)
		}
		wanted[queue[0]] = true
	}
	for _, target := range r.Targets {
		if r.declared[target] == nil && !slices.ContainsFunc(r.deletions, func(it *item) bool { return it.address == target }) &&
			!slices.ContainsFunc(r.moves, func(m *move) bool { return m.address == target || m.to == target }) {
			r.addFinding(r.unknownTarget(target))
		}
	}
	r.addFinding(kinds.Warningf(kinds.CodeTargeted, "Only part of the blueprint", "Targets are in effect, so the rest of the blueprint may have changes that are not shown."))
	r.items = lists.Filter(r.items, func(it *item) bool { return wanted[it.address] || it.failure != "" })
	r.deletions = lists.Filter(r.deletions, func(it *item) bool { return slices.Contains(r.Targets, it.address) })
	next := successorsOf(r.moves)
	r.moves = lists.Filter(r.moves, func(m *move) bool {
		last, _ := next.last(m.to)
		return wanted[m.address] || wanted[m.to] || wanted[last]
	})
}

func (r *planning) unknownTarget(target kinds.Address) kinds.Finding {
	var candidates []string
	for _, it := range r.itemsOfKind(target.Kind) {
		candidates = append(candidates, it.address.String())
	}
	return kinds.Errorf(kinds.CodeInvalidTarget, "Unknown target", "The blueprint neither declares nor removes %s.%s", target, words.DidYouMean(target.String(), candidates))
}
