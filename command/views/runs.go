package views

import (
	"cmp"
	"strings"

	"terrantula/command/backend"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/planner"
	"terrantula/state"
)

// Actions writes a table of Actions, given in their wire form.
func (t *Text) Actions(wires []value.Value) {
	header := []string{"NAME", "TYPE", "SCOPE", "TRIGGER", "PARAMETERS"}
	writeTable(t, wires, "No actions.", header, func(wire value.Value) []string {
		var parameters []string
		for _, parameter := range wire.Get("parameters").Elements() {
			if name := parameter.Get("name").Scalar(); parameter.Get("required").IsTrue() {
				parameters = append(parameters, name)
			} else {
				parameters = append(parameters, "["+name+"]")
			}
		}
		with := wire.Get("associatedWith")
		return []string{
			wire.Get("name").Scalar(), with.Get("entityType").Scalar(), with.Get("scope").Scalar(),
			wire.Get("trigger").Get("type").Scalar(), strings.Join(parameters, " "),
		}
	})
}

// Secrets writes a table of secrets.
func (t *Text) Secrets(secrets []backend.Secret) {
	header := []string{"NAME", "VALUE", "DESCRIPTION"}
	writeTable(t, secrets, "No secrets.", header, func(secret backend.Secret) []string {
		val := "not set"
		if secret.UpdatedAt != nil {
			val = "set " + timestamp(*secret.UpdatedAt)
		}
		return []string{secret.Name, val, secret.Description}
	})
}

// Preview writes a run's placement, the changes to the catalog if it succeeds, and the files that it proposes.
func (t *Text) Preview(run backend.Run, env string) {
	for name, chosen := range run.Recommendations.Members() {
		t.Linef("%s %s is %s\n",
			t.paint(bold, "Placement:"), words.Visible(name), words.Visible(chosen.Get("name").Scalar()))
	}
	if len(run.Plan.Changes) > 0 {
		t.changes(run.Plan.Changes, PlanOptions{Env: env}, willBe)
	}
	t.proposedFiles(run)
	t.Linef("%s %s, once its %s trigger succeeds.",
		t.paint(bold, "Plan:"), planCounts(planner.Count(run.Plan.Changes)), run.Trigger)
}

// runNote returns a run's error or, if it has none, what it waits for or its URL.
func runNote(run backend.Run) string {
	if run.Error != nil {
		return *run.Error
	}
	if run.WaitsForScan {
		return "waits for a scan to see its result"
	}
	return run.Metadata.Get("url").Scalar()
}

// RunOutcome writes a run's status at the end of a command.
func (t *Text) RunOutcome(run backend.Run, commands Commands) {
	color := map[state.RunStatus]style{state.Succeeded: green, state.Failed: red}[run.Status]
	line := "Run " + words.ShortID(run.ID) + " of " + words.Visible(run.Action) + " on " +
		words.Visible(run.EntityName) + ": " + t.paint(cmp.Or(color, yellow), string(run.Status))
	if note := runNote(run); note != "" {
		line += " (" + words.Visible(note) + ")"
	}
	t.Linef("%s", line)
	if len(run.SharedWith) > 0 {
		t.Linef("The same goes for %s with the same pull request: %s",
			words.Count(len(run.SharedWith), "other run"), words.Visible(words.List(run.SharedWith, maxListed)))
	}
	t.howRunEnds(run, commands)
}

func (t *Text) howRunEnds(run backend.Run, commands Commands) {
	switch {
	case run.WaitsForScan:
		t.Linef("Once Terraform has made the change, a server's next scan ends the run, and so does %s",
			commands.Line("drift scan"))
	case run.Status == state.Pending || run.Status == state.Running:
		t.Linef("A server polls the run until it ends. Without a server, use %s", commands.Line("runs sync"))
	}
}

// Runs writes a table of runs.
func (t *Text) Runs(runs []backend.Run) {
	header := []string{"ID", "ACTION", "ENTITY", "STATUS", "STARTED", "NOTE"}
	writeTable(t, runs, "No runs.", header, func(run backend.Run) []string {
		return []string{
			words.ShortID(run.ID), run.Action, run.EntityName, string(run.Status), timestamp(run.CreatedAt),
			words.Clip(runNote(run), 2*maxCell),
		}
	})
}

// Run writes one run.
func (t *Text) Run(run backend.Run) {
	field := func(name, val string) {
		if val != "" {
			t.Linef("%-12s%s", name+":", words.Visible(val))
		}
	}
	field("Run", run.ID)
	field("Action", run.Action+" on "+kinds.EntityAddress(run.EntityType, run.EntityName).String())
	field("Status", string(run.Status)+" since "+timestamp(run.UpdatedAt))
	if run.WaitsForScan {
		field("Waits for", "a scan that sees its result")
	}
	field("Batch", run.Batch)
	field("Started", timestamp(run.CreatedAt)+" by "+run.Actor)
	field("Deadline", timestamp(run.Deadline))
	for name, val := range run.Parameters.Members() {
		field("Parameter", name+" = "+val.String())
	}
	for name, chosen := range run.Recommendations.Members() {
		field("Placement", name+" is "+chosen.Get("name").Scalar())
	}
	field("Trigger", run.Trigger+" "+run.Metadata.String())
	if run.Error != nil {
		field("Error", *run.Error)
	}
}
