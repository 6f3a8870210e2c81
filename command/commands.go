package command

// definitions returns every command, in the order of the overview.
func definitions() []definition {
	return []definition{
		planCommand, applyCommand,

		{name: "drift", synopsis: "Compare the catalog with Terraform state, and resolve what differs"},
		driftScanCommand, driftListCommand, driftCountCommand, driftShowCommand,
		driftAcceptCommand, driftReapplyCommand, driftSnoozeCommand,

		{name: "entities", synopsis: "List, show and delete entities"},
		entitiesListCommand, entitiesGetCommand, entitiesDeleteCommand,

		{name: "relationships", synopsis: "List and delete relationships"},
		relationshipsListCommand, relationshipsDeleteCommand,

		{name: "environments", synopsis: "List and create environments"},
		environmentsListCommand, environmentsCreateCommand,

		versionCommand,
	}
}
