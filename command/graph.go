package command

import "terrantula/planner"

var graphCommand = definition{
	name:     "graph",
	args:     "[PATH...]",
	synopsis: "Print the blueprint's dependency graph",
	details:  "An arrow goes from an item to what it needs.",
	example:  "terrantula graph | dot -Tsvg > fleet.svg",
	setup: func(f *flags) action {
		var blueprint blueprintFlags
		blueprint.declare(f)
		f.formatFlag("dot", "mermaid")
		return func(s *session, paths []string) error {
			request, err := blueprint.load(s, paths)
			if err != nil {
				return err
			}
			findings := readingErrors(request)
			switch {
			case len(findings) > 0:
				s.narrow(findings)
			case s.flags.format == "mermaid":
				s.out.Mermaid(planner.Graph(request))
			default:
				s.out.Dot(planner.Graph(request))
			}
			return s.conclude(findings, nil)
		}
	},
}
