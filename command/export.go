package command

import (
	"errors"

	"terrantula/command/backend"
	"terrantula/command/views"
	"terrantula/config"
	"terrantula/config/value"
)

var exportCommand = definition{
	name:     "export",
	synopsis: "Print this environment as a blueprint, or as variables for Terraform",
	details: "Planning the blueprint changes nothing. It holds no ids, times or secret values. " +
		"With -format tfvars, the result is the content of a *.auto.tfvars.json file that sets the variable \"fleet\".",
	example: "terrantula export -format yaml > ../backup.yaml\n" +
		"terrantula export -format tfvars > ../fleet.auto.tfvars.json",
	setup: func(f *flags) action {
		var filter backend.EntityFilter
		f.formatFlag("hcl", "yaml", "json", "tfvars")
		f.once(&filter.EntityType, "entity-type", "With -format tfvars, only entities of this `TYPE`.",
			"leave it out to get every type")
		f.once(&filter.Where, "where", "With -format tfvars, only entities for which `EXPR` is true.",
			"join the conditions with &&")
		return withBackend(func(s *session, catalog backend.Backend, _ []string) error {
			switch {
			case s.flags.format == "tfvars":
				return exportVariables(s, catalog, filter)
			case filter.EntityType != "" || filter.Where != "":
				return errors.New("-entity-type and -where go with -format tfvars; a blueprint is exported whole")
			}
			return exportBlueprint(s, catalog)
		})
	},
}

func exportBlueprint(s *session, catalog backend.Blueprints) error {
	items, err := withProgress(s, "Exporting", func() ([]value.Value, error) { return catalog.Export(s.ctx) })
	switch {
	case err != nil:
		return err
	case s.flags.json:
		return s.show(backend.ExportBody{Items: items}, nil)
	case s.flags.format == "yaml":
		return config.ExportYAML(s.out, items)
	}
	return config.ExportHCL(s.out, items)
}

func exportVariables(s *session, catalog backend.Backend, filter backend.EntityFilter) error {
	variables, err := withProgress(s, "Exporting", func() (backend.Variables, error) {
		return catalog.ExportVariables(s.ctx, filter.EntityType, filter.Where)
	})
	if err != nil {
		return err
	}
	// Terraform destroys what leaves a for_each, so say what the condition could not judge. The variables
	// have no place for that count.
	if filter.Where != "" {
		counted, err := catalog.Query(s.ctx, backend.Query{EntityFilter: filter, CountBy: "state"})
		if err != nil {
			return err
		}
		if counted.LeftOutForNull > 0 {
			defer s.reportLeftOut(counted.LeftOutForNull)
		}
	}
	return views.JSON(s.out, variables)
}
