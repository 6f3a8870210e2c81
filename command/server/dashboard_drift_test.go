package server

import (
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"terrantula/command/backend/browse"
	"terrantula/config/value"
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
	v.see(placedPages+"drift?status=accepted&entity=toys", nil, 200, "No event matches")
	page = v.see(placedPages+"drift?status=closed&entity=toys", nil, 200, "no longer differs", "Nobody accepted this")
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

const boxPages, boxes = "/ui/default/default/boxes/", project + "/envs/boxes"

// newBoxFixture adds environment "boxes", with entities b0, b1 and so on that agree with their state.
func newBoxFixture(t *testing.T, count int) *fixture {
	f := newFixture(t)
	items := `{"kind": "EntityType", "name": "Box"}, {"kind": "DriftSource", "name": "boxes", "state": "boxes.tfstate",
		"maps": [{"resourceType": "box", "entityType": "Box", "name": "self.name",
		          "properties": {"size": "self.size", "zone": "self.zone"}}]}`
	for i := range count {
		items += fmt.Sprintf(`, {"kind": "Entity", "entityType": "Box", "name": "b%d",
			"properties": {"size": 1, "zone": "a"}}`, i)
	}
	f.expect(200, "admin", "POST", boxes+"/apply", `{"items": [`+items+`]}`)
	f.scanBoxes(count, func(int, *box) {})
	return f
}

type box struct {
	id, name, zone string
	size           int
}

// scanBoxes writes the state, with each box as edit leaves it, and scans it.
func (f *fixture) scanBoxes(count int, edit func(int, *box)) {
	instances := make([]string, count)
	for i := range instances {
		b := box{fmt.Sprint("id-", i), fmt.Sprint("b", i), "a", 1}
		edit(i, &b)
		instances[i] = fmt.Sprintf(`{"index_key": %d, "attributes": {"id": %q, "name": %q, "zone": %q, "size": %d}}`,
			i, b.id, b.name, b.zone, b.size)
	}
	text := `{"version": 4, "serial": 1, "lineage": "boxes", "resources": [
		{"mode": "managed", "type": "box", "name": "all", "instances": [` + strings.Join(instances, ",") + `]}]}`
	if err := os.WriteFile(filepath.Join(f.root, "default", "boxes.tfstate"), []byte(text), 0o600); err != nil {
		f.t.Fatal(err)
	}
	f.expect(200, "admin", "POST", boxes+"/drift-events/scan", "")
}

func TestPagesOfEventsOutlastAScan(t *testing.T) {
	t.Parallel()
	const count = 60
	f := newBoxFixture(t, count)
	grow := func(i int, b *box) {
		b.size = 2
		if i%2 == 0 { // replaced, with two events
			b.id, b.zone = "new-"+b.id, "b"
		}
	}
	f.scanBoxes(count/2, grow)
	f.scanBoxes(count, grow)
	v := f.signedIn("viewer")
	var cards []string
	for next := boxPages + "drift"; next != ""; f.scanBoxes(count, grow) {
		page := v.see(next, nil, 200)
		cards, next = append(cards, regexp.MustCompile(`b\d+ Box`).FindAllString(page.text(), -1)...), page.link("next")
	}
	if slices.Sort(cards); len(cards) != count || len(slices.Compact(cards)) != count {
		t.Errorf("the pages have these cards: %v", cards)
	}

	for _, order := range []string{"firstDetectedAt", "id"} {
		seen := map[string]int{}
		for next := boxes + "/drift-events?limit=20&order=" + order; next != ""; f.scanBoxes(count, grow) {
			reply := f.serve(f.request("viewer", "GET", next, nil))
			for _, event := range must(value.ParseJSON(reply.Body.String())).Elements() {
				seen[event.Get("id").Scalar()]++
			}
			next, _, _ = strings.Cut(strings.TrimPrefix(reply.Header().Get("Link"), "<"), ">")
		}
		if len(seen) != count*3/2 || slices.Max(slices.Collect(maps.Values(seen))) != 1 {
			t.Errorf("the API's pages by %s have these events: %v", order, seen)
		}
	}
	f.expect(400, "viewer", "GET", boxes+"/drift-events?order=name", "")
}

func TestVeryManyEventsAreListedByID(t *testing.T) {
	t.Parallel()
	const count = browse.MaxSortedEvents/2 + 1
	f := newBoxFixture(t, count)
	f.scanBoxes(count, func(_ int, b *box) { b.id, b.size, b.zone = "new-"+b.id, 2, "b" })
	v := f.signedIn("member")
	first := v.see(boxPages+"drift", nil, 200, "listed by id")
	v.see(boxPages+"drift", first.form("actions", "do", "accept"), 200, "Accepted 2 events")
	second := v.see(first.link("next"), nil, 200, "listed by id") // although they are now few enough to sort
	cards := regexp.MustCompile(`b\d+ Box`).FindAllString(first.text()+second.text(), -1)
	if slices.Sort(cards); len(slices.Compact(cards)) != 50 {
		t.Errorf("two pages have these cards: %v", cards)
	}
}

func TestAReplacementIsResolvedAsOne(t *testing.T) {
	t.Parallel()
	f := newBoxFixture(t, 1)
	f.scanBoxes(1, func(_ int, b *box) { b.id, b.size, b.zone = "new", 2, "b" })
	v, inbox := f.signedIn("member"), boxPages+"drift"
	card := v.see(inbox, nil, 200, "its resource was replaced", "1 → 2", `"a" → "b"`)
	v.see(inbox, card.form("actions", "snooze", "1 day"), 200, "Snoozed 2 events", "but some are snoozed")
	v.see(inbox, card.form("actions", "do", "accept"), 409, "member has snoozed")
	v.see(inbox, v.see(inbox+"?status=snoozed", nil, 200, "Wake").form("actions", "do", "wake"), 200, "Woke 2 events")
	v.see(inbox, card.form("actions", "do", "accept"), 200, "Accepted 2 events", "No open drift")
}

func TestEntitiesWithNoEventAreShown(t *testing.T) {
	t.Parallel()
	f := newBoxFixture(t, 3)
	f.scanBoxes(4, func(i int, b *box) {
		if i == 1 {
			b.name = "one"
		}
	})
	v := f.signedIn("member")
	inbox := v.see(boxPages+"drift", nil, 200,
		"1 missing b1", "1 renamed b1 → one", "1 unmanaged b3", "the entities above do not match")
	v.see(boxPages+"graph", nil, 200, "missing1", "renamed1", "unmanaged1")
	v.see(boxPages+"unmatched?show=renamed", nil, 200, "from = entity.Box.b1 to = entity.Box.one")
	v.see(boxPages+"unmatched?show=missing", nil, 200, "drift forget entity.Box.b1")
	v.see(boxPages+"scan", inbox.form("scan"), 200, "Read 1 of 1 state", "Renamed in Terraform", "from = entity.Box.b1")
	for _, token := range []string{"viewer", "planner"} {
		other := f.signedIn(token)
		other.see(boxPages+"scan", inbox.form("scan"), 403)
		if other.see(boxPages+"drift", nil, 200).form("scan") != nil {
			t.Errorf("%s is offered a scan", token)
		}
	}

	f.expect(200, "admin", "POST", boxes+"/apply", `{"items": [{"kind": "DriftSource", "name": "boxes",
		"state": "boxes.tfstate", "maps": [{"resourceType": "crate", "entityType": "Box"}]}]}`)
	f.scanBoxes(3, func(int, *box) {})
	v.see(boxPages+"drift", nil, 200, "unwatched b0")
}

func TestLastScannedIsThatOfTheSourceThatHasWaitedLongest(t *testing.T) {
	t.Parallel()
	f := newBoxFixture(t, 1)
	first := time.Now().Add(time.Hour).UTC()
	now := first
	f.Catalog.Now = func() time.Time { return now }
	f.Server = New(f.Config)
	f.expect(200, "admin", "POST", boxes+"/apply", `{"items": [{"kind": "DriftSource", "name": "other",
		"state": "infra/prod.tfstate", "maps": [{"resourceType": "aws_eks_cluster", "entityType": "Cluster"}]}]}`)
	f.scanBoxes(1, func(int, *box) {})
	if err := os.Remove(filepath.Join(f.root, "default", "infra", "prod.tfstate")); err != nil {
		t.Fatal(err)
	}
	now = now.Add(time.Hour)
	f.scanBoxes(1, func(int, *box) {})
	for _, page := range []string{"drift", "graph"} {
		f.signedIn("viewer").see(boxPages+page, nil, 200,
			"Last scanned "+first.Format("2006-01-02 15:04"), "other failing")
	}
}

func TestAnOpenPageLearnsOfAScanOnlyIfItFoundSomethingElse(t *testing.T) {
	t.Parallel()
	f := newBoxFixture(t, 2)
	v := f.signedIn("viewer")
	statusAfter := func(drifted, size int) string {
		f.scanBoxes(2, func(i int, b *box) {
			if i == drifted {
				b.size = size
			}
		})
		return must(value.ParseJSON(v.send(boxPages+"pulse", nil).Body.String())).String()
	}
	first, again, otherValue, otherBox := statusAfter(0, 2), statusAfter(0, 2), statusAfter(0, 3), statusAfter(1, 3)
	if first != again || again == otherValue || otherValue == otherBox {
		t.Error(first, again, otherValue, otherBox)
	}
}
