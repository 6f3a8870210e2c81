package tfstate

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

// samplePlanParts are the members of a plan's JSON.
var samplePlanParts = []string{
	`"format_version": "1.2"`,
	`"resource_drift": [{"mode": "managed", "type": "t", "name": "drifted",
		"change": {"actions": ["update"], "before": {"v": "stored"}, "after": {"v": "refreshed"}}}]`,
	`"resource_changes": [
		{"mode": "managed", "type": "t", "name": "new", "module_address": "module.m[\"a.b\"]", "index": 1,
		 "previous_address": "module.m[0].t.old[\"x]\\\"\"]",
		 "change": {"actions": ["update"], "before": {"v": 1}, "after": {}, "after_unknown": {"v": true}}},
		{"mode": "managed", "type": "t", "name": "imported",
		 "change": {"actions": ["no-op"], "before": {"v": 2}, "after": {"v": 2}, "importing": {"id": "x"}}},
		{"mode": "managed", "type": "t", "name": "untargeted", "deposed": "00000001",
		 "change": {"actions": ["delete"], "before": {"v": 3}, "after": null}}]`,
	`"output_changes": {"v": {"actions": ["update"], "before": "old", "after": "new"}}`,
	`"prior_state": {"values": {"outputs": {"v": {"value": "new"}}, "root_module": {"resources": [
		{"mode": "managed", "type": "t", "name": "drifted", "values": {"v": "refreshed"}},
		{"mode": "managed", "type": "t", "name": "imported", "values": {"v": 2}},
		{"mode": "managed", "type": "t", "name": "untargeted", "values": {"v": 4}}]}}}`,
}

func planOf(parts ...string) string { return "{" + strings.Join(parts, ",") + "}" }

// describePlan returns the attribute "v" of each instance, before and after.
func describePlan(plan string) (lines []string, _ error) {
	var tracer Tracer
	_, err := ReadPlan(strings.NewReader(plan), func(i *Instance) error {
		tracer.Add(i, &Selection{all: true})
		return nil
	})
	if err != nil {
		return nil, err
	}
	err = tracer.Each(func(i *Instance) error {
		attribute, _, err := i.Attribute("v")
		shown := attribute.Value.String()
		if i.Planned().Unknown.Child("v") != nil {
			shown = "unknown"
		}
		for side, holds := range map[string]bool{"before": i.Planned().Before, "after": i.Planned().After} {
			if holds {
				lines = append(lines, fmt.Sprint(side, " ", i.Address, " ", shown))
			}
		}
		return err
	})
	slices.Sort(lines)
	return lines, err
}

func TestReadPlanInEitherOrder(t *testing.T) {
	reversed := slices.Clone(samplePlanParts)
	slices.Reverse(reversed)
	for _, parts := range [][]string{samplePlanParts, reversed} {
		got, err := describePlan(planOf(parts...))
		if err != nil {
			t.Fatal(err)
		}
		expectEqual(t, []string{
			`after module.m["a.b"].t.new[1] unknown`, `after output "new"`, `after t.drifted "refreshed"`,
			`after t.imported 2`, `after t.untargeted 4`,
			`before module.m[0].t.old["x]\""] 1`, `before output "old"`, `before t.drifted "stored"`,
			`before t.untargeted 4`,
		}, got)
	}
}

func TestReadPlanRefusesByName(t *testing.T) {
	whole := planOf(samplePlanParts...)
	for _, c := range [][2]string{
		{"", "is empty"},
		{"PK\x03\x04CANARY", "binary plan"},
		{whole[:len(whole)/2], "cut off"},
		{whole + whole, "more text follows"},
		{"CANARY will perform the following actions", "not valid JSON"},
		{`{"version": 4, "resources": []}`, "a state, not a plan"},
		{`{"format_version": "1.0", "values": {}}`, "a state, not a plan"},
		{`{"format_version": "1.0"}`, "a state, not a plan"},
		{`{"format_version": "1.0", "valid": true}`, "not a Terraform plan"},
		{`[]`, "not a Terraform plan"},
		{`{"@level": "info"}` + "\n{}", "the log"},
		{`{"encryption_version": "v0", "encrypted_data": "CANARY"}`, "encrypted"},
		{`{"format_version": "2.0", "resource_changes": {}}`, `"format_version" is not`},
		{`{"format_version": "1.2", "planned_values": {}, "errored": true}`, "has errored"},
		{`{"format_version": "1.2", "resource_changes": [{"change": "CANARY"}]}`, "the plan is malformed"},
		{`{"format_version": "1.2", "resource_changes": [null]}`, "the plan is malformed"},
	} {
		_, err := describePlan(c[0])
		if message := fmt.Sprint(err); !strings.Contains(message, c[1]) || strings.Contains(message, "CANARY") ||
			!strings.Contains(message, "`") {
			t.Errorf("%.60q: got %v, want %q and a command", c[0], err, c[1])
		}
	}
}

func FuzzReadPlan(f *testing.F) {
	f.Add(planOf(samplePlanParts...))
	f.Add(`{"format_version":"1.2","variables":{"a":{"value":1}},"deferred_changes":[1],` +
		`"configuration":{"root_module":{"variables":{"a":{"sensitive":true}}}},"output_changes":{"a":1}}`)
	f.Fuzz(func(t *testing.T, plan string) {
		_, err := describePlan(plan)
		if err == nil && plan[0] == '{' && !jsontext.Value(plan).IsValid(jsontext.AllowDuplicateNames(true)) {
			t.Error("invalid JSON was taken for a plan")
		}
	})
}
