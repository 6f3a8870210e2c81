// Package drift compares the catalog with Terraform state.
//
// Package mapping first reads the states, with no catalog open. A scan or an
// import then takes the mapped states into one transaction.
package drift

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/drift/mapping"
	"terrantula/planner"
	"terrantula/state"
)

// Setup is what reading the states needs to know of the catalog.
type Setup struct {
	Sources []mapping.Source `json:"sources"`
	// Declared lists the declared properties of every entity type, by its name.
	Declared map[string][]string `json:"declared"`
	// IntervalSeconds is how often the project is scanned unattended: the shortest that any blueprint asks for.
	IntervalSeconds int `json:"intervalSeconds"`
}

// DefaultIntervalSeconds is the interval of a project whose blueprints set none.
const DefaultIntervalSeconds = 15 * 60

// LoadSetup reads an environment's sources and the schema that they map to.
func LoadSetup(reader state.Reader, env string) (*Setup, error) {
	view, err := planner.NewCatalogView(reader, env)
	if err != nil {
		return nil, err
	}
	setup := &Setup{Declared: map[string][]string{}}
	for _, name := range view.Names(kinds.KindEntityType) {
		setup.Declared[name] = view.EntityType(name).Properties.Names()
	}
	for _, definition := range view.Definitions(kinds.KindDriftSource) {
		setup.Sources = append(setup.Sources, mapping.Source{
			DriftSource: *definition.(*kinds.DriftSource), Range: view.RangeOf(definition.Address()),
		})
	}
	for _, definition := range view.Definitions(kinds.KindBlueprint) {
		if seconds := definition.(*kinds.Blueprint).DriftIntervalSeconds; seconds > 0 {
			setup.IntervalSeconds = min(seconds, cmp.Or(setup.IntervalSeconds, seconds))
		}
	}
	setup.IntervalSeconds = cmp.Or(setup.IntervalSeconds, DefaultIntervalSeconds)
	return setup, nil
}

// Choice is what the user said about which states to read.
type Choice struct {
	States []string        // locations
	Maps   []kinds.Mapping // for a one-off source
	Source string          // the name of one configured source
}

// Choose returns the sources that a choice comes to.
func (s *Setup) Choose(choice Choice) ([]mapping.Source, error) {
	sources, names := s.Sources, make([]string, len(s.Sources))
	for i := range s.Sources {
		names[i] = s.Sources[i].Name
	}
	if choice.Source != "" {
		i := slices.Index(names, choice.Source)
		if i < 0 {
			return nil, fmt.Errorf("this environment has no drift source %s; declare and apply it first.%s", words.Quote(choice.Source), words.Choices(choice.Source, names))
		}
		sources = s.Sources[i : i+1]
	}
	var template mapping.Source
	switch {
	case len(choice.Maps) > 0 && (len(choice.States) == 0 || choice.Source != ""):
		return nil, errors.New("a one-off mapping goes with a state of its own, not with a configured source; name the state, or edit the source's map blocks")
	case len(choice.States) == 0 && len(sources) == 0:
		return nil, errors.New("there is no state to read; name one, or declare a drift_source in the blueprint and apply it")
	case len(choice.States) == 0:
		return sources, nil
	case len(choice.Maps) > 0 || len(sources) == 0:
		template.Maps = choice.Maps
	case len(sources) > 1:
		return nil, fmt.Errorf("there are %d drift sources (%s); choose one with -source NAME, or give a mapping with -map",
			len(names), strings.Join(names, ", "))
	default:
		template = sources[0]
	}
	var chosen []mapping.Source
	for i, location := range choice.States {
		if template.State = location; !slices.Contains(choice.States[:i], location) {
			chosen = append(chosen, template)
		}
	}
	return chosen, nil
}
