package planner

import (
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/words"
)

// narrowToTargets drops every item but the targets and what they depend on. Items that could not be read stay
// too, because a target may have been meant to name one of them.
func (p *planning) narrowToTargets() {
	if len(p.Targets) == 0 {
		return
	}
	wanted := map[kinds.Address]bool{}
	for queue := slices.Clone(p.Targets); len(queue) > 0; queue = queue[1:] {
		if it := p.declared[queue[0]]; it != nil && !wanted[queue[0]] {
			queue = append(queue, p.dependencies(it)...)
		}
		wanted[queue[0]] = true
	}
	for _, target := range p.Targets {
		if p.declared[target] == nil && len(p.targetedSchemaMoves(map[kinds.Address]bool{target: true})) == 0 &&
			!slices.ContainsFunc(p.deletions, func(it *item) bool { return it.address == target }) &&
			!slices.ContainsFunc(p.moves, func(m *move) bool { return m.address == target || m.to == target }) {
			p.addFinding(p.unknownTarget(target))
		}
	}
	p.addFinding(kinds.Warningf(kinds.CodeTargeted, "Only part of the blueprint",
		"Targets are in effect, so the rest of the blueprint may have changes that are not shown."))
	p.items = lists.Filter(p.items, func(it *item) bool { return wanted[it.address] || it.failure != "" })
	p.deletions = lists.Filter(p.deletions, func(it *item) bool { return slices.Contains(p.Targets, it.address) })
	p.schemaMoves = p.targetedSchemaMoves(wanted)
	lastOf := successorsOf(p.moves).lastNames()
	p.moves = lists.Filter(p.moves, func(m *move) bool {
		last, _ := lastOf(m.to)
		return wanted[m.address] || wanted[m.to] || wanted[last]
	})
}

func (p *planning) unknownTarget(target kinds.Address) kinds.Finding {
	var candidates []string
	for _, it := range p.itemsOfKind(target.Kind) {
		candidates = append(candidates, it.address.String())
	}
	return kinds.Errorf(kinds.CodeInvalidTarget, "Unknown target",
		"The blueprint neither declares nor removes %s.%s", target, words.DidYouMean(target.String(), candidates))
}
