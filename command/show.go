package command

var showCommand = definition{
	name:     "show",
	args:     "PLANFILE",
	synopsis: "Show a saved plan",
	details:  "It needs neither the blueprint nor the catalog.",
	example:  "terrantula show fleet.plan -summary",
	setup: func(f *flags) action {
		r := &review{dryRun: true}
		r.outputFlags(f)
		return func(s *session, args []string) error {
			saved, err := loadPlan(args[0])
			if err == nil {
				err = saved.adoptScope(s)
			}
			if err != nil {
				return err
			}
			return r.showResult(s, saved.Plan, true)
		}
	},
}
