package command

import (
	"terrantula/command/backend"
	"terrantula/command/views"
	"terrantula/planner"
)

var entitiesListCommand = definition{
	name:     "entities list",
	synopsis: "List the environment's entities",
	example:  "terrantula entities list -entity-type Cluster -state active",
	setup: func(f *flags) action {
		filter := backend.EntityFilter{Labels: map[string]string{}}
		f.text(&filter.EntityType, "entity-type", "Only entities of this `TYPE`.")
		f.text(&filter.State, "state", "Only entities in this `STATE`.")
		f.text(&filter.Cell, "cell", "Only the members of the cell `NAME` and of its children.")
		f.pairs("label", "Only entities with the label `KEY=VALUE`.", func(key, value string) {
			filter.Labels[key] = value
		})
		f.jsonFlag()
		return withBackend(func(s *session, catalog backend.Entities, _ []string) error {
			entities, err := catalog.Entities(s.ctx, filter)
			return present(s, entities, err, (*views.Text).Entities)
		})
	},
}

var entitiesGetCommand = definition{
	name:     "entities get",
	args:     "TYPE NAME",
	synopsis: "Show one entity with its metrics",
	details:  "NAME may also be the entity's id.",
	example:  "terrantula entities get Tenant acme",
	setup: func(f *flags) action {
		f.jsonFlag()
		return withBackend(func(s *session, catalog backend.Entities, args []string) error {
			entity, err := catalog.Entity(s.ctx, args[0], args[1])
			return present(s, entity, err, (*views.Text).Entity)
		})
	},
}

var entitiesDeleteCommand = definition{
	name:     "entities delete",
	args:     "TYPE NAME",
	synopsis: "Delete an entity with its relationships and drift events",
	details:  "It shows the plan and asks first. A blueprint that still declares the entity creates it again.",
	example:  "terrantula entities delete Tenant acme",
	setup: func(f *flags) action {
		r := newReview(f)
		return withBackend(func(s *session, catalog backend.Entities, args []string) error {
			return r.run(s, func(control backend.Control) (*planner.Plan, error) {
				return catalog.DeleteEntity(s.ctx, args[0], args[1], control)
			})
		})
	},
}
