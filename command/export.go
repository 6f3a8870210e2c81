package command

import (
	"terrantula/command/backend"
	"terrantula/config"
	"terrantula/config/value"
)

var exportCommand = definition{
	name:     "export",
	synopsis: "Print the schema and this environment as a blueprint",
	details:  "Planning the result changes nothing. It holds no ids, times or secret values.",
	example:  "terrantula export -format yaml > ../backup.yaml",
	setup: func(f *flags) action {
		f.formatFlag("hcl", "yaml", "json")
		return withBackend(func(s *session, catalog backend.Blueprints, _ []string) error {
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
		})
	},
}
