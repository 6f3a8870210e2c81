package server

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"terrantula/config/value"
)

// hostile is markup, a template action, and all that means something in a URL.
const hostile = `"'><hostile onclick=1>&x=#/../{{.}}%`

func (f *fixture) editState(old, replacement string) {
	file := filepath.Join(f.root, "default", "infra", "prod.tfstate")
	if err := os.WriteFile(file, []byte(strings.ReplaceAll(string(must(os.ReadFile(file))), old, replacement)),
		0o600); err != nil {
		f.t.Fatal(err)
	}
	f.expect(200, "admin", "POST", staging+"/drift-events/scan", "")
}

func TestEveryLinkLeadsToAPageAndTextStaysText(t *testing.T) {
	t.Parallel()
	f := newFixture(t).startRun()
	quoted := value.Text(hostile).String()
	items := strings.ReplaceAll(`
		{"kind": "EntityType", "name": $, "description": $, "states": [$], "properties": [{"name": $, "type": "string"}],
		 "rules": [{"name": $, "severity": "warning", "condition": "self.name == \"<hostile>\"",
		            "message": "self.name"}],
		 "metrics": [{"name": $, "unit": $, "source": {"type": "derived", "derivedFrom": "relationship-count", "filter": {"relationshipType": $}}}], "constraints": [{"metric": $, "max": 99}]},
		{"kind": "EntityType", "name": ".."},
		{"kind": "Cell", "name": $, "entityType": $, "constraints": [{"metric": $, "aggregate": "sum", "max": 99}]},
		{"kind": "RelationshipType", "name": $, "from": $, "to": $, "states": [$]},
		{"kind": "Entity", "entityType": "..", "name": ".."},
		{"kind": "Entity", "entityType": $, "name": $, "cells": [$], "labels": {$: $}, "properties": {$: $}}`, "$", quoted)
	for i := range 12 { // more than a picture shows
		items += fmt.Sprintf(`, {"kind": "Entity", "entityType": %[1]s, "name": "n%d"}, {"kind": "Relationship", `+
			`"relationshipType": %[1]s, "from": "n%[2]d", "to": %[1]s, "properties": {%[1]s: %[1]s}}`, quoted, i)
	}
	f.expect(200, "admin", "POST", staging+"/apply", `{"items": [`+items+`]}`)
	f.editState(`"data"`, quoted)
	f.expect(200, "admin", "POST", staging+"/drift-events/accept", `{"all": {"entityId": "use1"}}`)
	f.editState(`"apse2"`, quoted)
	f.expect(200, "admin", "POST", staging+"/action-batches", `{"action": "Wait", "where": "plan == \"basic\""}`)

	showsIt := map[string]bool{}
	f.signedIn("admin").crawl(stagingPages+"graph", func(page shown) {
		name := path.Base(page.url.Path)
		if page.Code == 200 && strings.HasPrefix(page.Header().Get("Content-Disposition"), "attachment") {
			return
		}
		if showsIt[name] = showsIt[name] || strings.Contains(page.text(), "<hostile"); page.Code != 200 {
			t.Errorf("%s: %d %s", page.url, page.Code, page.text())
		}
		if policy := page.Header().Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") ||
			strings.Contains(policy, "unsafe") {
			t.Errorf("%s: the policy is %q", page.url, policy)
		}
		for node := range page.root.Descendants() {
			if node.Type == html.ElementNode && node.Data == "hostile" ||
				attribute(node, "onclick")+attribute(node, "style") != "" {
				t.Errorf("%s has <%s %v>", page.url, node.Data, node.Attr)
			}
			if asset := attribute(node, "src"); asset != "" && f.visitor().send(asset, nil).Code != 200 {
				t.Errorf("%s needs %s", page.url, asset)
			}
		}
	})
	want := map[string]bool{
		"graph":         true,
		"type":          true,
		"neighbours":    true,
		"entities":      true,
		"entity":        true,
		"relationships": true,
		"cells":         true,
		"drift":         true,
		"event":         true,
		"revision":      true,
		"import":        false,
		"history":       true,
		"rules":         true,
		"impact":        true,
		"unmatched":     true,
		"batch":         false,
		"runs":          false,
		"run":           false,
	}
	// Every template but those for signing in, errors, a scan and an unknown environment is a page.
	if templates := must(fs.Glob(os.DirFS("dashboard/templates/pages"), "*")); !maps.Equal(showsIt, want) ||
		len(templates) != len(want)+4 {
		t.Errorf("the pages that were reached, and whether they show the text: %v; the templates: %v",
			showsIt, templates)
	}
}

func TestDashboardSaysWhatIsWrongWithALink(t *testing.T) {
	t.Parallel()
	v := newFixture(t).signedIn("admin")
	for link, want := range map[string]string{
		"entity?name=acmee":            `404 Did you mean "acme"?`,
		"entities?type=Tenat":          `404 Did you mean "Tenant"?`,
		"type?type=Nope":               "404 no entity type",
		"entities?cell=x&show=missing": "404 no cell",
		"event?id=zz":                  "404 not an event's id",
		"run?id=00000000":              "404 no run",
		"revision?number=99":           "404 no revision 99",
		"revision":                     "404 no revision 0",
		"../nope/graph":                "404 The project has default, staging.",
		"nope":                         "404 no such page",
		"cells?offset=-1":              "400 damaged",
		"unmatched?show=x":             "400 damaged",
		"unmatched?show=renamed":       "200 There are none here",
		"rules?type=Tenant&rule=x":     "404 no such rule",
		"entities?q=saets>1":           `400 Did you mean "seats"?`,
		"drift?after=x":                "400 damaged",
		"drift?status=x":               "400 damaged",
		"entities?after=%00":           "400 damaged",
		"relationships?name=acme":      "400 damaged",
		"relationships?name=acme&relationship=runs_on&direction=in": "200 There are none here",
		"entities?q=nobody":            "200 No entity matches",
		"entities?state=retired":       "200 retired",
		"cells?offset=99":              "200 Previous",
		"revision?number=1&offset=999": "200 No changes here",
	} {
		status, text, _ := strings.Cut(want, " ")
		if page := v.send(path.Clean(stagingPages+link), nil); fmt.Sprint(page.Code) != status ||
			!strings.Contains(page.text(), text) {
			t.Errorf("%s: %d %s\nwant %s", link, page.Code, page.text(), want)
		}
	}
}

func TestACrowdedGraphIsAListUnlessAsked(t *testing.T) {
	t.Parallel()
	var items []string
	for i := range 60 {
		items = append(items,
			fmt.Sprintf(`{"kind": "EntityType", "name": "A%d"}, {"kind": "RelationshipType", "name": "r%[1]d", `+
				`"from": "A%[1]d", "to": "Cluster"}`, i))
	}
	f := newFixture(t)
	f.expect(200, "admin", "POST", staging+"/apply", `{"items": [`+strings.Join(items, ",")+`]}`)
	v := f.signedIn("viewer")
	v.see(stagingPages+"graph", nil, 200, "Tenant runs_on Cluster", "60 types with no entities in this environment A0")
	v.see(stagingPages+"graph?empty=show", nil, 200, "Draw it anyway. Cluster 3 entities 2 drifted A0 0 entities")
	v.see(stagingPages+"graph?empty=show&draw=all", nil, 200, "A59 r59 Cluster")
}

func TestAnEmptyInboxIsNotTakenForNoDrift(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.expect(201, "admin", "POST", project+"/environments", `{"name": "fresh"}`)
	v := f.signedIn("admin")
	v.see("/ui/default/default/fresh/drift", nil, 200, "Nothing has been compared yet", "drift scan", "-env fresh")
	f.expect(200, "admin", "POST", staging+"/drift-events/accept", `{"all": {}}`)
	v.see(stagingPages+"drift", nil, 200, "No open drift", "Last scanned")
	if page := v.see(stagingPages+"drift", nil, 200); strings.Contains(page.text(), "No scan has tried") {
		t.Error("every source has been read, but the page doubts it")
	}
	f.expect(200, "admin",
		"POST", staging+"/apply", `{"items": [{"kind": "DriftSource", "name": "lost", "state": "lost.tfstate"}]}`)
	v.see(stagingPages+"drift", nil, 200, "No scan has tried 1 drift source yet: lost.")
	f.editState(`"apse2"`, `"gone"`)
	v.see(stagingPages+"drift", nil, 200, "1 missing apse2", "1 unmanaged gone")
	v.see(stagingPages+"graph", nil, 200, "missing1", "1 missing")
	v.see(stagingPages+"entities?show=missing", nil, 200, "apse2 missing")
	f.signedIn("foreign").see("/ui/", nil, 200, "The catalog is empty", "-project other")
}

func TestSuggestedCommandsReachTheServer(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Catalog.PublicURL, f.IsOwnName = "https://fleet.example/", func(string) bool { return true }
	f.Server = New(f.Config)
	for host, want := range map[string]string{
		"fleet.example": "https://fleet.example", "127.0.0.1:8420": "http://127.0.0.1:8420",
	} {
		v := f.visitor()
		v.host = host
		v.see("/ui/sign-in", url.Values{"token": {f.tokens["viewer"]}, "return": {stagingPages + "runs"}}, 200,
			"terrantula actions list -catalog "+want+" -env staging")
	}
}

func TestAcceptTakesOnlyTheValueThatWasShown(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	v := f.signedIn("member")
	inbox := stagingPages + "drift?entity=euw1"
	seen := v.see(inbox, nil, 200, `"platform" → "data"`).form("actions", "do", "accept")
	f.editState(`"data"`, `"security"`)
	v.see(stagingPages+"drift", seen, 409, "a scan has found other values", "Go back")
	for _, other := range []url.Values{{"do": {"reapply"}}, {"snooze": {"1 day"}}} {
		other["event"] = seen["event"]
		v.see(stagingPages+"drift", other, 409, "a scan has found other values")
	}
	v.see(stagingPages+"drift", v.see(inbox, nil, 200, `"platform" → "security"`).form("actions", "do", "accept"), 200,
		"Accepted tags of euw1.", "Ask an admin", "drift writeback -catalog http://127.0.0.1:8420 -env staging")
	if page := v.see(inbox, nil, 200); strings.Contains(page.text(), "Accepted tags") {
		t.Error("the notice is shown twice")
	}
	v.see(stagingPages+"drift", seen, 409, `member has accepted "tags" of entity.Cluster.euw1`)
	v.see(stagingPages+"entity?name=euw1", nil, 200, `"security" } accepted drift`, "drift accept by member")
	v.see(stagingPages+"drift", v.see(stagingPages+"drift", nil, 200).form("actions", "do", "reapply"), 200,
		"actions run RestoreCluster -entity use1 -drift")
	v.see(stagingPages+"drift?status=reapplied", nil, 200, "actions run RestoreCluster -entity use1 -drift")
}

func TestImportAppliesOnlyThePlanThatWasShown(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	v, page := f.signedIn("admin"), stagingPages+"import"
	paste := func(text string) url.Values { return url.Values{"text": {text}} }

	apply := v.see(page, paste("{kind: Entity, entityType: Tenant, name: acme, properties: {seats: 41}}"), 200,
		"40 → 41").form("apply")
	f.expect(200, "admin", "POST", staging+"/apply",
		`{"items": [{"kind": "Entity", "entityType": "Tenant", "name": "acme", "properties": {"seats": 7}}]}`)
	apply = v.see(page, apply, 409, "the catalog has changed since the preview", "7 → 41").form("apply")
	v.see(page, apply, 200, "Applied: 0 added, 1 changed, 0 destroyed.", "Revision 4")
	v.see(page, apply, 409, "No changes")

	narrower := paste("{kind: EntityType, name: Tenant, states: [active], properties: [{name: plan, type: string}]}")
	preview := v.see(page, narrower, 200, "Destructive edit", "in environment default", "With Force ticked")
	if strings.Contains(preview.text(), "-force") {
		t.Errorf("the page names a flag: %s", preview.text())
	}
	v.see(page, preview.form("apply", "force", "yes", "text", tenantYAML), 409, "the input was changed", "1 to add")
	v.see(page, preview.form("apply", "force", "yes", "text", narrower.Get("text"), "do", "preview"), 200,
		"Plan: 0 to add")
	v.see(page, preview.form("apply"), 409, "they were not allowed")
	v.see(page, preview.form("apply", "force", "yes"), 200, "Applied: 0 added, 11 changed")

	f.expect(200, "admin",
		"POST", staging+"/apply", `{"blueprint": {"name": "b"}, "items": [{"kind": "Secret", "name": "owned"}]}`)
	for text, want := range map[string]string{
		tenantYAML + "\n---\n{kind: Entity, entityType: Tenant, name: b,\n properties: {paln: x}}": `line 4, in entity "Tenant" "b" 4: properties: {paln: x}}`,
		`entity "Tenant" "a" {}`:                       "looks like HCL",
		`{"items": [], "force": true}`:                 "force",
		"blueprint: {name: b, prune: true}\nitems: []": "An import never prunes",
		"kind: Secret\nname: s\nvalue: hunter2":        "secrets set-value",
	} {
		if refused := v.see(page, paste(text), 422, want); refused.form("apply") != nil ||
			strings.Contains(refused.Body.String(), "hunter2") {
			t.Errorf("%s can be applied, or is echoed", text)
		}
	}
	v.see(page, paste(" \r\n"), 400, "nothing to import")
	v.see(page, paste(strings.Repeat("#", 17<<20)), 400, "16 MiB")
}

func TestAnImportGivesBackWhatWasPastedButNoSecret(t *testing.T) {
	t.Parallel()
	v, page := newFixture(t).signedIn("admin"), stagingPages+"import"
	v.see(page, url.Values{"text": {"kind: Entity\nname: to-be-mended"}}, 422, "name: to-be-mended")
	mistyped := v.see(page, url.Values{"text": {"kind: Secret\nname: s\nvaleu: hunter2"}}, 422, "not shown again")
	preview := v.see(page,
		url.Values{
			"text": {`{kind: DriftSource, name: d, state: "https://u:hunter2@127.0.0.1:1/s"}`},
		}, 200, "not shown again")
	// As far as it goes.
	previewed, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(preview.form("apply").Get("previewed"), "="))
	if strings.Contains(mistyped.Body.String()+preview.Body.String()+string(previewed), "hunter2") {
		t.Error("a page has the secret")
	}
	v.see(page, preview.form("apply", "previewed", "AAAA"), 400, "preview the import again")
	v.see(page, preview.form("apply"), 200, "Applied: 1 added")
}

func TestALongPlanListsEveryChange(t *testing.T) {
	t.Parallel()
	var text strings.Builder
	for i := range 250 {
		fmt.Fprintf(&text, "---\n{kind: Entity, entityType: Tenant, name: t%d}\n", i)
	}
	text.WriteString("---\n{kind: Relationship, relationshipType: runs_on, from: acme, to: apse2}")
	shown := newFixture(t).signedIn("admin").see(stagingPages+"import",
		url.Values{"text": {text.String()}}, 200, "52 more changes").text()
	words := strings.Fields(shown)
	if slices.Index(words, "relationship.runs_on.acme.use1") > slices.Index(words, "entity.Tenant.t0") ||
		strings.Count(shown, "create entity.Tenant.") != 250 {
		t.Errorf("what is destroyed is not first, or a change is left out:\n%s", shown)
	}
}
