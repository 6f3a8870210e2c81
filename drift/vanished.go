package drift

import (
	"slices"

	"terrantula/drift/mapping"
	"terrantula/drift/source"
	"terrantula/state"
)

// listings knows which states exist, as far as a scan has looked.
type listings struct {
	patterns []string        // those that were listed without an error
	found    map[string]bool // every location that was read or tried, cleaned
	// lineages has the lineages now at each tag that a declared source read from its own location.
	lineages map[string][]string
	vanished map[state.TerraformKey]bool // results so far, since many entities share a state
}

func newListings(sources []*scannedSource) *listings {
	l := &listings{found: map[string]bool{}, lineages: map[string][]string{}, vanished: map[state.TerraformKey]bool{}}
	for _, from := range sources {
		for _, st := range from.states {
			l.found[source.Clean(mapping.LocationOf(st.Tag))] = true
			if from.readsDeclaredLocations() && st.Failure == nil && !st.IsPiped() {
				l.lineages[st.Tag] = append(l.lineages[st.Tag], st.Lineage)
			}
		}
	}
	for _, from := range sources {
		for _, location := range from.Locations {
			// A pattern that could not be listed is reported as a failed state, under its own text.
			if source.IsPattern(location) && !l.found[source.Clean(location)] {
				l.patterns = append(l.patterns, location)
			}
		}
	}
	return l
}

// hasVanished reports whether a state is known not to exist any more. Either a pattern that matches
// its location was listed and did not find it, or a state of another lineage has replaced it at a
// source's declared location.
func (l *listings) hasVanished(key state.TerraformKey) bool {
	vanished, known := l.vanished[key]
	if known {
		return vanished
	}
	location := mapping.LocationOf(key.Tag)
	if l.found[source.Clean(location)] {
		lineages, isDeclared := l.lineages[key.Tag]
		vanished = isDeclared && !slices.Contains(lineages, key.Lineage)
	} else {
		vanished = slices.ContainsFunc(l.patterns, func(pattern string) bool {
			_, matches := source.Match(pattern, location)
			return matches
		})
	}
	l.vanished[key] = vanished
	return vanished
}
