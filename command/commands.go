package command

// definitions returns every command, in the order of the overview.
func definitions() []definition {
	return []definition{
		initCommand, validateCommand, planCommand, applyCommand, showCommand, auditCommand,

		{name: "drift", synopsis: "Compare the catalog with Terraform state"},
		driftScanCommand, driftPreviewCommand, driftListCommand, driftCountCommand, driftShowCommand,
		driftAcceptCommand, driftReapplyCommand, driftSnoozeCommand, driftWakeCommand, driftWritebackCommand,
		driftAdoptCommand, driftForgetCommand, driftStatusCommand, driftSourcesCommand,

		importCommand, importAtmosCommand,
		{name: "import", synopsis: "Fill the catalog from another tool", hidden: true},
		importCommand.renamed("import terraform"), importAtmosCommand.renamed("import atmos"),

		{name: "entities", synopsis: "Query, show and delete entities"},
		entitiesListCommand, entitiesGetCommand, entitiesImpactCommand, entitiesDeleteCommand,

		{name: "relationships", synopsis: "List and delete relationships"},
		relationshipsListCommand, relationshipsDeleteCommand,

		{name: "cells", synopsis: "See how full the cells are"},
		cellsListCommand,

		{name: "environments", synopsis: "List, create and compare environments"},
		environmentsListCommand, environmentsCreateCommand, environmentsDiffCommand,

		{name: "actions", synopsis: "List and run Actions"},
		actionsListCommand, actionsRunCommand,
		{name: "runs", synopsis: "Follow and cancel the runs of Actions"},
		runsListCommand, runsShowCommand, runsSyncCommand, runsCancelCommand,
		{name: "secrets", synopsis: "List secrets and set their values"},
		secretsListCommand, secretsSetValueCommand,

		historyCommand, rollbackCommand, exportCommand, fmtCommand, graphCommand,

		{name: "catalog", synopsis: "Check, copy and compact the catalog"},
		catalogCheckCommand, catalogCopyCommand, catalogCompactCommand,

		dashboardCommand, serveCommand,
		{name: "tokens", synopsis: "Create, list and revoke a server's tokens"},
		tokensCreateCommand, tokensListCommand, tokensRevokeCommand,
		{name: "projects", synopsis: "List and create projects"},
		projectsListCommand, projectsCreateCommand,

		versionCommand,
	}
}

func (d definition) renamed(name string) definition {
	d.name = name
	return d
}
