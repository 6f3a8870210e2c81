package drift_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"terrantula/config/kinds"
	"terrantula/drift"
)

// summary lists all that a report says against the catalog, sorted.
func summary(report *drift.Report) string {
	var lines []string
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	for _, event := range report.Events {
		add("%s %s=%s", event.EntityName, event.FieldPath, event.ActualValue.AppendJSON(nil))
	}
	for _, address := range report.Missing {
		add("missing %s", address.Name)
	}
	for _, unobserved := range report.Unobserved {
		add("unobserved %s %s", unobserved.Address.Name, unobserved.FieldPath)
	}
	for _, rename := range report.Renamed {
		add("%s -> %s", rename.From.Name, rename.To.Name)
	}
	for _, finding := range report.Findings {
		if finding.Code != kinds.CodeRenamed && finding.Code != kinds.CodeNoMatch {
			add("%s", finding.Code)
		}
	}
	slices.Sort(lines)
	return strings.Join(slices.Compact(lines), "; ")
}

const compositeBlueprint = `
entity_type "Cluster" {}
entity_type "Tenant" {
  property "plan" { type = string }
  property "db" { type = string }
}
relationship_type "runs_on" {
  from = entity_type.Tenant
  to   = entity_type.Cluster
}
entity "Cluster" "all" { for_each = toset(["x", "y"]) }
entity "Tenant" "acme" { properties = { plan = "basic", db = "small" } }
relationship "runs_on" {
  from = entity.Tenant.acme
  to   = entity.Cluster.x
}
drift_source "tenants" {
  state = "live/**/*.tfstate"
  map "ns" {
    entity_type = entity_type.Tenant
    properties  = { plan = self.plan }
    relationship "runs_on" { to = self.on }
  }
  map "db" {
    entity_type = entity_type.Tenant
    properties  = { db = self.size }
  }
  # more
}
`

func TestWhatAScanSays(t *testing.T) {
	const (
		ns = `ns.acme {"id": "1", "plan": "basic", "on": "x"}`
		db = `db.acme {"id": "2", "size": "small"}`
		// others keeps both maps in use, and the pattern matched.
		others = `{"version": 4, "lineage": "o", "resources": [
			{"mode": "managed", "type": "ns", "name": "o", "instances": [{"attributes": {"plan": null, "on": null}}]},
			{"mode": "managed", "type": "db", "name": "o", "instances": [{"attributes": {"size": null}}]}]}`
		damaged = `{"version": 4, "reso`
	)
	type files = map[string]string // by name under live/; "" deletes one
	on := func(targets string) files {
		return files{"a": stateOf("a", strings.Replace(ns, `"x"`, targets, 1), db)}
	}
	whole, split := files{"a": stateOf("a", ns, db)}, files{"a": stateOf("a", ns), "deep/b": stateOf("b", db)}
	renamed := []string{strings.Replace(ns, "acme", "ace", 1), strings.Replace(db, "acme", "ace", 1)}
	secondPlan := `map "plan" {
		entity_type = entity_type.Tenant
		properties  = { plan = self.name }
	}`
	for _, c := range []struct {
		name  string
		more  string
		scans []files
		want  string
	}{
		{"two resources make one entity", "", []files{whole}, ""},
		{"in two states", "", []files{split}, ""},
		{"an edge has moved", "", []files{on(`"y"`)}, `acme relationship.runs_on=["y"]`},
		{"targets are sorted and unique", "", []files{on(`["y", "x", "y"]`)}, `acme relationship.runs_on=["x","y"]`},
		{"an empty list means no edge", "", []files{on(`[]`)}, `acme relationship.runs_on=[]`},
		{"null means not observed", "", []files{on(`null`)}, "unobserved acme relationship.runs_on"},
		{"a target that is no name", "", []files{on(`{"a": 1}`)}, "source-failed"},
		{"an edge has moved back", "", []files{on(`"y"`), whole}, ""},
		{"a part has left", "", []files{whole, {"a": stateOf("a", ns)}}, "acme db=null"},
		{"and stays away", "", []files{whole, {"a": stateOf("a", ns)}, {}}, "acme db=null"},
		{"and comes back", "", []files{whole, {"a": stateOf("a", ns)}, whole}, ""},
		{"the part with the edge has left", "", []files{whole, {"a": stateOf("a", db)}},
			"acme plan=null; acme relationship.runs_on=[]"},
		{"a part was never there", "", []files{{"a": stateOf("a", ns)}}, "unobserved acme db"},
		{"a part has moved to another state", "", []files{whole, split}, ""},
		{"the state of a part has vanished", "", []files{split, {"deep/b": ""}}, "acme db=null"},
		{"the state of a part is damaged", "", []files{split, {"deep/b": damaged}}, "source-failed"},
		{"one part has left and the other's state is damaged", "", []files{split, {"a": stateOf("a"), "deep/b": damaged}},
			"acme plan=null; acme relationship.runs_on=[]; source-failed"},
		{"every state has vanished", "", []files{split, {"a": "", "deep/b": ""}}, "missing acme"},
		{"a state has moved", "", []files{whole, {"a": "", "c": whole["a"]}}, ""},
		{"nothing matches the pattern", "", []files{whole, {"a": "", "o": ""}}, "source-failed"},
		{"nothing matches an optional pattern", "optional = true", []files{whole, {"a": "", "o": ""}},
			"missing acme; missing o"},
		{"a rename", "", []files{whole, {"a": stateOf("a", renamed...)}}, "acme -> ace; missing acme; unmanaged"},
		{"the same ids in another lineage", "", []files{whole, {"a": stateOf("z", renamed...)}}, "missing acme; unmanaged"},
		{"an id that is not unique", "", []files{whole, {"a": stateOf("a", renamed[0], strings.Replace(ns, "acme", "b", 1))}},
			"missing acme; unmanaged"},
		{"one map, one entity, two states", "", []files{whole, {"b": stateOf("b", ns)}}, "ambiguous-entity"},
		{"an unused map", secondPlan, []files{whole}, "unused-map"},
		{"two maps agree", secondPlan, []files{{"a": stateOf("a", ns, db, `plan.acme {"name": "basic"}`)}}, ""},
		{"two maps disagree in one state", secondPlan, []files{{"a": stateOf("a", ns, db, `plan.acme {"name": "pro"}`)}},
			"source-failed"},
		{"two maps disagree across states", secondPlan, []files{whole, {"b": stateOf("b", `plan.acme {"name": "pro"}`)}},
			`acme plan="pro"; sources-disagree`},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t)
			f.apply(strings.Replace(compositeBlueprint, "# more", c.more, 1) + `entity "Tenant" "o" {}`)
			f.write("live/o.tfstate", others)
			var report *drift.Report
			for _, changed := range c.scans {
				for name, content := range changed {
					if path := "live/" + name + ".tfstate"; content == "" {
						f.must(os.Remove(path))
					} else {
						f.write(path, content)
					}
				}
				report = f.scan(drift.Choice{}, "")
			}
			if got := summary(report); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
			if isClear := c.want == "" || strings.HasPrefix(c.want, "unobserved"); report.Verdict.NoDrift != isClear {
				t.Errorf("the verdict is %+v", report.Verdict)
			}
		})
	}
}

func TestWhenAnEntityIsUnwatched(t *testing.T) {
	for _, c := range []struct {
		name, from, to string
		unwatched      bool
	}{
		{"its map names another type", `map "vm"`, `map "disk"`, true},
		{"its source reads other states", "states/*.tfstate", "others/*.tfstate", true},
		{"its source has a new name", `drift_source "hosts"`,
			"removed { from = drift_source.hosts }\ndrift_source \"all\"", false},
		{"its source is replaced by one that reads other states", "drift_source \"hosts\" {\n  state = \"states/",
			"removed { from = drift_source.hosts }\ndrift_source \"all\" {\n  state = \"others/", true},
		{"another map is put before its own", `map "vm"`, "map \"disk\" { entity_type = entity_type.Disk }\nmap \"vm\"", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t)
			f.write("states/a.tfstate", stateOf("a", web))
			f.write("others/b.tfstate", stateOf("b"))
			f.apply(hostBlueprint)
			f.scan(drift.Choice{}, "")
			f.apply(strings.Replace(hostBlueprint, c.from, c.to, 1))
			for range 2 {
				report := f.scan(drift.Choice{}, "")
				if (len(report.Unwatched) == 1) != c.unwatched || len(report.Missing) > 0 {
					t.Errorf("unwatched: %v; missing: %v", report.Unwatched, report.Missing)
				}
			}
			f.apply(hostBlueprint)
			if report := f.scan(drift.Choice{Source: "hosts"}, ""); len(report.Unwatched) > 0 {
				t.Errorf("after the source is restored, %v is unwatched", report.Unwatched)
			}
		})
	}
}
