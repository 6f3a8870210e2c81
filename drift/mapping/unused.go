package mapping

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/words"
)

// mapUsage records which of a source's maps were of use in one state.
type mapUsage struct {
	labels  map[string]bool // the resource types in the state, as a map would name them
	matched map[int]bool    // the indexes of the maps that took an instance
}

func newMapUsage() *mapUsage { return &mapUsage{labels: map[string]bool{}, matched: map[int]bool{}} }

// unusedMaps warns of each map that matched no instance in any state that was read.
func unusedMaps(from *Source, reads []*stateRead) kinds.Findings {
	all, states := newMapUsage(), 0
	for _, read := range reads {
		if read.usage != nil {
			states++
			maps.Copy(all.labels, read.usage.labels)
			maps.Copy(all.matched, read.usage.matched)
		}
	}
	var warnings kinds.Findings
	for i, spec := range from.Maps {
		if states == 0 || all.matched[i] {
			continue
		}
		warning := kinds.Warningf(kinds.CodeUnusedMap, "Map matches nothing", "The map for %s matches no instance in %s.%s",
			words.Quote(spec.ResourceType), words.Count(states, "state"), whyUnused(spec, all.labels))
		if from.Name != "" {
			warning = warning.In("maps", strconv.Itoa(i)).At(from.Range).About(from.Address())
		}
		warnings = append(warnings, warning)
	}
	return warnings
}

func whyUnused(spec kinds.Mapping, labels map[string]bool) string {
	label := spec.ResourceType
	dataType, isData := strings.CutPrefix(label, kinds.DataMapPrefix)
	switch {
	case labels[label]:
		return ` There are instances of that type, but its "where" is false for all of them.`
	case isData && !words.IsIdentifier(dataType):
		return ` Name one type of data source, as in "data.aws_eks_cluster". To choose among its instances, use "where".`
	case strings.HasPrefix(label, kinds.OutputMap+"."):
		return ` Write "output", and read one output as self.NAME.`
	case label != kinds.AnyMap && strings.Contains(label, kinds.AnyMap):
		return ` Name one resource type, or write "*" alone for every type that no other map names.`
	}
	if hint := words.DidYouMean(label, slices.Sorted(maps.Keys(labels))); hint != "" {
		return hint
	}
	return " Correct its resource type, or remove it."
}
