package server

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"terrantula/state"
)

const placedPages = "/ui/default/default/placed/"

// newPlacedFixture adds environment "placed". Its shops each have a property with the name of their
// relationship type, and its racks hold one shop each.
func newPlacedFixture(t *testing.T) *fixture {
	f := newFixture(t)
	f.expect(200, "admin", "POST", project+"/envs/placed/apply", `{"items": [
		{"kind": "EntityType", "name": "Shop"},
		{"kind": "EntityType", "name": "Rack", "constraints": [{"metric": "shops", "max": 1}], "metrics": [
			{"name": "shops",
			 "source": {"type": "derived", "derivedFrom": "relationship-count",
			  "filter": {"relationshipType": "rack"}}}]},
		{"kind": "RelationshipType", "name": "rack", "from": "Shop", "to": "Rack", "cardinality": "many-to-one"},
		{"kind": "Entity", "entityType": "Rack", "name": "r1"},
		{"kind": "Entity", "entityType": "Rack", "name": "r2"},
		{"kind": "Entity", "entityType": "Shop", "name": "books", "properties": {"rack": "tall"}},
		{"kind": "Entity", "entityType": "Shop", "name": "toys"},
		{"kind": "Relationship", "relationshipType": "rack", "from": "books", "to": "r1"},
		{"kind": "DriftSource", "name": "shops", "state": "shops.tfstate", "maps": [
			{"resourceType": "shop", "entityType": "Shop", "name": "self.name", "properties": {},
			 "relationships": [{"relationshipType": "rack", "to": "self.racks"}]}]}]}`)
	return f
}

// placeShops writes the state with each shop's racks as a JSON list, and scans it.
func (f *fixture) placeShops(books, toys string) {
	text := fmt.Sprintf(`{"version": 4, "serial": 1, "lineage": "shops", "resources": [
		{"mode": "managed", "type": "shop", "name": "all", "instances": [
			{"index_key": 0, "attributes": {"name": "books", "racks": %s}},
			{"index_key": 1, "attributes": {"name": "toys", "racks": %s}}]}]}`, books, toys)
	if err := os.WriteFile(filepath.Join(f.root, "default", "shops.tfstate"), []byte(text), 0o600); err != nil {
		f.t.Fatal(err)
	}
	f.expect(200, "admin", "POST", project+"/envs/placed/drift-events/scan", "")
}

func TestDashboardShowsAndAcceptsDriftInRelationships(t *testing.T) {
	t.Parallel()
	f := newPlacedFixture(t)
	v := f.signedIn("admin")
	acceptOf := func(shop string) url.Values {
		return v.see(placedPages+"drift?entity="+shop, nil, 200).form("actions", "do", "accept")
	}
	f.placeShops(`["r2"]`, `["r1"]`)
	v.see(placedPages+"drift", nil, 200, "rack: r1 → r2")
	v.see(placedPages+"graph", nil, 200, "2 drifted")
	page := v.see(placedPages+"entity?name=books", nil, 200, "rack to Rack drifted r1")
	if strings.Contains(page.text(), "tall drifted") {
		t.Error("the property is marked for the drift of the relationship")
	}
	v.see(placedPages+"entity?name=toys", nil, 200, "rack drifted none in the catalog")

	v.see(placedPages+"drift", acceptOf("toys"), 422,
		"That would exceed a limit", "over the limit of 1", "terrantula drift accept -force ", "-env placed")
	v.see(placedPages+"drift", acceptOf("books"), 200, "Accepted relationship.rack of books.", "drift writeback")
	v.see(placedPages+"entity?name=books", nil, 200, "r2 accepted drift")

	f.placeShops(`["r2"]`, `[]`)
	page = v.see(placedPages+"drift?status=accepted&entity=toys", nil, 200, "closed: no longer differs")
	if strings.Contains(page.text(), "accepted by") {
		t.Errorf("an event that a scan closed reads as accepted: %s", page.text())
	}
}

func TestDashboardWarnsOfAFailingSource(t *testing.T) {
	t.Parallel()
	const warning = "A drift source is failing"
	f := newPlacedFixture(t)
	v := f.signedIn("viewer")
	f.placeShops(`["r1"]`, `[]`)
	if err := os.Remove(filepath.Join(f.root, "default", "shops.tfstate")); err != nil {
		t.Fatal(err)
	}
	must(f.scanNow(t.Context(), f.systemBackend(state.DefaultProject, "placed"), false))
	for _, name := range []string{"graph", "type?type=Shop", "entities", "entity?name=books", "cells", "drift"} {
		v.see(placedPages+name, nil, 200, warning, "shops has not been read whole since", "shops.tfstate")
	}
	v.see(placedPages+"drift", nil, 200, "not every state could be read")

	f.placeShops(`["r1"]`, `[]`)
	if page := v.see(placedPages+"drift", nil, 200, "No open drift"); strings.Contains(page.text(), warning) {
		t.Error("the source has recovered, but the page still warns")
	}
}
