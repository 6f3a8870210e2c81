package command

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"terrantula/command/backend"
	"terrantula/config/kinds"
	"terrantula/drift"
	"terrantula/drift/mapping"
	"terrantula/drift/tfstate"
	"terrantula/planner"
)

var importCommand = definition{
	name:     "import-terraform",
	synopsis: "Fill the catalog from Terraform state",
	details: "With no maps, each resource type becomes an entity type and each instance an entity, " +
		"linked to those that it uses. " +
		"Sensitive values stay out, and a property that a blueprint declares is never overwritten. " +
		"It shows the plan and asks first.",
	example: "terrantula import-terraform -state infra/prod.tfstate -summary",
	setup: func(f *flags) action {
		states := &stateFlags{}
		states.declare(f)
		return importAction(f, states)
	},
}

var importAtmosCommand = definition{
	name:     "import-atmos",
	args:     "[LOCATION...]",
	synopsis: "Fill the catalog from Atmos stacks",
	details: "LOCATION holds the output of `" + tfstate.AtmosCommand + "`, and is - for standard input. " +
		`Without one, it reads the drift sources that have type = "atmos". It is otherwise like import-terraform.`,
	example: "terrantula import-atmos infra/stacks.json -map app=App -summary",
	setup: func(f *flags) action {
		states := &stateFlags{drift.Choice{Type: kinds.AtmosSourceType}}
		states.declareMaps(f)
		return importAction(f, states)
	},
}

// importAction declares the flags that every import has. Its arguments are more locations.
func importAction(f *flags, states *stateFlags) action {
	var options backend.ImportOptions
	f.toggle(&options.Replace, "replace",
		"Delete the entities that were imported from these states and are no longer in them.")
	overLimitFlag(f, &options.Force)
	r := newReview(f)
	return withBackend(func(s *session, catalog backend.Scans, locations []string) error {
		states.choice.States = append(states.choice.States, locations...)
		mapped, err := states.read(s, catalog, true)
		if err != nil {
			return err
		}
		err = r.run(s, func(control backend.Control) (*planner.Plan, error) {
			return catalog.Import(s.ctx, mapped, options, control)
		})
		found := slices.ContainsFunc(mapped.States, func(r *mapping.MappedState) bool { return len(r.Observations) > 0 })
		if err == nil && r.applied && found && s.flags.isText() {
			s.out.AfterImport(fileForExport(s, mapped), s.commands(), states.args())
		}
		return err
	})
}

func overLimitFlag(f *flags, force *bool) {
	f.toggle(force, "force", "Record what the state holds even if that exceeds a limit or breaks a rule.")
}

// fileForExport returns the file to suggest for an export, as the user's shell would name it. It returns "" if there
// may be a blueprint already: an export beside it would declare its items twice, or overwrite it.
func fileForExport(s *session, mapped *mapping.Result) string {
	entries, err := os.ReadDir(".")
	mayBeBlueprint := func(entry os.DirEntry) bool {
		extension := strings.ToLower(filepath.Ext(entry.Name()))
		return !strings.HasPrefix(entry.Name(), ".") &&
			slices.Contains([]string{".hcl", ".yaml", ".yml", ".json"}, extension)
	}
	if err != nil || len(declaredSources(mapped)) > 0 || slices.ContainsFunc(entries, mayBeBlueprint) {
		return ""
	}
	return filepath.Join(s.flags.directory, "fleet.hcl")
}
