package drift

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"terrantula/config"
	"terrantula/config/kinds"
	"terrantula/config/value"
)

// ambiguity is a source in which one map gives the same entity from several states.
// Those are almost always different things that happen to share a name.
type ambiguity struct {
	source        *scannedSource
	first, second *match // an example
	entities      []kinds.Address
	// spansSources says that a state of another source is involved.
	spansSources bool
}

func findAmbiguities(groups [][]match) []*ambiguity {
	var all []*ambiguity
	for _, group := range groups {
		first, second := ambiguousPair(group)
		if first == nil {
			continue
		}
		i := slices.IndexFunc(all, func(a *ambiguity) bool { return a.source == second.source })
		if i < 0 {
			i = len(all)
			all = append(all, &ambiguity{source: second.source, first: first, second: second})
		}
		all[i].entities = append(all[i].entities, second.key().Address())
		all[i].spansSources = all[i].spansSources || first.source != second.source
	}
	return all
}

// ambiguousPair returns two matches that one map gave from different states, or nils.
func ambiguousPair(group []match) (first, second *match) {
	for j := 1; j < len(group); j++ {
		for i := range j {
			a, b := &group[i], &group[j]
			// All sources without maps have the same one, which names entities by address.
			isSameMap := a.source == b.source && a.rule().Map == b.rule().Map || a.rule().Implied && b.rule().Implied
			if isSameMap && cmp.Or(a.SameAs, a.Tag) != cmp.Or(b.SameAs, b.Tag) {
				return a, b
			}
		}
	}
	return nil, nil
}

// ambiguityWarning reports an ambiguity, with a drift_source block that solves it.
func (m *matcher) ambiguityWarning(a *ambiguity) kinds.Finding {
	others := ""
	if len(a.entities) > 1 {
		others = fmt.Sprintf(" The same goes for %s.", listAddresses(a.entities[1:]))
	}
	remedy := "Apply this block in place of the source's own, so that each state's entities get their own names:"
	if !a.source.isDeclared {
		remedy = "To give each state's entities their own names, put this in a blueprint, apply it, and leave out -state and -map:"
	}
	finding := kinds.Warningf(kinds.CodeAmbiguousEntity, "Two states map to one entity",
		"%s in %s and %s in %s both map to %s.%s %s",
		a.first.Address, a.first.Tag, a.second.Address, a.second.Tag, a.entities[0], others, remedy)
	finding.Suggestion = m.disambiguatedSource(a)
	if a.source.isDeclared {
		finding = finding.At(a.source.spec.Range)
		return finding.About(slices.Concat([]kinds.Address{a.source.spec.Address()}, a.entities)...)
	}
	return finding.About(a.entities...)
}

// disambiguatedSource returns the source as HCL, with each state's own prefix on the names of the ambiguous types.
func (m *matcher) disambiguatedSource(a *ambiguity) string {
	fixed := a.source.spec.DriftSource
	fixed.Name, fixed.Type = cmp.Or(fixed.Name, m.unusedSourceName()), cmp.Or(fixed.Type, kinds.SourceType)
	if locations := a.source.Locations; a.source.Overridden && len(locations) == 1 {
		fixed.State = value.Text(locations[0])
	} else if a.source.Overridden && len(locations) > 1 {
		fixed.State = value.TextList(locations)
	}
	fixed.Maps = slices.Clone(fixed.MapsOrDefault())

	var items []value.Value
	prefix := a.distinguishingExpression()
	for i, spec := range fixed.Maps {
		isAmbiguous := slices.ContainsFunc(a.entities, func(entity kinds.Address) bool { return entity.Type == spec.EntityType })
		if isAmbiguous || spec.EntityType == "" {
			fixed.Maps[i].Name = `"${` + prefix + `}/${` + nameExpression(spec) + `}"`
		}
		// An import would have created the type, but a declared source needs it to exist.
		stub := typeStub(kinds.Named(kinds.KindEntityType, spec.EntityType))
		if spec.EntityType != "" && m.view.EntityType(spec.EntityType) == nil && !slices.ContainsFunc(items, stub.Equal) {
			items = append(items, stub)
		}
	}
	var hcl strings.Builder
	if config.ExportHCL(&hcl, append(items, kinds.RedactedWire(fixed.Wire()))) != nil {
		return ""
	}
	return hcl.String()
}

func nameExpression(spec kinds.Mapping) string {
	switch {
	case spec.Name != "":
		return spec.Name
	case spec.ForEach != "":
		return "each.key"
	}
	return "resource.address"
}

// distinguishingExpression returns an expression that has a different, valid value in each of the source's states.
func (a *ambiguity) distinguishingExpression() string {
	for i := 0; i < len(a.second.Matches) && !a.spansSources; i++ {
		values := map[string]bool{}
		for _, st := range a.source.states {
			if i < len(st.Matches) && kinds.CheckName(st.Matches[i]) == nil {
				values[st.Matches[i]] = true
			}
		}
		if len(values) == len(a.source.states) {
			return fmt.Sprintf("state.matches[%d]", i)
		}
	}
	return "state.location"
}

func (m *matcher) unusedSourceName() string {
	name := "states"
	for n := 2; m.declared[name] != nil; n++ {
		name = fmt.Sprintf("states-%d", n)
	}
	return name
}
