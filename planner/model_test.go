package planner

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/google/uuid"
	"pgregory.net/rapid"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/state"
	"terrantula/state/bolt"
)

func TestMain(m *testing.M) {
	// Seeded and quick, unless the command line asks for more.
	defaults := map[string]string{"seed": "1", "checks": "70", "steps": "30", "nofailfile": "true"}
	for name, setting := range defaults {
		if err := flag.Set("rapid."+name, setting); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// TestPlannerAgreesWithOracle sends random requests to the planner and to the oracle in oracle_test.go.
// Schema edits come between the requests for data, so that many limits are already exceeded.
func TestPlannerAgreesWithOracle(t *testing.T) {
	store := bolt.New(filepath.Join(t.TempDir(), "catalog.db"), bolt.Options{})
	rapid.Check(t, func(rt *rapid.T) {
		inScratchCatalog(rt, store, func(tx state.Tx) {
			m := newModel(rt, tx)
			rt.Repeat(map[string]func(*rapid.T){
				"atomic":       func(t *rapid.T) { m.applyData(t, true) },
				"atomic again": func(t *rapid.T) { m.applyData(t, true) },
				"partial":      func(t *rapid.T) { m.applyData(t, false) },
				"accept":       m.acceptMoves,
				"schema":       m.editSchema,
				"":             m.compareCatalog,
			})
		})
	})
}

// inScratchCatalog calls use in a transaction that is then discarded, so that no test waits for the disk.
func inScratchCatalog(t rapid.TB, store state.Store, use func(state.Tx)) {
	discard := errors.New("discard the transaction")
	err := store.Update(context.Background(), state.DefaultProject, func(tx state.Tx) error {
		use(tx)
		return discard
	})
	if !errors.Is(err, discard) {
		t.Fatal(err)
	}
}

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func assertEqual[T any](t rapid.TB, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// wire is an item in its JSON form.
type wire = map[string]any

func inputOf(t rapid.TB, atomic bool, items ...wire) Input {
	request := &kinds.Request{Atomic: atomic}
	for _, it := range items {
		parsed, err := value.ParseJSON(jsonOf(t, it))
		must(t, err)
		declaration := kinds.Declare(parsed, kinds.Range{}, kinds.WireSpelling)
		if len(declaration.Problems) > 0 {
			t.Fatalf("%s: %v", parsed, declaration.Problems)
		}
		request.Items = append(request.Items, declaration)
	}
	return Input{Request: request, Project: state.DefaultProject, Env: kinds.Default}
}

func jsonOf(t rapid.TB, data any) string {
	text, err := json.Marshal(data)
	must(t, err)
	return string(text)
}

// previewAndApply applies a request, and fails unless its preview said the same.
func previewAndApply(t rapid.TB, tx state.Tx, input Input) *Plan {
	preview, err := Preview(tx, input)
	must(t, err)
	plan, err := Apply(tx, input, Stamp{Now: time.Unix(1e9, 0).UTC(), Actor: "test", NewID: uuid.NewString})
	must(t, err)
	outcome := func(p *Plan) string { return fmt.Sprint(p.Failed, p.Skipped, []kinds.Finding(p.Findings), p.Digest()) }
	assertEqual(t, "the apply, compared with its preview", outcome(preview), outcome(plan))
	return plan
}

var (
	tenantNames  = []string{"t1", "t2", "t3", "t4"}
	clusterNames = []string{"c1", "c2", "c3", "c4"}
	metricNames  = []string{"size", "tenants", "edges"}
	// A cell's parents are drawn from the cells before it, which gives diamonds but no cycles.
	cellNames = []string{"a", "b", "c", "d"}
	regions   = rapid.SampledFrom([]string{"eu", "us"})
)

// model drives a real catalog and the oracle together.
type model struct {
	tx      state.Tx
	fleet   oracleFleet
	history edgeHistory
	// viewedAt is the revision at which the CatalogView was last compared.
	viewedAt uint64
}

func newModel(t *rapid.T, tx state.Tx) *model {
	m := &model{tx: tx, history: edgeHistory{map[oracleEnds]bool{}, map[oracleEnds]bool{}}}
	m.fleet.Cells = map[string]oracleCell{}
	m.fleet.oracleData = oracleData{map[string]oracleCluster{}, map[oracleEnds]oracleEdge{}}
	items := []wire{{"kind": "EntityType", "name": "Tenant"}, m.drawClusterType(t), m.drawRelationshipType(t)}
	for _, name := range cellNames {
		items = append(items, m.drawCell(t, name, rapid.IntRange(0, 2).Draw(t, "derived") == 2))
	}
	for _, name := range tenantNames {
		items = append(items, wire{"kind": "Entity", "entityType": "Tenant", "name": name})
	}
	if plan := previewAndApply(t, tx, inputOf(t, true, items...)); !plan.Applied {
		t.Fatalf("the schema was refused: %v", plan.Findings)
	}
	return m
}

func drawSubset(t *rapid.T, label string, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(string) bool { return !rapid.Bool().Draw(t, label) })
}

// drawLimits draws up to two limits. Few limits are best, since a refusal by one hides a mistake in another.
func drawLimits(t *rapid.T, aggregates ...string) []oracleLimit {
	limits := []oracleLimit{}
	for range rapid.SampledFrom([]int{0, 1, 1, 2}).Draw(t, "limits") {
		limits = append(limits, oracleLimit{
			Metric:    rapid.SampledFrom(metricNames).Draw(t, "metric"),
			Aggregate: rapid.SampledFrom(aggregates).Draw(t, "aggregate"),
			Max:       rapid.SampledFrom([]int{2, 1, 3, 4, 0}).Draw(t, "max"),
		})
	}
	return limits
}

func (m *model) drawClusterType(t *rapid.T) wire {
	m.fleet.ClusterLimits = drawLimits(t, "")
	count := func(states ...string) wire {
		filter := wire{"relationshipType": "runs_on", "states": states}
		return wire{"type": "derived", "derivedFrom": "relationship-count", "filter": filter}
	}
	return wire{"kind": "EntityType", "name": "Cluster", "constraints": m.fleet.ClusterLimits, "metrics": []wire{
		{"name": "size", "source": wire{"type": "property", "property": "nodes"}},
		{"name": "tenants", "source": count("active")},
		{"name": "edges", "source": count()},
	}}
}

func (m *model) drawRelationshipType(t *rapid.T) wire {
	cardinalities := []string{"many-to-one", "many-to-many", "one-to-one", "one-to-many"}
	seatLimits := []any{nil, "{{ to.properties.nodes }}", 3, "{{ to.metrics.size }}", nil}
	m.fleet.Cardinality = rapid.SampledFrom(cardinalities).Draw(t, "cardinality")
	m.fleet.SeatLimit = rapid.SampledFrom(seatLimits).Draw(t, "seat limit")
	item := wire{
		"kind": "RelationshipType", "name": "runs_on", "from": "Tenant", "to": "Cluster",
		"cardinality": m.fleet.Cardinality, "states": []string{"active", "pending"},
	}
	if m.fleet.SeatLimit != nil {
		item["constraints"] = []wire{{"property": "seats", "leq": m.fleet.SeatLimit}}
	}
	return item
}

func (m *model) drawCell(t *rapid.T, name string, derived bool) wire {
	cell := oracleCell{
		Parents: drawSubset(t, "parent", cellNames[:slices.Index(cellNames, name)]),
		Limits:  drawLimits(t, "sum", "avg", "min", "max"),
	}
	item := wire{
		"kind": "Cell", "name": name, "entityType": "Cluster", "parentCells": cell.Parents, "constraints": cell.Limits,
	}
	if derived {
		cell.Region = regions.Draw(t, "region")
		item["membership"] = wire{"derivedFrom": wire{"property": "region", "equals": cell.Region}}
	}
	m.fleet.Cells[name] = cell
	return item
}

// editSchema redraws one schema item. That is always applied, with a warning that names what is now over
// a limit of that item or, for a cell, of its ancestors.
func (m *model) editSchema(t *rapid.T) {
	var item wire
	name := rapid.SampledFrom(append([]string{"Cluster", "runs_on"}, cellNames...)).Draw(t, "schema item")
	switch name {
	case "Cluster":
		item = m.drawClusterType(t)
	case "runs_on":
		item = m.drawRelationshipType(t)
	default:
		item = m.drawCell(t, name, m.fleet.Cells[name].Region != "")
	}
	plan := previewAndApply(t, m.tx, inputOf(t, true, item))
	if !plan.Applied {
		t.Fatalf("the schema edit was refused: %v", plan.Findings)
	}
	want, got := map[string]bool{}, map[string]bool{}
	for id := range m.fleet.exceeded() {
		_, owner, _ := strings.Cut(id.Definition, ".")
		if len(plan.Changes) > 0 && m.fleet.contains(owner, name) {
			want[id.Subject] = true
		}
	}
	for _, finding := range plan.Findings {
		if finding.Code == kinds.CodeNonconforming {
			for _, address := range finding.Addresses[1:] { // the first is the edited item
				got[address.String()] = true
			}
		}
	}
	assertEqual(t, "what no longer conforms", want, got)
}

func (m *model) drawData(t *rapid.T) (oracleData, []wire) {
	request := oracleData{map[string]oracleCluster{}, map[oracleEnds]oracleEdge{}}
	numbers := rapid.SampledFrom([]int{1, 2, absent, 0, 3, 5})
	listable := slices.DeleteFunc(slices.Clone(cellNames), func(c string) bool { return m.fleet.Cells[c].Region != "" })
	var items []wire
	for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom(clusterNames), 0, 3, rapid.ID).Draw(t, "clusters") {
		cluster, stored := m.fleet.Clusters[name]
		if !stored || rapid.Bool().Draw(t, "resize") {
			cluster.Nodes = numbers.Draw(t, "nodes")
		}
		if !stored || rapid.Bool().Draw(t, "change cells") {
			cluster.Region = regions.Draw(t, "region")
			cluster.Cells = drawSubset(t, "listed", listable)
		}
		request.Clusters[name] = cluster
		properties := wire{"region": cluster.Region}
		if cluster.Nodes != absent {
			properties["nodes"] = cluster.Nodes
		}
		items = append(items, wire{
			"kind": "Entity", "entityType": "Cluster", "name": name, "cells": cluster.Cells, "properties": properties,
		})
	}
	targets := slices.Sorted(maps.Keys(m.fleet.with(request, everything).Clusters))
	for range rapid.IntRange(0, min(4, 2*len(targets))).Draw(t, "edges") {
		ends := oracleEnds{rapid.SampledFrom(tenantNames).Draw(t, "from"), rapid.SampledFrom(targets).Draw(t, "to")}
		if _, repeated := request.Edges[ends]; repeated {
			continue
		}
		edgeState := rapid.SampledFrom([]string{"active", "active", "pending"}).Draw(t, "state")
		edge := oracleEdge{edgeState == "active", numbers.Draw(t, "seats")}
		if m.fleet.Edges[ends].Seats == acceptedSeats { // it would stay if it were left out
			edge.Seats = max(edge.Seats, 0)
		}
		request.Edges[ends] = edge
		item := wire{
			"kind": "Relationship", "relationshipType": "runs_on",
			"from": ends.Tenant, "to": ends.Cluster, "state": edgeState,
		}
		if edge.Seats != absent {
			item["properties"] = wire{"seats": edge.Seats}
		}
		items = append(items, item)
	}
	return request, items
}

func everything(string) bool { return true }

func addressSet(entries []Entry) map[string]bool {
	set := map[string]bool{}
	for _, entry := range entries {
		set[entry.Address.String()] = true
	}
	return set
}

// applyData sends one request for entities and edges, and checks its verdict. The oracle then takes the
// items that are reported as succeeded, so compareCatalog checks that exactly those were stored.
func (m *model) applyData(t *rapid.T, atomic bool) {
	request, items := m.drawData(t)
	plan := previewAndApply(t, m.tx, inputOf(t, atomic, items...))
	worse := worsened(m.fleet, m.history.withApplied(m.fleet, request, everything))
	if plan.HasErrors() != (len(worse) > 0) || plan.HasErrors() != (len(plan.Failed) > 0) {
		t.Fatalf("the request worsens %v, but the plan says %v\nbefore: %+v\nrequest: %+v",
			worse, plan.Findings, m.fleet, request)
	}
	m.checkBlame(t, request, plan)

	wantSucceeded := len(items) - len(plan.Failed) - len(plan.Skipped)
	if atomic && len(worse) > 0 {
		wantSucceeded = 0
	}
	assertEqual(t, "items that succeeded", wantSucceeded, len(plan.Succeeded))
	assertEqual(t, "applied", len(worse) == 0 || wantSucceeded > 0, plan.Applied)

	succeeded := addressSet(plan.Succeeded)
	after := m.history.withApplied(m.fleet, request, func(address string) bool { return succeeded[address] })
	assertEqual(t, "limits that the stored items worsen", nil, worsened(m.fleet, after))
	m.history.noteApply(t, request, plan, after)
	m.fleet = after
}

// checkBlame checks that only items that could add to a limit fail, and only edges into a failed cluster are skipped.
func (m *model) checkBlame(t *rapid.T, request oracleData, plan *Plan) {
	failed, skipped := addressSet(plan.Failed), addressSet(plan.Skipped)
	for name, cluster := range request.Clusters {
		stored, exists := m.fleet.Clusters[name]
		unchanged := exists && cmp.Equal(stored, cluster, cmpopts.EquateEmpty())
		if skipped[clusterAddress(name)] || failed[clusterAddress(name)] && unchanged {
			t.Fatalf("%s is not at fault: %v", name, plan.Findings)
		}
	}
	for ends, edge := range request.Edges {
		stored, exists := m.fleet.Edges[ends]
		adds := !exists || edge.Active && (!stored.Active || edge.Seats > max(stored.Seats, 0))
		if failed[ends.address()] && !adds {
			t.Fatalf("%s is not at fault: %v", ends.address(), plan.Findings)
		}
		// An atomic request is evaluated once, and limits are checked last, so nothing is left to skip.
		wantSkipped := !failed[ends.address()] && failed[clusterAddress(ends.Cluster)]
		if skipped[ends.address()] && !wantSkipped || plan.Applied && wantSkipped && !skipped[ends.address()] {
			t.Fatalf("%s: failed %v, skipped %v", ends.address(), plan.Failed, plan.Skipped)
		}
	}
}

// compareCatalog compares the stored records, and all that a CatalogView derives from them, with the oracle.
func (m *model) compareCatalog(t *rapid.T) {
	entities, err := state.Collect(m.tx.Entities(state.EntityQuery{Env: kinds.Default}))
	must(t, err)
	edges, err := state.Collect(m.tx.Relationships(state.RelationshipQuery{Env: kinds.Default}))
	must(t, err)
	number := func(properties value.Value, name string) int {
		if properties.Get(name).IsNull() {
			return absent
		}
		n, _ := properties.Get(name).AsInt()
		return n
	}
	stored := oracleData{map[string]oracleCluster{}, map[oracleEnds]oracleEdge{}}
	names := map[string]string{}
	var clusters []*state.Entity
	for _, e := range entities {
		names[e.ID] = e.Name
		if e.Type == "Cluster" {
			clusters = append(clusters, e)
			region := e.Properties.Get("region").Scalar()
			stored.Clusters[e.Name] = oracleCluster{number(e.Properties, "nodes"), region, e.Cells}
		}
	}
	for _, e := range edges {
		ends := oracleEnds{names[e.FromID], names[e.ToID]}
		stored.Edges[ends] = oracleEdge{e.State == "active", number(e.Properties, "seats")}
	}
	assertEqual(t, "the stored records", m.fleet.oracleData, stored)
	m.history.compareMarks(t, entities)
	project, err := m.tx.Project()
	must(t, err)
	if project.Revision != m.viewedAt {
		m.viewedAt = project.Revision
		m.compareView(t, clusters)
	}
}

func (m *model) compareView(t *rapid.T, clusters []*state.Entity) {
	view, err := NewCatalogView(m.tx, kinds.Default)
	must(t, err)
	show := func(n *big.Rat, ifNil string) string {
		if n == nil {
			return ifNil
		}
		return value.FromRat(n).String()
	}
	cellsOf := map[string][]string{}
	for _, name := range cellNames {
		occupancy, err := view.Occupancy(view.Cell(name))
		must(t, err)
		var members []string
		for _, member := range occupancy[0].Members {
			members = append(members, member.Name)
			cellsOf[member.Name] = append(cellsOf[member.Name], name)
		}
		assertEqual(t, "the members of "+name, m.fleet.members(name), members)
		for i, limit := range m.fleet.Cells[name].Limits {
			assertEqual(t, "the usage of "+name, show(m.fleet.usage(name, limit), "0"), occupancy[0].Used[i].String())
		}
	}
	metrics, err := view.Metrics(clusters)
	must(t, err)
	for i, cells := range view.CellsOf(clusters) {
		name := clusters[i].Name
		assertEqual(t, "the cells of "+name, cellsOf[name], cells)
		for _, metric := range metricNames {
			want := show(m.fleet.metric(name, metric), "null")
			assertEqual(t, metric+" of "+name, want, metrics[i].Get(metric).String())
		}
	}
}
