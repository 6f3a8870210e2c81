package views

import (
	"encoding/json"
	"io"

	tfjson "github.com/hashicorp/terraform-json"

	"terrantula/config/words"
	"terrantula/planner"
)

var terraformActions = map[planner.Action]tfjson.Action{
	planner.Create: tfjson.ActionCreate, planner.Update: tfjson.ActionUpdate, planner.Move: tfjson.ActionUpdate,
	planner.Delete: tfjson.ActionDelete,
}

// TerraformJSON writes the changes in Terraform's plan representation, for the
// policy and summary tools that read that. A resource's type is the item's block
// type. Another environment is a module, which keeps addresses unique.
func TerraformJSON(out io.Writer, plan *planner.Plan, env string) error {
	changes := make([]*tfjson.ResourceChange, len(plan.Changes))
	for i, change := range plan.Changes {
		changes[i] = &tfjson.ResourceChange{
			Address: change.Address.String(), Mode: tfjson.ManagedResourceMode, Type: change.Kind.Block(),
			Name: change.Name, ProviderName: "terrantula",
			Change: &tfjson.Change{
				Actions: tfjson.Actions{terraformActions[change.Action]}, Before: change.Before, After: change.After,
				AfterUnknown: struct{}{}, BeforeSensitive: false, AfterSensitive: false,
			},
		}
		if change.Action == planner.Move {
			changes[i].PreviousAddress = previousAddress(&change).String()
		}
		if change.Env != "" && string(change.Env) != env {
			changes[i].ModuleAddress = "module.env[" + words.Quote(string(change.Env)) + "]"
			changes[i].Address = changes[i].ModuleAddress + "." + changes[i].Address
		}
	}
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(struct {
		*tfjson.Plan
		ResourceChanges []*tfjson.ResourceChange `json:"resource_changes"` // present even when empty
		Errored         bool                     `json:"errored"`
	}{&tfjson.Plan{FormatVersion: "1.2"}, changes, plan.HasErrors()})
}

// TerraformError is what TerraformJSON's readers get when there is no whole plan. It has Terraform's mark of a failed
// plan, since a policy that only looks for bad changes would find none.
func TerraformError(out io.Writer, message string) error {
	return JSON(out, map[string]any{"error": message, "errored": true})
}
