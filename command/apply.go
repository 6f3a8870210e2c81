package command

var applyCommand = definition{
	name:     "apply",
	args:     "[PATH...]",
	synopsis: "Write a blueprint to the catalog",
	details: "It shows the plan and asks first. One apply is one transaction: if any item fails, nothing is written. " +
		"It creates the catalog, project and environment if need be.",
	example: "terrantula apply -env prod fleet/",
	setup: func(f *flags) action {
		p := &planning{}
		p.approvalFlags(f)
		p.declareFlags(f)
		return withBackend(p.run)
	},
}
