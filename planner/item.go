package planner

import (
	"cmp"
	"maps"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
)

// item is one declaration, move or deletion of a request, with its verdict.
type item struct {
	kinds.Item // nil unless it is a declaration
	address    kinds.Address
	at         kinds.Range

	failure  string         // the first error; it stands in every later pass
	findings kinds.Findings // from reading it, and its errors
	warnings kinds.Findings // of this pass
	skipped  string
}

func (it *item) ok() bool { return it.failure == "" && it.skipped == "" }

func (it *item) withLocation(finding kinds.Finding) kinds.Finding {
	if finding.Addresses == nil && it.address.Kind != 0 {
		finding = finding.About(it.address)
	}
	return finding.At(it.at)
}

// report files a finding of any severity against the item.
func (it *item) report(findings ...kinds.Finding) {
	for _, finding := range findings {
		if finding.Severity != kinds.Error {
			it.warnings = append(it.warnings, it.withLocation(finding))
			continue
		}
		it.findings = append(it.findings, it.withLocation(finding))
		it.failure = cmp.Or(it.failure, finding.Detail)
	}
}

// itemsOf sorts declarations by address and fails those that repeat one.
func itemsOf(declarations []kinds.Declaration) ([]*item, map[kinds.Address]*item) {
	backing := make([]item, len(declarations))
	items := make([]*item, 0, len(declarations))
	declared := make(map[kinds.Address]*item, len(declarations))
	for i := range declarations {
		declaration, it := &declarations[i], &backing[i]
		*it = item{Item: declaration.Item, address: declaration.Address(), at: declaration.Range, findings: slices.Clip(declaration.Problems)}
		if declaration.Problems.Has(kinds.Error) {
			it.failure = declaration.Problems.Error()
		}
		if first, repeated := declared[it.address]; !repeated {
			declared[it.address] = it
		} else if !slices.Contains(it.address.Steps(), "") {
			failDuplicate(first, it)
		}
		items = append(items, it)
	}
	slices.SortFunc(items, byAddress)
	return items, declared
}

func byAddress(a, b *item) int {
	if order := a.address.Compare(b.address); order != 0 {
		return order
	}
	return a.at.Compare(b.at)
}

// failDuplicate fails both declarations, since neither can be taken for the right one.
func failDuplicate(first, second *item) {
	where := "earlier in the request"
	if first.at.File != "" {
		where = "on " + first.at.String()
	}
	second.report(kinds.Errorf(kinds.CodeDuplicate, "Duplicate item",
		"%s is already declared %s. Each item may be declared only once: remove or rename one of the two.", first.address, where))
	first.failure = cmp.Or(first.failure, second.failure)
}

// failTogether fails items with one finding, which is shown at the first of them.
func failTogether(culprits []*item, finding kinds.Finding) {
	culprits = lists.Filter(culprits, func(it *item) bool { return it.failure == "" })
	if len(culprits) == 0 {
		return
	}
	slices.SortFunc(culprits, byAddress)
	var addresses []kinds.Address
	for _, it := range slices.Compact(culprits) {
		addresses = append(addresses, it.address)
		it.failure = finding.Detail
	}
	if finding.Addresses == nil {
		finding.Addresses = addresses
	}
	culprits[0].report(finding)
}

func (r *planning) itemsOfKind(kind kinds.Kind) []*item {
	bound := func(kind kinds.Kind) int {
		i, _ := slices.BinarySearchFunc(r.items, kind, func(it *item, kind kinds.Kind) int { return cmp.Compare(it.address.Kind, kind) })
		return i
	}
	return r.items[bound(kind):bound(kind+1)]
}

// byType splits sorted entities or relationships into runs of one type.
func byType(items []*item) [][]*item {
	var runs [][]*item
	for start, end := 0, 0; start < len(items); start = end {
		for end < len(items) && items[end].address.Type == items[start].address.Type {
			end++
		}
		runs = append(runs, items[start:end])
	}
	return runs
}

// skipIfBlocked skips the item, and returns true, if the request was to bring target about and will not.
func (r *planning) skipIfBlocked(it *item, target kinds.Address) bool {
	blocker := r.blockerOf(target)
	if blocker != "" {
		it.skipped = "It depends on " + blocker + "."
	}
	return blocker != ""
}

// blockerOf names the declaration or move that was to bring target about and will not, or returns "".
func (r *planning) blockerOf(target kinds.Address) string {
	if failed := r.blockedNames[target]; failed != nil {
		return "the move of " + failed.address.String() + " to " + failed.to.String() + ", which failed"
	}
	switch declaration := r.declared[target]; {
	case declaration == nil || declaration.ok():
		return ""
	case declaration.failure == "":
		return target.String() + ", which was skipped"
	}
	return target.String() + ", which failed"
}

// anyItemFailed reports whether a declaration or a move has.
func (r *planning) anyItemFailed() bool {
	return slices.ContainsFunc(r.items, func(it *item) bool { return it.failure != "" }) ||
		slices.ContainsFunc(r.moves, func(m *move) bool { return m.failure != "" })
}

// allItems returns all that can fail or be skipped, in order.
func (r *planning) allItems() []*item {
	moves := make([]*item, len(r.moves))
	for i, m := range r.moves {
		moves[i] = &m.item
	}
	return slices.Concat(moves, r.items, r.deletions, slices.SortedFunc(maps.Values(r.prunings), byAddress))
}
