package planner

import (
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"terrantula/config/kinds"
	"terrantula/state"
	"terrantula/state/bolt"
)

// ruleConditions read every kind of field, at every distance, in both directions.
var ruleConditions = map[string][]string{
	"Tenant": {
		`self.properties.region == self.to.runs_on.properties.region`,
		`self.to.runs_on == null || self.to.runs_on.metrics.tenants <= 2`,
		`self.to.runs_on == null || contains(self.to.runs_on.member_of, "all")`,
		`try(self.to.runs_on.labels.tier, "a") != "b"`,
		`self.to.runs_on == null || alltrue([for t in self.to.runs_on.from.runs_on : t.properties.seats < 3])`,
		`!contains(self.to.knows[*].state, "failed")`,
		`length(flatten([for t in self.from.knows : t.from.knows])) < 2`,
		`try(self.from.knows[0].name, "") != "t1"`,
		`!strcontains(jsonencode(self.to.knows[*].properties), "3")`,
	},
	"Cluster": {
		`length(self.from.runs_on) != 1`,
		`sum(concat([0], self.from.runs_on[*].properties.seats)) < 4`,
		`self.metrics.size < 3 || length(self.cells) == 0`,
		`alltrue(flatten([for t in self.from.runs_on : [for k in t.to.knows : k.to.runs_on != null]]))`,
	},
}

// TestRulesAgreeWithJudgingEveryEntity compares the entities that a plan says it breaks, which it finds by following
// the change, with the difference between audits of the whole fleet before and after.
func TestRulesAgreeWithJudgingEveryEntity(t *testing.T) {
	store := bolt.New(filepath.Join(t.TempDir(), "catalog.db"), bolt.Options{})
	rapid.Check(t, func(rt *rapid.T) {
		inScratchCatalog(rt, store, func(tx state.Tx) {
			f := &ruledFleet{tx: tx, rules: map[string][]wire{}}
			for _, entityType := range []string{"Tenant", "Cluster"} {
				conditions := rapid.SampledFrom(ruleConditions[entityType])
				for i, condition := range rapid.SliceOfNDistinct(conditions, 0, 2, rapid.ID).Draw(rt, "rules") {
					f.rules[entityType] = append(f.rules[entityType], wire{"name": strconv.Itoa(i), "condition": condition})
				}
			}
			f.force(rt, inputOf(rt, true, f.schema(rt)...))
			rt.Repeat(map[string]func(*rapid.T){
				"data":      func(t *rapid.T) { f.compare(t, inputOf(t, true, f.data(t)...)) },
				"more data": func(t *rapid.T) { f.compare(t, inputOf(t, true, f.data(t)...)) },
				"schema":    func(t *rapid.T) { f.compare(t, inputOf(t, true, f.schema(t)...)) },
				"deletion":  f.delete,
				"partial":   f.applyPartly,
			})
		})
	})
}

type ruledFleet struct {
	tx    state.Tx
	rules map[string][]wire
}

func (f *ruledFleet) schema(t *rapid.T) []wire {
	properties := []wire{{"name": "region", "type": "string"}, {"name": "seats", "type": "integer"}}
	counted := rapid.SampledFrom([][]string{{}, {"active"}, {"pending"}}).Draw(t, "counted states")
	metrics := []wire{
		{"name": "size", "source": wire{"type": "property", "property": "seats"}},
		{"name": "tenants", "source": wire{
			"type": "derived", "derivedFrom": "relationship-count",
			"filter": wire{"relationshipType": "runs_on", "states": counted},
		}},
	}
	return []wire{
		{"kind": "EntityType", "name": "Tenant", "properties": properties, "rules": f.rules["Tenant"]},
		{"kind": "EntityType", "name": "Cluster", "properties": properties, "rules": f.rules["Cluster"], "metrics": metrics},
		{"kind": "Cell", "name": "all", "entityType": "Cluster"},
		{
			"kind": "Cell", "name": "near", "entityType": "Cluster", "parentCells": []string{"all"},
			"membership": wire{"derivedFrom": wire{"property": "region", "equals": regions.Draw(t, "near")}},
		},
		{
			"kind": "RelationshipType", "name": "runs_on", "from": "Tenant", "to": "Cluster",
			"cardinality": "many-to-one", "states": []string{"active", "pending"},
		},
		{"kind": "RelationshipType", "name": "knows", "from": "Tenant", "to": "Tenant", "states": []string{"active", "pending"}},
	}
}

func (f *ruledFleet) stored(t *rapid.T, entityType string) (names []string) {
	entities, err := state.Collect(f.tx.Entities(state.EntityQuery{Env: kinds.Default, Type: entityType}))
	must(t, err)
	for _, entity := range entities {
		names = append(names, entity.Name)
	}
	return names
}

// data draws a few entities and edges that are valid but for the rules.
func (f *ruledFleet) data(t *rapid.T) (items []wire) {
	known := map[string][]string{"Tenant": f.stored(t, "Tenant"), "Cluster": f.stored(t, "Cluster")}
	some := func(names []string) []string {
		if len(names) == 0 {
			return nil
		}
		return rapid.SliceOfNDistinct(rapid.SampledFrom(names), 0, 2, rapid.ID).Draw(t, "names")
	}
	for _, entityType := range []string{"Tenant", "Cluster"} {
		for _, name := range some(map[string][]string{"Tenant": tenantNames, "Cluster": clusterNames[:3]}[entityType]) {
			entity := wire{
				"kind": "Entity", "entityType": entityType, "name": name,
				"state":      rapid.SampledFrom([]string{"active", "active", "failed"}).Draw(t, "state"),
				"labels":     wire{"tier": rapid.SampledFrom([]string{"a", "a", "b"}).Draw(t, "tier")},
				"properties": wire{"region": regions.Draw(t, "region"), "seats": rapid.IntRange(0, 3).Draw(t, "seats")},
			}
			if entityType == "Cluster" && rapid.Bool().Draw(t, "listed") {
				entity["cells"] = []string{"all"}
			}
			items = append(items, entity)
			known[entityType] = append(known[entityType], name)
		}
	}
	for _, edge := range [][2]string{{"runs_on", "Cluster"}, {"knows", "Tenant"}} {
		for _, from := range some(known["Tenant"]) {
			if targets := known[edge[1]]; len(targets) > 0 {
				items = append(items, wire{
					"kind": "Relationship", "relationshipType": edge[0], "from": from,
					"to":    rapid.SampledFrom(targets).Draw(t, "to"),
					"state": rapid.SampledFrom([]string{"active", "active", "pending"}).Draw(t, "state"),
				})
			}
		}
	}
	return items
}

type ruleAndEntity struct{ rule, entity string }

func (f *ruledFleet) failing(t *rapid.T) map[ruleAndEntity]bool {
	view, err := NewCatalogView(f.tx, kinds.Default)
	must(t, err)
	audit, err := view.Audit()
	must(t, err)
	assertEqual(t, "the audit's findings", nil, audit.Findings)
	failing := map[ruleAndEntity]bool{}
	for _, rule := range audit.Rules {
		for _, failed := range rule.Failed {
			failing[ruleAndEntity{rule.Rule, failed.Address.String()}] = true
		}
	}
	return failing
}

// brokenSince returns the entities that fail a rule which they did not fail before.
func (f *ruledFleet) brokenSince(t *rapid.T, before map[ruleAndEntity]bool) []string {
	broken := map[string]bool{}
	for failure := range f.failing(t) {
		if !before[failure] {
			broken[failure.entity] = true
		}
	}
	return slices.Sorted(maps.Keys(broken))
}

func (f *ruledFleet) force(t *rapid.T, input Input) {
	input.AllowViolations = true
	if plan := previewAndApply(t, f.tx, input); !plan.Applied {
		t.Fatal(plan.Findings)
	}
}

func (f *ruledFleet) compare(t *rapid.T, input Input) {
	before := f.failing(t)
	plan, err := Preview(f.tx, input)
	must(t, err)
	reported := map[string]bool{}
	for _, finding := range plan.Findings {
		if finding.Severity == kinds.Error {
			assertEqual(t, finding.Detail, kinds.CodeRuleFailed, finding.Code)
			for _, address := range finding.Addresses {
				reported[address.String()] = true
			}
		}
	}
	f.force(t, input)
	assertEqual(t, "the entities that the plan breaks", f.brokenSince(t, before), slices.Sorted(maps.Keys(reported)))
}

func (f *ruledFleet) delete(t *rapid.T) {
	entityType := rapid.SampledFrom([]string{"Tenant", "Cluster"}).Draw(t, "type")
	names := f.stored(t, entityType)
	if len(names) == 0 {
		t.Skip()
	}
	input := inputOf(t, true)
	input.Destroy = []kinds.Address{kinds.EntityAddress(entityType, rapid.SampledFrom(names).Draw(t, "name"))}
	input.DestroyCause = Requested
	f.compare(t, input)
}

func (f *ruledFleet) applyPartly(t *rapid.T) {
	before := f.failing(t)
	plan := previewAndApply(t, f.tx, inputOf(t, false, f.data(t)...))
	assertEqual(t, "the entities that a partial apply broke", nil, f.brokenSince(t, before))
	assertEqual(t, "whether the rest is blocked", false, plan.BlocksPartialApply())
}
