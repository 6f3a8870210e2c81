// Package drift compares the catalog with Terraform state.
//
// Package mapping first reads the states, with no catalog open. A Scan or an
// Import then takes the mapped states into one transaction.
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
	"terrantula/drift/tfstate"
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
	setup := schemaSetup(view)
	setup.Sources = declaredSources(view)
	return setup, nil
}

// schemaSetup returns the part of a Setup that is the same in every environment.
func schemaSetup(view *planner.CatalogView) *Setup {
	setup := &Setup{Declared: map[string][]string{}, IntervalSeconds: intervalSeconds(view)}
	for _, name := range view.Names(kinds.KindEntityType) {
		setup.Declared[name] = view.EntityType(name).Properties.Names()
	}
	return setup
}

func declaredSources(view *planner.CatalogView) []mapping.Source {
	var sources []mapping.Source
	for _, definition := range view.Definitions(kinds.KindDriftSource) {
		sources = append(sources, sourceOf(view, definition.(*kinds.DriftSource)))
	}
	return sources
}

// sourceOf hides where the source's notifies send to. A Setup goes to clients, and only the sender needs that.
func sourceOf(view *planner.CatalogView, declared *kinds.DriftSource) mapping.Source {
	return mapping.Source{DriftSource: *declared.WithConfidential(kinds.Redact), Range: view.RangeOf(declared.Address())}
}

func intervalSeconds(view *planner.CatalogView) int {
	shortest := 0
	for _, definition := range view.Definitions(kinds.KindBlueprint) {
		if seconds := definition.(*kinds.Blueprint).DriftIntervalSeconds; seconds > 0 {
			shortest = min(seconds, cmp.Or(shortest, seconds))
		}
	}
	return cmp.Or(shortest, DefaultIntervalSeconds)
}

// HasNotify reports whether any source has a notify.
func (s *Setup) HasNotify() bool {
	return slices.ContainsFunc(s.Sources, func(from mapping.Source) bool { return len(from.Notify) > 0 })
}

// ServerSources returns the sources that a server reads itself.
func (s *Setup) ServerSources() []mapping.Source {
	return slices.DeleteFunc(slices.Clone(s.Sources), func(from mapping.Source) bool {
		return from.ScannedBy == kinds.ScannedByClient
	})
}

// ServerSetups returns the setup of each environment that has a source which a server reads itself.
func ServerSetups(view planner.ProjectView) map[string]*Setup {
	shared, setups := schemaSetup(view.CatalogView), map[string]*Setup{}
	for env, sources := range view.SourcesByEnv() {
		setup := *shared
		for _, declared := range sources {
			setup.Sources = append(setup.Sources, sourceOf(view.InEnv(env), declared))
		}
		if len(setup.ServerSources()) > 0 {
			setups[env] = &setup
		}
	}
	return setups
}

// Choice is what the user said about which states to read.
type Choice struct {
	States []string        // locations
	Maps   []kinds.Mapping // for a one-off source
	Source string          // the name of one declared source
	Type   string          // if set, only sources of this type; also the type of a one-off
}

// Choose returns the sources to read.
func (s *Setup) Choose(choice Choice) ([]mapping.Source, error) {
	var sources []mapping.Source
	var names []string
	for _, declared := range s.Sources {
		if choice.Type == "" || declared.Type == choice.Type {
			sources, names = append(sources, declared), append(names, declared.Name)
		} else if declared.Name == choice.Source {
			return nil, fmt.Errorf("drift source %s has the type %s, not %s",
				words.Quote(declared.Name), words.Quote(declared.Type), words.Quote(choice.Type))
		}
	}
	if choice.Source != "" {
		i := slices.Index(names, choice.Source)
		if i < 0 {
			return nil, fmt.Errorf("this environment has no drift source %s; declare and apply it first.%s",
				words.Quote(choice.Source), words.Choices(choice.Source, names))
		}
		sources = sources[i : i+1]
	}
	var chosen mapping.Source
	switch {
	case len(choice.Maps) > 0 && (len(choice.States) == 0 || choice.Source != ""):
		return nil, errors.New("-map needs -state, and does not go with -source; " +
			"to change the maps of a declared source, edit its map blocks")
	case len(choice.States) == 0 && len(sources) == 0 && choice.Type == kinds.AtmosSourceType:
		return nil, tfstate.NotAtmosOutput(`no location is given, and no drift source has type = "atmos"`)
	case len(choice.States) == 0 && len(sources) == 0:
		return nil, errors.New("there is no state to read; name one with -state, " +
			"or declare a drift_source in the blueprint and apply it")
	case len(choice.States) == 0:
		return sources, nil
	case len(choice.Maps) > 0 || len(sources) == 0:
		chosen.Maps, chosen.Type = choice.Maps, choice.Type
	case len(sources) > 1:
		return nil, fmt.Errorf("there are %d drift sources (%s); choose one with -source NAME, or give a mapping with -map",
			len(names), strings.Join(names, ", "))
	default:
		chosen = sources[0]
	}
	chosen.Overrides = choice.States
	return []mapping.Source{chosen}, nil
}
