package command

import (
	"terrantula/config/kinds"
	"terrantula/drift"
	"terrantula/drift/source"
)

// stateFlags say which Terraform states a command reads.
type stateFlags struct{ choice drift.Choice }

func (sf *stateFlags) declare(f *flags) {
	f.list(&sf.choice.States, "state", "Read the state at `LOCATION`: a path or pattern, or - for standard input. Default: $TERRANTULA_OSS_TFSTATE_PATH, or the configured sources.")
	f.pairs("map", "Map a resource type to an entity type for this run, as `RESOURCE=TYPE`.", func(resourceType, entityType string) {
		sf.choice.Maps = append(sf.choice.Maps, kinds.Mapping{ResourceType: resourceType, EntityType: kinds.Normalize(entityType)})
	})
	f.text(&sf.choice.Source, "source", "Use only the configured drift source with this `NAME`.")
}

// observe reads the chosen states. The catalog is not open meanwhile.
func (sf *stateFlags) observe(s *session, setup *drift.Setup, links bool) ([]*drift.Reading, error) {
	choice := sf.choice
	if path := s.process.Getenv("TERRANTULA_OSS_TFSTATE_PATH"); len(choice.States) == 0 && path != "" {
		choice.States = []string{path}
	}
	sources, err := setup.Choose(choice)
	if err != nil {
		return nil, err
	}
	observer := drift.Observer{
		Finder: &source.Finder{Stdin: s.process.Stdin, LockTimeout: s.flags.lockTimeout},
		Setup:  setup, Links: links, Logger: s.logger,
	}
	return observer.Observe(s.ctx, sources), s.ctx.Err()
}
