package command

import (
	"slices"

	"terrantula/command/backend"
	"terrantula/command/views"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/planner"
)

var relationshipsListCommand = definition{
	name:     "relationships list",
	synopsis: "List the environment's relationships",
	example:  "terrantula relationships list -type runs_on",
	setup: func(f *flags) action {
		var relationshipType string
		f.text(&relationshipType, "type", "Only relationships of this `TYPE`.")
		f.jsonFlag()
		return withBackend(func(s *session, catalog backend.Entities, _ []string) error {
			relationships, err := catalog.Relationships(s.ctx,
				backend.RelationshipFilter{RelationshipType: relationshipType})
			slices.SortFunc(relationships, func(a, b backend.Relationship) int {
				return a.Address().Compare(b.Address())
			})
			return present(s, relationships, err, (*views.Text).Relationships)
		})
	},
}

var relationshipsDeleteCommand = definition{
	name:     "relationships delete",
	args:     "TYPE FROM TO",
	synopsis: "Delete a relationship",
	details:  "FROM and TO are the names of its entities. It shows the plan and asks first.",
	example:  "terrantula relationships delete runs_on acme use1",
	setup: func(f *flags) action {
		r := newReview(f)
		return withBackend(func(s *session, catalog backend.Entities, args []string) error {
			address := kinds.RelationshipAddress(value.Normalize(args[0]), value.Normalize(args[1]),
				value.Normalize(args[2]))
			return r.run(s, func(control backend.Control) (*planner.Plan, error) {
				return catalog.DeleteRelationship(s.ctx, address.String(), control)
			})
		})
	},
}
