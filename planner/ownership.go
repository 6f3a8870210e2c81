package planner

import (
	"fmt"
	"maps"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/words"
)

// claimOwnership returns the blueprint that owns a declared item afterwards. A request with no blueprint name
// leaves the owner as it is.
func (p *planning) claimOwnership(it *item, owner string) string {
	if p.Blueprint == nil {
		return owner
	}
	if owner != "" && owner != p.Blueprint.Name {
		p.takeovers[owner] = append(p.takeovers[owner], it.address)
	}
	return p.Blueprint.Name
}

func (p *planning) warnOfTakeovers() {
	for _, owner := range slices.Sorted(maps.Keys(p.takeovers)) {
		taken := p.takeovers[owner]
		note := ""
		settings, _ := p.definition(kinds.Named(kinds.KindBlueprint, owner)).(*kinds.Blueprint)
		if settings != nil && settings.DriftIntervalSeconds > 0 {
			note = fmt.Sprintf(" The drift_interval_seconds of %s still counts; -delete %s ends that.",
				words.Quote(owner), settings.Address())
		}
		p.addFinding(kinds.Warningf(kinds.CodeTakesOver, "Items change blueprint",
			"Blueprint %s takes over %s from blueprint %s: %s. If both declare them, each apply takes them back; "+
				"declare each item in one only.%s",
			words.Quote(p.Blueprint.Name), words.Count(len(taken), "item"), words.Quote(owner),
			words.List(taken, 5), note).About(taken...))
	}
}
