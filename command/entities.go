package command

import (
	"terrantula/command/backend"
	"terrantula/command/views"
	"terrantula/config/kinds"
	"terrantula/planner"
)

var entitiesListCommand = definition{
	name:     "entities list",
	synopsis: "List, filter and count the environment's entities",
	details: "An EXPR is an HCL expression over the entity's name, state, labels, properties, metrics and neighbours, " +
		"such as to.runs_on.name. You can write plan for properties.plan.",
	example: "terrantula entities list -entity-type Cluster -state active\n" +
		`terrantula entities list -entity-type Tenant -where 'plan == "premium"' -columns 'name, seats'` + "\n" +
		"terrantula entities list -entity-type Tenant -count-by plan -format csv",
	setup: func(f *flags) action {
		query := backend.Query{EntityFilter: backend.EntityFilter{Labels: map[string]string{}}}
		f.text(&query.EntityType, "entity-type", "Only entities of this `TYPE`.")
		f.text(&query.State, "state", "Only entities in this `STATE`.")
		f.text(&query.Cell, "cell", "Only the members of the cell `NAME` and of its children.")
		f.pairs("label", "Only entities with the label `KEY=VALUE`.", func(key, value string) {
			query.Labels[key] = value
		})
		f.once(&query.Where, "where", "Only entities for which `EXPR` is true.", "join the conditions with &&")
		f.once(&query.Columns, "columns", "Show these `EXPRS`, separated by commas.", "separate the columns with commas")
		f.once(&query.Sort, "sort", "Sort by `EXPR`, with nulls last.", "for several keys, give a list such as [plan, seats]")
		f.toggle(&query.Reverse, "reverse", "Reverse the order.")
		f.once(&query.CountBy, "count-by", "Count the entities for each value of `EXPR`, largest first.",
			"for several keys, give a list such as [plan, state]")
		f.formatFlag("text", "json", "csv")
		return withBackend(func(s *session, catalog backend.Entities, _ []string) error {
			return listEntities(s, catalog, query)
		})
	},
}

func listEntities(s *session, catalog backend.Entities, query backend.Query) error {
	result, err := catalog.Query(s.ctx, query)
	if err != nil {
		return err
	}
	if result.LeftOutForNull > 0 {
		defer s.reportLeftOut(result.LeftOutForNull)
	}
	list := views.EntityList{QueryResult: result, CountBy: query.CountBy}
	if s.flags.json {
		return s.show(list.JSON(), nil)
	}
	if query.EntityType != "" && query.Columns == "" && query.CountBy == "" {
		if list.Properties, err = declaredProperties(s, catalog, query.EntityType); err != nil {
			return err
		}
	}
	if s.flags.format == "csv" {
		return list.WriteCSV(s.out)
	}
	s.out.EntityList(list)
	return nil
}

// reportLeftOut says how many entities a condition could not judge.
func (s *session) reportLeftOut(count int) {
	_ = s.out.Flush() // finish reports it
	s.diagnostics.Linef("Left out because -where used a value that is null: %d.", count)
}

func declaredProperties(s *session, catalog backend.Entities, entityType string) (names []string, _ error) {
	types, err := catalog.Definitions(s.ctx, kinds.KindEntityType)
	for _, wire := range types {
		if wire.Get("name").Scalar() == entityType {
			for _, property := range wire.Get("properties").Elements() {
				names = append(names, property.Get("name").Scalar())
			}
		}
	}
	return names, err
}

var entitiesImpactCommand = definition{
	name:     "entities impact",
	args:     "TYPE NAME",
	synopsis: "Show everything that reaches an entity through relationships",
	details:  "NAME may also be the entity's id. Each entity is shown once, by its shortest path.",
	example:  "terrantula entities impact Cluster use1",
	setup: func(f *flags) action {
		f.jsonFlag()
		return withBackend(func(s *session, catalog backend.Entities, args []string) error {
			impacted, err := catalog.Impact(s.ctx, args[0], args[1])
			return present(s, impacted, err, func(t *views.Text, impacted []backend.Impacted) {
				t.Impact(kinds.EntityAddress(args[0], args[1]), impacted)
			})
		})
	},
}

var entitiesGetCommand = definition{
	name:     "entities get",
	args:     "TYPE NAME",
	synopsis: "Show one entity with its metrics, cells and relationships",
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
