package command

import (
	"terrantula/command/views"
	"terrantula/config/kinds"
	"terrantula/planner"
)

var graphCommand = definition{
	name:     "graph",
	args:     "[PATH...]",
	synopsis: "Print the blueprint's dependency graph",
	details:  "An arrow goes from an item to what it needs.",
	example:  "terrantula graph | dot -Tsvg > fleet.svg",
	setup: func(f *flags) action {
		var blueprint blueprintFlags
		blueprint.declare(f)
		f.formatFlag("dot", "mermaid", "json")
		return func(s *session, paths []string) error {
			request, err := blueprint.load(s, paths)
			if err != nil {
				return err
			}
			result := graphResult{Findings: loadErrors(request)}
			s.locateFindings(result.Findings)
			if len(result.Findings) == 0 {
				result.Nodes = planner.Graph(request)
			}
			return s.reportFindings(result.Findings, s.show(result, func(t *views.Text) {
				switch {
				case len(result.Findings) > 0:
				case s.flags.format == "mermaid":
					t.Mermaid(result.Nodes)
				default:
					t.Dot(result.Nodes)
				}
			}))
		}
	},
}

type graphResult struct {
	Nodes    []planner.Node `json:"nodes"`
	Findings kinds.Findings `json:"findings"`
}
