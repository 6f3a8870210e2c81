package planner

import (
	"cmp"
	"maps"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
)

// item is one declaration, move or deletion of a request, with its outcome.
type item struct {
	kinds.Item // nil unless it is a declaration
	address    kinds.Address
	at         kinds.Range
	rows       kinds.SheetRows

	failure  string         // the first error, which stays in every later pass
	findings kinds.Findings // the problems from reading it, and all of its errors
	warnings kinds.Findings // those of the current pass
	skipped  string
}

func (it *item) ok() bool { return it.failure == "" && it.skipped == "" }

// withLocation fills in a finding's address and range from the item.
func (it *item) withLocation(finding kinds.Finding) kinds.Finding {
	if finding.Addresses == nil && it.address.Kind != 0 {
		finding = finding.About(it.address)
	}
	return finding.At(it.at)
}

// report records findings about the item. An error fails it.
func (it *item) report(findings ...kinds.Finding) {
	for _, finding := range findings {
		if finding.Severity != kinds.Error {
			it.warnings = append(it.warnings, it.withLocation(finding))
			continue
		}
		finding = it.rows.Explain(finding)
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
		declaration := &declarations[i]
		it := &backing[i]
		*it = item{
			Item:     declaration.Item,
			address:  declaration.Address(),
			at:       declaration.Range,
			rows:     declaration.Rows,
			findings: slices.Clip(declaration.Problems),
		}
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

// failDuplicate fails both declarations of an address, because there is no telling which one is meant.
func failDuplicate(first, second *item) {
	where := "earlier in the request"
	if first.at.File != "" {
		where = "on " + first.at.String()
	}
	second.report(kinds.Errorf(kinds.CodeDuplicate, "Duplicate item",
		"%s is already declared %s. Each item may be declared only once: remove or rename one of the two.",
		first.address, where))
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

func (p *planning) itemsOfKind(kind kinds.Kind) []*item {
	bound := func(kind kinds.Kind) int {
		i, _ := slices.BinarySearchFunc(p.items, kind, func(it *item, kind kinds.Kind) int {
			return cmp.Compare(it.address.Kind, kind)
		})
		return i
	}
	return p.items[bound(kind):bound(kind+1)]
}

// byType splits sorted entities or relationships into groups of one type.
func byType(items []*item) [][]*item {
	var groups [][]*item
	for start, end := 0, 0; start < len(items); start = end {
		for end < len(items) && items[end].address.Type == items[start].address.Type {
			end++
		}
		groups = append(groups, items[start:end])
	}
	return groups
}

// skipIfBlocked skips the item, and returns true, if target comes from a declaration or move that failed or
// was skipped.
func (p *planning) skipIfBlocked(it *item, target kinds.Address) bool {
	blocker := p.blockerOf(target)
	if blocker != "" {
		it.skipped = "It depends on " + blocker + "."
	}
	return blocker != ""
}

// blockerOf describes the failed or skipped declaration or move that should have provided target. It returns
// "" if there is none.
func (p *planning) blockerOf(target kinds.Address) string {
	if failed := p.blockedNames[target]; failed != nil {
		return "the move of " + failed.address.String() + " to " + failed.to.String() + ", which failed"
	}
	declaration := p.declared[target]
	switch failed := p.blockedSchema[target]; {
	case failed != nil && (declaration == nil || declaration.failure == ""):
		return failed.describeBlocked()
	case declaration == nil || declaration.ok():
		return ""
	case declaration.failure == "":
		return target.String() + ", which was skipped"
	}
	return target.String() + ", which failed"
}

// anyItemFailed reports whether any declaration or move has failed.
func (p *planning) anyItemFailed() bool {
	return slices.ContainsFunc(p.items, func(it *item) bool { return it.failure != "" }) ||
		slices.ContainsFunc(p.moves, func(m *move) bool { return m.failure != "" }) ||
		slices.ContainsFunc(p.schemaMoves, func(m *schemaMove) bool { return m.failure != "" })
}

// allItems returns everything that can fail or be skipped, in the order in which a result lists it.
func (p *planning) allItems() []*item {
	var moves []*item
	for _, m := range p.schemaMoves {
		moves = append(moves, &m.item)
	}
	for _, m := range p.moves {
		moves = append(moves, &m.item)
	}
	return slices.Concat(moves, p.items, p.deletions, slices.SortedFunc(maps.Values(p.prunings), byAddress))
}
