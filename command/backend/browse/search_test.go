package browse_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"terrantula/command/backend"
	"terrantula/command/backend/browse"
	"terrantula/config"
	"terrantula/config/kinds"
	"terrantula/state"
	"terrantula/state/bolt"
)

func catalogOf(t *testing.T, blueprint string) browse.Catalog {
	catalog := &backend.Local{
		Store: bolt.New(filepath.Join(t.TempDir(), "catalog.db"), bolt.Options{}), Now: time.Now, NewID: uuid.NewString,
		Scope: backend.Scope{Project: state.DefaultProject, Env: kinds.Default},
	}
	request, _ := config.ParseUpload(t.Context(), "fleet", []byte(blueprint))
	if plan, err := catalog.Apply(t.Context(), request); err != nil || plan.HasErrors() {
		t.Fatal(err, plan.Findings)
	}
	return browse.New(catalog)
}

func namesIn(found *browse.SearchResult) string {
	var names []string
	for _, entity := range found.Entities {
		names = append(names, entity.Name)
	}
	return strings.Join(names, " ")
}

func TestSearch(t *testing.T) {
	catalog := catalogOf(t, `
- {kind: EntityType, name: T}
- {kind: Cell, name: eu, entityType: T, membership: {derivedFrom: {property: region}}}
- {kind: Entity, entityType: T, name: Café-One, labels: {team: Data}, properties: {region: eu, seats: 10, tags: {Owner: ops, a.b: c}}}
- {kind: Entity, entityType: T, name: cafe-two, properties: {region: us, zones: [a, b], live: true, owner: Data Team}}
- {kind: Entity, entityType: T, name: x=y, properties: {region: eu}}`)
	for words, want := range map[string]string{
		"":                      "Café-One cafe-two x=y",
		"CAF":                   "Café-One cafe-two",
		"cafe\u0301":            "Café-One",
		" two  caf ":            "cafe-two",
		"one two":               "",
		"region=eu":             "Café-One x=y",
		"region=e":              "",
		"region=eu caf":         "Café-One",
		"team=data":             "Café-One",
		"seats=10":              "Café-One",
		"live=true":             "cafe-two",
		"tags.owner=ops":        "Café-One",
		"tags.a.b=c":            "Café-One",
		"tags=ops":              "",
		"zones=b":               "cafe-two",
		"x=y":                   "x=y",
		"=eu":                   "",
		"region.x=eu":           "",
		`owner="data team" two`: "cafe-two", `region="us"`: "cafe-two", `owner="data`: "", "two\u00a0caf": "cafe-two",
	} {
		if found, err := catalog.Search(t.Context(), browse.Search{
			Words: words, EntityFilter: backend.EntityFilter{Limit: 9},
		}); err != nil || namesIn(found) != want {
			t.Errorf("%q: %v %q, want %q", words, err, namesIn(found), want)
		}
	}
	found, err := catalog.Search(t.Context(), browse.Search{
		Words: "caf", EntityFilter: backend.EntityFilter{Cell: "eu", Limit: 1},
	})
	if err != nil || namesIn(found) != "Café-One" || found.Next != nil ||
		fmt.Sprint(found.Entities[0].Cells) != "[eu]" {
		t.Errorf("in a derived cell: %v %+v", err, found)
	}
}

func TestALongSearchPausesAndGoesOn(t *testing.T) {
	var blueprint strings.Builder
	blueprint.WriteString(`[{"kind": "EntityType", "name": "T"}, {"kind": "Entity", "entityType": "T", "name": "z", ` +
		`"labels": {"k": "v"}}`)
	for i := range 20_000 {
		fmt.Fprintf(&blueprint, `, {"kind": "Entity", "entityType": "T", "name": "n%d"}`, i)
	}
	catalog := catalogOf(t, blueprint.String()+"]")
	var pages []string
	for _, words := range []string{"k=v", "z"} {
		for search, more := (browse.Search{Words: words, EntityFilter: backend.EntityFilter{Limit: 9}}), true; more; {
			found, err := catalog.Search(t.Context(), search)
			if err != nil {
				t.Fatal(err)
			}
			if pages, more = append(pages,
				fmt.Sprint(words, ":", namesIn(found), ":", found.Paused)), found.Next != nil; more {
				search.After = *found.Next
			}
		}
	}
	if got, want := strings.Join(pages, " "), "k=v::true k=v:z:false z:z:false"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
