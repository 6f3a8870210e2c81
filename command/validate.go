package command

import (
	"terrantula/command/views"
	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/planner"
)

var validateCommand = definition{
	name:     "validate",
	args:     "[PATH...]",
	synopsis: "Check a blueprint without a catalog",
	details: "A reference to something that the blueprint does not declare is a warning, " +
		"since the catalog may have it.",
	example: "terrantula validate\nterrantula validate schema.hcl clusters.hcl",
	setup: func(f *flags) action {
		var blueprint blueprintFlags
		blueprint.declare(f)
		f.jsonFlag()
		return func(s *session, paths []string) error {
			request, err := blueprint.load(s, paths)
			if err != nil {
				return err
			}
			findings := planner.Rejected(request, true).Findings
			if !request.Findings.Has(kinds.Error) {
				if findings, err = planner.Validate(request, s.scope.Env); err != nil {
					return err
				}
			}
			s.locateFindings(findings)
			result := validation{!findings.Has(kinds.Error), findings}
			return s.reportFindings(findings, s.show(result, func(t *views.Text) {
				if result.Valid {
					t.Linef("The blueprint is valid: %s.", words.Count(len(request.Items), "item"))
				}
			}))
		}
	},
}

type validation struct {
	Valid    bool           `json:"valid"`
	Findings kinds.Findings `json:"findings"`
}
