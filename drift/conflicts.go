package drift

import (
	"slices"
	"strconv"

	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/drift/mapping"
)

// failConflictingStates fails each state in which two maps give one field of an entity different values.
// This is checked here, and not while mapping, because only the schema says whether two values are the same.
func (m *matcher) failConflictingStates() (anyFailed bool, _ error) {
	conflicts := map[*scannedState]kinds.Finding{}
	for _, group := range m.groups {
		for i := range group {
			// A group is sorted by state, so the matches of one state are next to each other.
			for j := i + 1; j < len(group) && group[j].scannedState == group[i].scannedState; j++ {
				if _, hasFailed := conflicts[group[i].scannedState]; hasFailed || !mayOverlap(group[i].rule(), group[j].rule()) {
					continue
				}
				pair, err := decoded([]match{group[i], group[j]})
				if err != nil {
					return false, err
				}
				if f, found := m.conflictingField(pair); found {
					conflicts[pair[0].scannedState] = conflictError(f, &pair[0], &pair[1])
				}
			}
		}
	}
	for st, finding := range conflicts {
		st.fail(finding)
	}
	return len(conflicts) > 0, nil
}

func mayOverlap(a, b *mapping.Rule) bool {
	return a.Open || b.Open || slices.ContainsFunc(a.Fields, func(path string) bool { return slices.Contains(b.Fields, path) })
}

func (m *matcher) conflictingField(pair []match) (_ field, found bool) {
	a, b := &pair[0], &pair[1]
	for _, f := range fieldsOf(pair[:1]) {
		if _, isGiven := b.lookUp(f); isGiven && disagree(f, m.typeOf(a.key().Type, f), a, b) {
			return f, true
		}
	}
	return field{}, false
}

func conflictError(f field, a, b *match) kinds.Finding {
	finding := kinds.Errorf(kinds.CodeSourceFailed, "Cannot map state",
		`The state %s cannot be used: %s and %s give different values for %s of %s. `+
			`Leave the field out of one map's "properties", or give the maps different names for their entities.`,
		words.Quote(mapping.LocationOf(a.Tag)), a.Address, b.Address, words.Quote(f.path()), a.key().Address())
	if !a.source.isDeclared {
		return finding
	}
	spec := a.source.spec
	if i := findMap(spec, b.rule().Map, b.key().Type); i >= 0 {
		finding = finding.In("maps", strconv.Itoa(i))
	}
	return finding.At(spec.Range).About(spec.Address())
}
