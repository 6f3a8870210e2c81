package drift

import (
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/drift/mapping"
	"terrantula/drift/tfstate"
)

// ReplaceSourcesForOldClient replaces each source that Terrantula 0.1 cannot read with one that it can decode, and
// whose map does not compile. That client then reads no state for it, and posts a failure under the source's name,
// which upgradeResult refuses. It can still choose any other source with -source.
func (s *Setup) ReplaceSourcesForOldClient() {
	const placeholder = "upgrade_terrantula"
	for i := range s.Sources {
		if declared := &s.Sources[i].DriftSource; mapping.NeedsNewClient(declared) {
			*declared = kinds.DriftSource{
				Meta: declared.Meta, Type: kinds.SourceType, State: value.Text(placeholder),
				Maps: []kinds.Mapping{{ResourceType: placeholder, EntityType: placeholder, Where: placeholder + "()"}},
			}
		}
	}
}

// upgradeResult fills in what Terrantula 0.1 leaves out of the states that it maps: the
// list of sources, and the map behind each rule. It refuses the result if one of its
// sources uses something that this client cannot see.
func upgradeResult(old *mapping.Result, declared map[string]*mapping.Source) (*mapping.Result, error) {
	result := &mapping.Result{}
	positions := map[string]int{}
	for _, original := range old.States {
		spec := declared[original.Source]
		if spec != nil && mapping.NeedsNewClient(&spec.DriftSource) {
			return nil, kinds.Refuse(kinds.Invalid,
				"drift source %s uses features that this client does not know, so nothing was changed; "+
					"upgrade Terrantula",
				words.Quote(spec.Name))
		}
		if _, listed := positions[original.Source]; !listed {
			positions[original.Source] = len(result.Sources)
			// The client does not say whether it read all of the source's states, so none can count as vanished.
			result.Sources = append(result.Sources, mapping.SourceRead{Name: original.Source, Overridden: true})
		}
		mapped := *original
		mapped.Rules = identifyMaps(original, spec, &result.Sources[positions[original.Source]])
		result.States = append(result.States, &mapped)
	}
	return result, nil
}

// identifyMaps returns a state's rules with the ids of their maps. The client sends one rule for
// each declared map, in order. A one-off's maps are known only by the resources that they took.
func identifyMaps(mapped *mapping.MappedState, spec *mapping.Source, read *mapping.SourceRead) []mapping.Rule {
	rules := slices.Clone(mapped.Rules)
	for i := range rules {
		switch {
		case rules[i].Implied:
			rules[i].Map = kinds.AnyMap
		case spec != nil && len(spec.Maps) == len(rules):
			rules[i].Map = mapping.MapID(spec.Maps, i)
		}
	}
	for _, observation := range mapped.Observations {
		if rule := &rules[observation.Rule]; rule.Map == "" {
			rule.Map = tfstate.LabelOf(observation.Address)
			if !mapsResource(oneOffSpec(*read), observation.Address, rule.EntityType) || len(read.Maps) == 0 {
				read.Maps = append(read.Maps, kinds.Mapping{ResourceType: rule.Map, EntityType: rule.EntityType})
			}
		}
	}
	return rules
}
