package command_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"terrantula/state/s3/s3test"
)

const examplePlan = "../fixtures/fleet/infra/plan.json"

func TestPreviewOfUnknownValues(t *testing.T) {
	w := &workspace{t: t, dir: t.TempDir()}
	plan := w.write("plan.json", `{"format_version": "1.2", "resource_changes": [{
		"mode": "managed", "type": "t", "name": "a", "change": {"actions": ["update"],
		"before": {"id": "1", "tags": {"known": "old", "later": "old"}, "list": ["old", "old"], "unset": "old"},
		"after": {"tags": {"known": "new"}, "list": ["new", null], "unset": null},
		"after_unknown": {"id": true, "tags": {"later": true}, "list": [false, true]}}}]}`)
	for expression, want := range map[string]string{
		`self.tags.known`: "opens", `self.list[0]`: "opens", `self.unset`: "opens", `self.tags["known"]`: "opens",
		`lookup(self.tags, "known", "")`: "opens", `merge(self.tags, {}).known`: "opens",
		`element(self.list, 0)`:              "opens",
		`self.unset == null ? "new" : "old"`: "opens", `try(self.tags.known, null)`: "opens",

		`self.id`: "unknown", `self.tags`: "unknown", `self.list[1]`: "unknown", `self.id + 1`: "unknown",
		`try(self.tags.later, "x")`: "unknown", `lookup(self.tags, "later", "x")`: "unknown",
		`"a-${self.id}"`:         "unknown",
		`coalesce(self.id, "x")`: "unknown", `join(",", self.list)`: "unknown", `jsonencode(self)`: "unknown",
		`[for x in self.list : x if x != "a"]`: "unknown", `{ for x in self.list : x => 1... }`: "unknown",
		`contains(self.list, "x")`: "unknown", `toset(self.list)`: "unknown", `sort(self.list)`: "unknown",
		`distinct(self.list)`: "unknown", `compact(self.list)`: "unknown", `tomap(self.tags)`: "unknown",
		`self.id == "1" ? "a" : "b"`: "unknown", `format("%s", self.id)`: "unknown", `tonumber(self.id)`: "unknown",
		`split(":", self.id)[0]`: "unknown", `nonsensitive(self.id)`: "unknown", `self.list[*]`: "unknown",
		`length(self.id)`: "unknown", `can(regex("1", self.id))`: "unknown", `yamlencode(self.tags)`: "unknown",
		`flatten([self.list])`: "unknown", `startswith(self.id, "1")`: "unknown", `values(self.tags)`: "unknown",
		`anytrue([for x in self.list : x == "z"])`: "unknown", `length(toset(self.list))`: "unknown",
	} {
		blueprint := w.write("main.hcl", fmt.Sprintf(`
			entity_type "T" {}
			entity "T" "a" { properties = { p = "old" } }
			drift_source "s" {
			  state = "s.tfstate"
			  map "t" {
			    entity_type = "T"
			    properties  = { p = %s }
			  }
			}`, expression))
		stdout, stderr, _ := w.try("drift", "preview", plan, "-file", blueprint, "-json")
		if !strings.Contains(stdout, `"effect": "`+want+`"`) {
			t.Errorf("%s: want %s, got\n%s%s", expression, want, stdout, stderr)
		}
	}
	if _, err := os.Stat(w.dir + "/catalog.db"); err == nil {
		t.Error("a preview created the catalog")
	}
}

func TestPreviewNeedsOnlyReadAccessToS3(t *testing.T) {
	w := newS3Workspace(t)
	w.want(0, "", "apply", "-auto-approve", "../fixtures/fleet")
	w.Inject(http.MethodPut, s3test.Always, s3test.Refuse(http.StatusForbidden, "AccessDenied"))
	w.want(2, "creates 1 entity", "drift", "preview", examplePlan, "-file", "../fixtures/fleet", "-detailed-exitcode")
}
