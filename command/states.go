package command

import (
	"terrantula/command/backend"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/drift"
	"terrantula/drift/mapping"
)

// stateFlags say which Terraform states a command reads.
type stateFlags struct{ choice drift.Choice }

func (sf *stateFlags) declare(f *flags) {
	f.argumentHint = "; to name a state, use -state"
	f.list(&sf.choice.States, "state",
		"Read the state at `LOCATION`: a path, s3://bucket/key, gs://bucket/key, "+
			"azurerm://account/container/key (all take * and **), https://..., "+
			"tfc://org/workspace, or - for standard input. "+
			"Default: $TERRANTULA_OSS_TFSTATE_PATH, or the declared drift sources.")
	f.choice(&sf.choice.Type, "type", "The `TYPE` of -state or, without it, of the drift sources to read.",
		kinds.SourceType, kinds.AtmosSourceType)
	sf.declareMaps(f)
}

func (sf *stateFlags) declareMaps(f *flags) {
	f.pairs("map", "Map a resource type or Atmos component to an entity type for this run, as `RESOURCE=TYPE`.",
		func(resourceType, entityType string) {
			sf.choice.Maps = append(sf.choice.Maps, kinds.Mapping{
				ResourceType: resourceType, EntityType: value.Normalize(entityType),
			})
		})
	f.text(&sf.choice.Source, "source", "Use only the drift source with this `NAME`.")
}

// read reads and maps the chosen states. No lock on the catalog is held while it does.
func (sf *stateFlags) read(s *session, catalog backend.Scans, forImport bool) (*mapping.Result, error) {
	setup, err := catalog.DriftSetup(s.ctx, forImport)
	if err != nil {
		return nil, err
	}
	choice := sf.choice
	path := s.process.Getenv("TERRANTULA_OSS_TFSTATE_PATH")
	if len(choice.States) == 0 && path != "" && choice.Type != kinds.AtmosSourceType {
		choice.States = []string{path}
	}
	sources, err := setup.Choose(choice)
	if err != nil {
		return nil, err
	}
	observer := mapping.Observer{
		Finder:   s.finder(),
		Declared: setup.Declared,
		Links:    forImport,
		Logger:   s.logger,
	}
	defer s.progress("Reading state")()
	return observer.Observe(s.ctx, sources), s.ctx.Err()
}

// declaredSources names the sources that were read, unless it was a one-off.
func declaredSources(mapped *mapping.Result) (names []string) {
	for _, source := range mapped.Sources {
		if source.Name != "" {
			names = append(names, source.Name)
		}
	}
	return names
}

// args returns the same flags, without any credentials, for use in a suggested command.
func (sf *stateFlags) args() []string {
	var args []string
	if sf.choice.Type != "" {
		args = append(args, "-type", sf.choice.Type)
	}
	for _, location := range sf.choice.States {
		args = append(args, "-state", kinds.PublicLocation(location))
	}
	for _, spec := range sf.choice.Maps {
		args = append(args, "-map", spec.ResourceType+"="+spec.EntityType)
	}
	if sf.choice.Source != "" {
		args = append(args, "-source", sf.choice.Source)
	}
	return args
}
