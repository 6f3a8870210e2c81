package command

import (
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
		var filter backend.RelationshipFilter
		f.text(&filter.RelationshipType, "type", "Only relationships of this `TYPE`.")
		f.text(&filter.From, "from", "Only those that start at the entity `NAME`.")
		f.text(&filter.To, "to", "Only those that end at the entity `NAME`.")
		f.jsonFlag()
		return withBackend(func(s *session, catalog backend.Entities, _ []string) error {
			relationships, err := catalog.Relationships(s.ctx, filter)
			backend.SortRelationships(relationships)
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
