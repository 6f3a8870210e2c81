package command

import (
	"terrantula/command/backend"
	"terrantula/command/views"
	"terrantula/config/kinds"
	"terrantula/state"
)

var projectsListCommand = definition{
	name:     "projects list",
	synopsis: "List the catalog's projects",
	details:  "Through a server, it lists only the token's project.",
	example:  "terrantula projects list",
	setup: func(f *flags) action {
		f.jsonFlag()
		return withBackend(func(s *session, catalog backend.Projects, _ []string) error {
			projects, err := catalog.Projects(s.ctx)
			return present(s, projects, err, (*views.Text).Projects)
		})
	},
}

var projectsCreateCommand = definition{
	name:     "projects create",
	args:     "[NAME]",
	synopsis: "Add an empty project",
	details:  "NAME defaults to -project. It creates the catalog if there is none.",
	example:  "terrantula projects create fleet -org acme",
	setup: func(f *flags) action {
		f.jsonFlag()
		return withLocal(func(s *session, catalog *backend.Local, args []string) error {
			if len(args) > 0 {
				catalog.Scope.Project.Name = args[0]
			}
			if err := kinds.CheckScopeName(catalog.Scope.Project.Name); err != nil {
				return err
			}
			project, err := catalog.CreateProject(s.ctx)
			return present(s, project, err, func(t *views.Text, project *state.Project) {
				t.Linef("Created project %s.", project.Key())
			})
		})
	},
}
