package command

import (
	"slices"

	"terrantula/command/backend"
	"terrantula/drift/mapping"
	"terrantula/planner"
)

var importCommand = definition{
	name:     "import-terraform",
	synopsis: "Fill the catalog from Terraform state",
	details: "With no mapping, each resource type becomes an entity type and each instance an entity, " +
		"linked to those that it uses. " +
		"Sensitive values stay out, and a property that a blueprint declares is never overwritten. " +
		"It shows the plan and asks first.",
	example: "terrantula import-terraform -state infra/prod.tfstate -summary",
	setup: func(f *flags) action {
		var states stateFlags
		var replace bool
		states.declare(f)
		f.toggle(&replace, "replace",
			"Delete the entities that were imported from these states and are no longer in them.")
		r := newReview(f)
		return withBackend(func(s *session, catalog backend.Scans, _ []string) error {
			mapped, err := states.read(s, catalog, true)
			if err != nil {
				return err
			}
			err = r.run(s, func(control backend.Control) (*planner.Plan, error) {
				return catalog.Import(s.ctx, mapped, backend.ImportOptions{Replace: replace}, control)
			})
			if err == nil && r.applied && s.flags.isText() {
				found := slices.ContainsFunc(mapped.States, func(r *mapping.MappedState) bool { return len(r.Observations) > 0 })
				s.out.AfterImport(found, s.commands(), states.args())
			}
			return err
		})
	},
}
