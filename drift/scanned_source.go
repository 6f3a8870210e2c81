package drift

import (
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/drift/mapping"
	"terrantula/drift/source"
	"terrantula/drift/tfstate"
	"terrantula/state"
)

// scannedSource is a source that a scan or import has read.
type scannedSource struct {
	mapping.SourceRead
	// spec is the source's declaration. That of a one-off has only its maps.
	spec       *mapping.Source
	isDeclared bool
	states     []*scannedState
	covered    map[string]bool // the results of covers so far, by tag

	normalizers       map[int]map[string]mapping.Normalizer // by the map's index, once compiled
	failedNormalizers map[string]bool                       // those that have been reported, by pointer
}

// scannedState is a mapped state, with what is learnt about it while it is compared.
type scannedState struct {
	mapping.MappedState
	source      *scannedSource
	position    int                             // among all states of the scan
	ignores     []ignoreRules                   // by rule
	normalizers []map[string]mapping.Normalizer // by rule, and then by property
	compared    int                             // entities
	withheld    map[string]bool
	holds       map[string]presence // by resource address; built when first needed
}

// presence says whether a state has a resource.
type presence uint8

const (
	absent presence = iota
	present
	nameless // it is there, but the name of its entity is sensitive
)

func newScannedState(mapped mapping.MappedState, from *scannedSource, position int) *scannedState {
	st := &scannedState{MappedState: mapped, source: from, position: position, withheld: map[string]bool{}}
	for _, rule := range mapped.Rules {
		st.ignores = append(st.ignores, parseIgnore(rule.Ignore))
		st.normalizers = append(st.normalizers, from.normalizersOf(rule))
	}
	for _, observation := range mapped.Nameless {
		st.withheld[mapped.Rules[observation.Rule].EntityType+".name"] = true
	}
	return st
}

// normalizersOf returns those of the map behind a rule. The source is nil for a resource that has left its state.
func (s *scannedSource) normalizersOf(rule mapping.Rule) map[string]mapping.Normalizer {
	if s == nil {
		return nil
	}
	index := findMap(s.spec, rule.Map, rule.EntityType)
	if index >= 0 && s.normalizers[index] == nil {
		s.normalizers[index] = s.spec.Normalizers(index)
	}
	return s.normalizers[index]
}

// fail discards all that the state holds, as if it could not be read.
func (st *scannedState) fail(finding kinds.Finding) {
	key := state.TerraformKey{Tag: st.Tag}
	failed := mapping.MappedState{TerraformKey: key, Source: st.Source, Failure: &finding}
	*st = *newScannedState(failed, st.source, st.position)
}

func (st *scannedState) presenceOf(address string) presence {
	if st.holds == nil {
		st.holds = make(map[string]presence, len(st.Observations)+len(st.Unmapped))
		for i := range st.Observations {
			st.holds[st.Observations[i].Address] = present
		}
		for _, unmapped := range st.Unmapped {
			st.holds[unmapped] = present
		}
		for i := range st.Nameless {
			st.holds[st.Nameless[i].Address] = nameless
		}
	}
	return st.holds[address]
}

// lacks reports whether a managed resource has left the state. A mapped state lists outputs
// and data sources only if a map took them, so it cannot show that those are gone.
func (st *scannedState) lacks(address string) bool {
	isManaged := kinds.Mapping{ResourceType: tfstate.LabelOf(address)}.NamesManagedType()
	return isManaged && st.presenceOf(address) == absent
}

// readsDeclaredLocations reports whether this is a declared source, read from where it says that its states are.
func (s *scannedSource) readsDeclaredLocations() bool { return s.isDeclared && !s.Overridden }

// covers remembers its results, because many entities share a state.
func (s *scannedSource) covers(tag string) bool {
	covered, known := s.covered[tag]
	if !known {
		covered = covers(s.spec, tag)
		s.covered[tag] = covered
	}
	return covered
}

func (s *scannedSource) failures() []*kinds.Finding {
	var failures []*kinds.Finding
	for _, st := range s.states {
		if st.Failure != nil {
			failures = append(failures, st.Failure)
		}
	}
	return failures
}

// covers reports whether one of a source's declared locations names or matches the state with this tag.
func covers(spec *mapping.Source, tag string) bool {
	return slices.ContainsFunc(spec.Locations(), func(location string) bool {
		_, matches := source.Match(kinds.PublicLocation(location), mapping.LocationOf(tag))
		return matches
	})
}

// mapsOrigin reports whether a source has a map from an origin's resource to an entity type. The address of an Atmos
// component does not hold its label, so there the origin's own map must still exist.
func mapsOrigin(spec *mapping.Source, origin *state.EntityOrigin, entityType string) bool {
	if mapping.IsAtmos(origin.Tag) {
		return findMap(spec, origin.Map, entityType) >= 0
	}
	return mapsResource(spec, origin.ResourceAddress, entityType)
}

// mapsResource reports whether a source has a map from the type of the resource at an address to an entity type.
func mapsResource(spec *mapping.Source, address, entityType string) bool {
	label, maps := tfstate.LabelOf(address), spec.MapsOrDefault()
	isNamed := slices.ContainsFunc(maps, func(m kinds.Mapping) bool { return m.ResourceType == label })
	takesWildcard := !isNamed && kinds.Mapping{ResourceType: label}.NamesManagedType()
	return slices.ContainsFunc(maps, func(m kinds.Mapping) bool {
		if takesWildcard && m.ResourceType == kinds.AnyMap {
			return m.EntityType == entityType || m.EntityType == "" && label == entityType
		}
		return m.ResourceType == label && m.EntityType == entityType
	})
}

// findMap returns the index of the source's map that has this id and gives this entity type, or -1.
func findMap(spec *mapping.Source, id, entityType string) int {
	maps := spec.MapsOrDefault()
	for i, m := range maps {
		// MapID looks at all earlier maps, so it comes last.
		mayBeIt := strings.HasPrefix(id, m.ResourceType) && (m.EntityType == entityType || m.EntityType == "")
		if mayBeIt && mapping.MapID(maps, i) == id {
			return i
		}
	}
	return -1
}

// oneOffSpec returns the declaration that a one-off source would have.
func oneOffSpec(read mapping.SourceRead) *mapping.Source {
	return &mapping.Source{
		DriftSource: kinds.DriftSource{Type: read.Type, State: value.TextList(read.Locations), Maps: read.Maps},
	}
}
