package drift_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"terrantula/config/kinds"
	"terrantula/drift"
	"terrantula/planner"
	"terrantula/state"
)

const tenantBlueprint = `
entity_type "Cluster" {}
entity_type "Tenant" {
  property "plan" { type = string }
  property "db" { type = string }
  property "url" { type = string }
}
relationship_type "runs_on" {
  from        = entity_type.Tenant
  to          = entity_type.Cluster
  cardinality = "many-to-one"
}
entity "Cluster" "all" { for_each = toset(["x", "y"]) }
drift_source "tenants" {
  state    = "live/**/s.tfstate"
  optional = true
  map "namespace" {
    entity_type = entity_type.Tenant
    properties  = { plan = self.value }
    relationship "runs_on" { to = self.value }
  }
  map "output" {
    entity_type = entity_type.Tenant
    for_each    = self.urls
    properties  = { url = each.value }
  }
}
drift_source "databases" {
  state    = ["live/**/s.tfstate", "live/a/*.tfstate"]
  optional = true
  map "database" {
    entity_type = entity_type.Tenant
    properties  = { db = self.value }
  }
}
`

var (
	tenantNames = []string{"t1", "t2", "t3"}
	folders     = []string{"live", "live/a", "live/a/b"}
	// partFields has the fields that each part of a tenant gives.
	partFields = map[string][]string{"namespace": {"plan", "runs_on"}, "database": {"db"}, "output": {"url"}}
)

type (
	part      struct{ tenant, kind string }
	placement struct{ folder, value string }
	// fleetFacts has the fields of each tenant.
	fleetFacts map[string]map[string]string
)

// world is the infrastructure, as the states describe it.
type world struct {
	*fixture
	parts    map[part]placement
	damaged  map[string]bool // by folder
	lineages map[string]int  // by folder; a state that is deleted comes back with a new one
}

func (w *world) writeStates() {
	w.must(os.RemoveAll("live"))
	for folder, lineage := range w.lineages {
		var resources []string
		urls := map[string]string{}
		for p, at := range w.parts {
			if at.folder == folder && p.kind == "output" {
				urls[p.tenant] = at.value
			} else if at.folder == folder {
				resources = append(resources, fmt.Sprintf(`%s.%s {"value": %q}`, p.kind, p.tenant, at.value))
			}
		}
		slices.Sort(resources)
		outputs, err := json.Marshal(urls)
		w.must(err)
		content := withOutputs(stateOf(fmt.Sprint(folder, lineage), resources...), fmt.Sprintf(`{"urls": {"value": %s}}`, outputs))
		if w.damaged[folder] {
			content = content[:len(content)-2]
		}
		w.write(folder+"/s.tfstate", content)
	}
}

func (w *world) facts() fleetFacts {
	facts := fleetFacts{}
	for p, at := range w.parts {
		for _, field := range partFields[p.kind] {
			if facts[p.tenant] == nil {
				facts[p.tenant] = map[string]string{}
			}
			facts[p.tenant][field] = at.value
		}
	}
	return facts
}

// catalogFacts reads the catalog without any of the code that compares it.
func (w *world) catalogFacts() fleetFacts {
	facts := fleetFacts{}
	w.update(func(tx state.Tx, _ planner.Stamp) error {
		for _, name := range tenantNames {
			found, err := tx.EntitiesByKey(kinds.Default, []state.EntityKey{{Type: "Tenant", Name: name}})
			if w.must(err); found[0] == nil {
				continue
			}
			facts[name] = map[string]string{}
			for property, held := range found[0].Properties.Members() {
				facts[name][property] = held.Scalar()
			}
			edges, err := tx.RelationshipsFrom(kinds.Default, "runs_on", []string{found[0].ID})
			w.must(err)
			for _, edge := range edges {
				targets, err := state.ExistingEntities(tx, []string{edge.ToID})
				w.must(err)
				facts[name]["runs_on"] += targets[0].Name
			}
		}
		return nil
	})
	return facts
}

func (w *world) usesEveryMap() bool {
	kindsInUse := map[string]bool{"output": true} // an empty for_each is a match
	for p := range w.parts {
		kindsInUse[p.kind] = true
	}
	return len(kindsInUse) == len(partFields)
}

// edits are what can happen to the states.
func (w *world) edits() map[string]func(*rapid.T) {
	tenant, folder := rapid.SampledFrom(tenantNames), rapid.SampledFrom(folders)
	kind := rapid.SampledFrom(slices.Sorted(maps.Keys(partFields)))
	made := 0
	return map[string]func(*rapid.T){
		"set a part": func(t *rapid.T) {
			at := placement{folder.Draw(t, "folder"), rapid.SampledFrom([]string{"x", "y"}).Draw(t, "value")}
			if _, exists := w.lineages[at.folder]; !exists {
				made++
				w.lineages[at.folder] = made
			}
			w.parts[part{tenant.Draw(t, "tenant"), kind.Draw(t, "kind")}] = at
		},
		"destroy a part": func(t *rapid.T) { delete(w.parts, part{tenant.Draw(t, "tenant"), kind.Draw(t, "kind")}) },
		"destroy a tenant": func(t *rapid.T) {
			name := tenant.Draw(t, "tenant")
			maps.DeleteFunc(w.parts, func(p part, _ placement) bool { return p.tenant == name })
		},
		"delete a state": func(t *rapid.T) {
			deleted := folder.Draw(t, "folder")
			maps.DeleteFunc(w.parts, func(_ part, at placement) bool { return at.folder == deleted })
			delete(w.lineages, deleted)
			delete(w.damaged, deleted)
		},
		"damage a state": func(t *rapid.T) {
			name := folder.Draw(t, "folder")
			if _, exists := w.lineages[name]; exists {
				w.damaged[name] = true
			}
		},
	}
}

func (w *world) runImport(job drift.Import) {
	w.update(func(tx state.Tx, stamp planner.Stamp) error {
		job.Project, job.Env, job.Read = state.DefaultProject, kinds.Default, w.read(tx, drift.Choice{}, "")
		_, _, err := job.Apply(tx, stamp)
		return err
	})
}

var allEvents = drift.Selection{All: &drift.Filter{}}

func (w *world) scanAndAccept() *drift.Report {
	report := w.scan(drift.Choice{}, "")
	w.update(func(tx state.Tx, stamp planner.Stamp) error {
		_, err := drift.Wake(tx, kinds.Default, allEvents, stamp)
		w.must(err)
		_, err = drift.Accept{Project: state.DefaultProject, Env: kinds.Default, Selection: allEvents}.Apply(tx, stamp)
		if len(w.damaged) > 0 && kinds.ReasonOf(err) == kinds.Conflict { // an event of a damaged state is not refreshed
			return nil
		}
		return err
	})
	return report
}

// catchUp does all that a scan suggests, after which the catalog must agree with the states.
func (w *world) catchUp(t *rapid.T) {
	clear(w.damaged)
	w.writeStates()
	missing := w.scanAndAccept().Missing
	w.runImport(drift.Import{Adopt: &drift.EntitySelection{All: true}})
	w.update(func(tx state.Tx, stamp planner.Stamp) error {
		_, err := planner.Apply(tx, planner.Input{
			Request: &kinds.Request{}, Project: state.DefaultProject, Env: kinds.Default,
			Destroy: missing, DestroyCause: planner.Requested,
		}, stamp)
		return err
	})
	if catalog, actual := w.catalogFacts(), w.facts(); !maps.EqualFunc(catalog, actual, maps.Equal) {
		t.Fatalf("after catching up\ncatalog: %v\nstates:  %v", catalog, actual)
	}
}

// responses are what a user can do about drift.
func (w *world) responses() map[string]func(*rapid.T) {
	return map[string]func(*rapid.T){
		"catch up":        w.catchUp,
		"import":          func(*rapid.T) { w.runImport(drift.Import{Replace: true}) },
		"scan one source": func(*rapid.T) { w.scan(drift.Choice{Source: "databases"}, "") },
		"accept":          func(*rapid.T) { w.scanAndAccept() },
		"snooze": func(*rapid.T) {
			w.update(func(tx state.Tx, stamp planner.Stamp) error {
				_, err := drift.Snooze(tx, kinds.Default, allEvents, time.Hour, stamp)
				return err
			})
		},
	}
}

// After any edits to a fleet's states, and whatever the user did in between, a scan finds
// no drift if and only if the catalog and the states agree.
func TestNoDriftIsTrue(t *testing.T) {
	verdicts := map[bool]int{}
	rapid.Check(t, func(rt *rapid.T) {
		w := &world{
			fixture: newFixture(t), parts: map[part]placement{}, damaged: map[string]bool{},
			lineages: map[string]int{folders[0]: 0},
		}
		w.t = rt
		w.apply(tenantBlueprint)
		for _, name := range tenantNames[:2] {
			for kind := range partFields {
				w.parts[part{name, kind}] = placement{folders[0], "x"}
			}
		}
		w.writeStates()
		w.runImport(drift.Import{})
		steps := w.responses()
		maps.Copy(steps, w.edits())
		steps[""] = func(t *rapid.T) {
			w.writeStates()
			if !rapid.Bool().Draw(t, "scan") {
				return
			}
			report, catalog, actual := w.scan(drift.Choice{}, ""), w.catalogFacts(), w.facts()
			want := len(w.damaged) == 0 && w.usesEveryMap() && maps.EqualFunc(catalog, actual, maps.Equal)
			if report.Verdict.NoDrift != want {
				t.Fatalf("no drift is %t\ncatalog: %v\nstates:  %v\nreport:  %+v", !want, catalog, actual, report)
			}
			verdicts[want]++
		}
		rt.Repeat(steps)
	})
	if !t.Failed() && (verdicts[true] == 0 || verdicts[false] == 0) {
		t.Errorf("the verdicts were %v, so one side was never tested", verdicts)
	}
}
