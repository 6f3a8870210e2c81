// Package mapping reads the states of drift sources and maps their resource
// instances to observations of entities. It never opens the catalog, and its
// results hold no sensitive value, so a client may send them to a server.
package mapping

import (
	"slices"
	"strconv"
	"strings"

	"terrantula/config/kinds"
	"terrantula/drift/source"
)

// Source is a drift source with the place where it was declared. A one-off source,
// which comes from flags, has no name.
type Source struct {
	kinds.DriftSource
	Range kinds.Range `json:"range,omitzero"`
	// Overrides are the locations to read in place of the declared ones, as given with -state.
	Overrides []string `json:"-"`
}

// locationsToRead returns the overrides, or else the declared locations.
func (s *Source) locationsToRead() []string {
	if len(s.Overrides) > 0 {
		return s.Overrides
	}
	return s.Locations()
}

// readsAllStates reports whether the locations to read can be taken for all of the
// source's states. An override of a pattern or a list is usually just one of them.
func (s *Source) readsAllStates() bool {
	declared := s.Locations()
	return len(s.Overrides) == 0 || len(declared) <= 1 && !slices.ContainsFunc(declared, source.IsPattern)
}

// wildcardMatches returns what each wildcard matched in a state's location. The declared
// patterns come first, so that a state gives the same names when -state names it directly.
func (s *Source) wildcardMatches(location string) []string {
	for _, pattern := range slices.Concat(s.Locations(), s.Overrides) {
		if matches, ok := source.Match(kinds.PublicLocation(pattern), location); ok {
			return matches
		}
	}
	return nil
}

// MapID identifies the map at an index among a source's maps to the same entity type.
// It is the map's label, followed by "#2" and so on if the label is repeated. The
// catalog stores it, so it does not depend on the positions of other maps.
func MapID(maps []kinds.Mapping, index int) string {
	count := 1
	for _, earlier := range maps[:index] {
		if earlier.ResourceType == maps[index].ResourceType && earlier.EntityType == maps[index].EntityType {
			count++
		}
	}
	if count == 1 {
		return maps[index].ResourceType
	}
	return maps[index].ResourceType + "#" + strconv.Itoa(count)
}

// NeedsNewClient reports whether a source uses anything that Terrantula 0.1 does not know.
// That version maps states itself, and would report whatever it cannot see as destroyed.
func NeedsNewClient(declared *kinds.DriftSource) bool {
	if declared.Type == kinds.AtmosSourceType || declared.HasStateList() || declared.Optional ||
		declared.ScannedBy != "" || len(declared.Ignore) > 0 || len(declared.Notify) > 0 ||
		strings.Contains(declared.State.Scalar(), "**") {
		return true
	}
	compiled, err := newMapper(Source{DriftSource: *declared}, nil)
	if err != nil {
		return false // it fails in the same way for every client
	}
	return compiled.usesState || slices.ContainsFunc(declared.Maps, func(m kinds.Mapping) bool {
		return !m.NamesManagedType() || m.ForEach != "" || len(m.Relationships) > 0 || m.Normalize.Len() > 0
	})
}
