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

var environmentsDiffCommand = definition{
	name:     "environments diff",
	args:     "A B",
	synopsis: "Show the entities and relationships that differ between two environments",
	details:  "It shows them as a plan that would make A like B, and changes nothing.",
	example:  "terrantula environments diff default prod",
	setup: func(f *flags) action {
		var summary, detailedExitCode bool
		f.toggle(&summary, "summary", "Print one line per change instead of a diff.")
		f.toggle(&detailedExitCode, "detailed-exitcode", "Exit with 2 if they differ.")
		f.jsonFlag()
		return withBackend(func(s *session, catalog backend.Projects, args []string) error {
			diff, err := catalog.DiffEnvironments(s.ctx, args[0], args[1])
			err = present(s, diff, err, func(t *views.Text, diff *backend.EnvironmentDiff) {
				t.EnvironmentDiff(diff, summary)
			})
			if err == nil && detailedExitCode && len(diff.Changes) > 0 {
				return exitCode(exitChanges)
			}
			return err
		})
	},
}
