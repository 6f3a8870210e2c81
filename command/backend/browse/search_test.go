package browse_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"pgregory.net/rapid"

	"terrantula/command/backend"
	"terrantula/command/backend/browse"
	"terrantula/config"
	"terrantula/config/kinds"
	"terrantula/state"
	"terrantula/state/bolt"
)

// TestMain fixes rapid's seed; -rapid.seed on the command line still wins.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func catalogOf(t testing.TB, blueprint string) browse.Catalog {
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
		"ops":                   "Café-One",
		"data":                  "Café-One cafe-two",
		"“data team”":           "cafe-two",
		"owner=“Data Team”":     "cafe-two",
		"owner='Data Team'":     "cafe-two",
		"region = us":           "cafe-two",
		"state=active two":      "cafe-two",
		"state=failed":          "",
		"cell=eu":               "Café-One x=y",
		"labels.team=data":      "Café-One",
		"seats > 9":             "Café-One",
		"region == “us”":        "cafe-two",
		`startswith(name, "x")`: "x=y",
		"=eu":                   "",
		"region.x=eu":           "",
		`owner="data team" two`: "cafe-two", `region="us"`: "cafe-two", `owner="data`: "", "two\u00a0caf": "cafe-two",
	} {
		if found, err := catalog.Search(t.Context(), browse.Search{
			Text: words, EntityFilter: backend.EntityFilter{Limit: 9},
		}); err != nil || namesIn(found) != want {
			t.Errorf("%q: %v %q, want %q", words, err, namesIn(found), want)
		}
	}
	found, err := catalog.Search(t.Context(), browse.Search{
		Text: "caf", EntityFilter: backend.EntityFilter{Cell: "eu", Limit: 1},
	})
	if err != nil || namesIn(found) != "Café-One" || found.Next != nil ||
		fmt.Sprint(found.Entities[0].Cells) != "[eu]" {
		t.Errorf("in a derived cell: %v %+v", err, found)
	}
}

func TestPagesOfASearchHaveNumbersInOrder(t *testing.T) {
	blueprint, want := `[{"kind": "EntityType", "name": "T"}`, ""
	for i := range 120 {
		blueprint += fmt.Sprintf(`, {"kind": "Entity", "entityType": "T", "name": "n[%d].x"}`, i)
		want += fmt.Sprintf("n[%d].x ", i)
	}
	catalog := catalogOf(t, blueprint+"]")
	for _, text := range []string{"", "n", "state=active", `name != ""`} {
		got := ""
		for search, more := (browse.Search{Text: text, EntityFilter: backend.EntityFilter{Limit: 40}}), true; more; {
			found, err := catalog.Search(t.Context(), search)
			if err != nil || found.Total != 120 {
				t.Fatal(err, found)
			}
			got, more = got+namesIn(found)+" ", found.Next != nil
			if more {
				search.After = *found.Next
			}
		}
		if got != want {
			t.Errorf("%q: %s", text, got)
		}
	}
}

// Paging by a cursor loses entities unless the order is total.
func TestNamesHaveATotalOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfDistinct(rapid.StringMatching(`[-0-2a]{0,4}`), rapid.ID).Draw(t, "names")
		slices.SortFunc(names, browse.CompareNames)
		for i, later := range names {
			for _, earlier := range names[:i] {
				if browse.CompareNames(earlier, later) >= 0 || browse.CompareNames(later, earlier) <= 0 {
					t.Fatalf("%q is not before %q", earlier, later)
				}
			}
		}
	})
}

func FuzzSearch(f *testing.F) {
	for _, text := range []string{`a = "b c" 'd'`, `“x”=`, `"`, `seats > (`, `cell=x state='`} {
		f.Add(text)
	}
	catalog := catalogOf(f, `[{kind: EntityType, name: T}, {kind: Entity, entityType: T, name: a}]`)
	f.Fuzz(func(t *testing.T, text string) {
		_, err := catalog.Search(t.Context(), browse.Search{Text: text, EntityFilter: backend.EntityFilter{Limit: 1}})
		if reason := kinds.ReasonOf(err); err != nil && reason != kinds.Malformed && reason != kinds.Invalid {
			t.Error(err)
		}
	})
}
