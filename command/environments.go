package command

import (
	"terrantula/command/backend"
	"terrantula/command/views"
	"terrantula/state"
)

var environmentsListCommand = definition{
	name:     "environments list",
	synopsis: "List the project's environments",
	example:  "terrantula environments list",
	setup: func(f *flags) action {
		f.jsonFlag()
		return withBackend(func(s *session, catalog backend.Projects, _ []string) error {
			envs, err := catalog.Environments(s.ctx)
			return present(s, envs, err, (*views.Text).Environments)
		})
	},
}

var environmentsCreateCommand = definition{
	name:     "environments create",
	args:     "NAME",
	synopsis: "Add an empty environment to the project",
	details:  "It shares the project's schema. An apply also creates its environment.",
	example:  "terrantula environments create staging",
	setup: func(f *flags) action {
		f.jsonFlag()
		return withBackend(func(s *session, catalog backend.Projects, args []string) error {
			env, err := catalog.CreateEnvironment(s.ctx, args[0])
			return present(s, env, err, func(t *views.Text, env *state.Environment) {
				t.Linef("Created environment %s.", env.Name)
			})
		})
	},
}
