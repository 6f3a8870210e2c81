package drift_test

import (
	"slices"
	"testing"

	"terrantula/config/kinds"
	"terrantula/drift"
)

const hostBlueprint = `
entity_type "Host" {
  property "size" { type = integer }
}
entity_type "Disk" {}
entity "Host" "web" { properties = { size = 1 } }
drift_source "hosts" {
  state = "states/*.tfstate"
  map "vm" {
    entity_type = entity_type.Host
    where       = try(self.managed, true)
    name        = try(self.password, self.hostname, resource.name)
  }
}
`

const web = `vm.web {"size": 1}`

// step is one scan, after writing some files.
type step struct {
	files  map[string]string
	choice drift.Choice
	stdin  string
}

// withState scans the declared source after replacing its first state.
func withState(content string) step {
	return step{files: map[string]string{"states/a.tfstate": content}}
}

func piped(content string) step {
	return step{choice: drift.Choice{States: []string{"-"}}, stdin: content}
}

// oneOff scans the first state with one mapping, in place of the declared source.
func oneOff(content, resourceType, entityType string) step {
	s := withState(content)
	s.choice.States = []string{"states/a.tfstate"}
	s.choice.Maps = []kinds.Mapping{{ResourceType: resourceType, EntityType: entityType}}
	return s
}

func TestWhenAnEntityIsMissing(t *testing.T) {
	full, empty := stateOf("a", web), stateOf("a")
	seen := withState(full)
	for _, c := range []struct {
		name    string
		steps   []step
		missing bool
	}{
		{"it is still there", []step{seen, seen}, false},
		{"no state ever held it", []step{withState(empty)}, false},
		{"its resource has left its state", []step{seen, withState(empty)}, true},
		{"it stays missing", []step{seen, withState(empty), withState(empty)}, true},
		{"it has come back", []step{seen, withState(empty), seen}, false},
		{"its where has turned false", []step{seen, withState(stateOf("a", `vm.web {"managed": false}`))}, true},
		{"its resource maps to another name", []step{seen, withState(stateOf("a", `vm.web {"hostname": "www"}`))}, true},
		{"its name has become sensitive", []step{seen, withState(stateOf("a", `vm.web {"password": "hunter2"}`))}, false},
		{"another resource maps to it now", []step{seen, withState(stateOf("a", `vm.new {"hostname": "web"}`))}, false},
		{"its state cannot be read whole", []step{seen, withState(`{"version": 4, "reso`)}, false},
		{"it has moved to another state", []step{
			seen, {files: map[string]string{"states/a.tfstate": empty, "states/b.tfstate": stateOf("b", web)}},
		}, false},
		{"it has left the state that it moved to", []step{
			seen, {files: map[string]string{"states/a.tfstate": empty, "states/b.tfstate": stateOf("b", web)}},
			{files: map[string]string{"states/b.tfstate": stateOf("b")}},
		}, true},
		{"only another state was read", []step{
			seen, {files: map[string]string{"other.tfstate": empty}, choice: drift.Choice{States: []string{"other.tfstate"}}},
		}, false},
		{"another mapping finds its resource still there", []step{seen, oneOff(full, "disk", "Host")}, false},
		{"another mapping finds its resource gone", []step{seen, oneOff(empty, "disk", "Disk")}, true},
		{"a narrower one-off leaves it out", []step{oneOff(full, "vm", "Host"), oneOff(full, "disk", "Host")}, false},
		{"a one-off reads another lineage from the same path", []step{
			oneOff(full, "vm", "Host"), oneOff(stateOf("b"), "vm", "Host"),
		}, false},
		{"it has left a piped state", []step{piped(full), piped(empty)}, true},
		{"another lineage is piped in", []step{piped(full), piped(stateOf("b"))}, false},
		{"piped states have no lineage", []step{piped(stateOf("", web)), piped(stateOf(""))}, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t)
			f.apply(hostBlueprint)
			var report *drift.Report
			for _, s := range c.steps {
				for path, content := range s.files {
					f.write(path, content)
				}
				report = f.scan(s.choice, s.stdin)
			}
			if got := slices.Contains(report.Missing, kinds.EntityAddress("Host", "web")); got != c.missing {
				t.Errorf("missing is %t, want %t; findings: %v", got, c.missing, []kinds.Finding(report.Findings))
			}
		})
	}
}
