package server

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"terrantula/config/value"
	"terrantula/state"
)

// placeAction creates a tenant on a cluster, at once.
const placeAction = `{"kind": "Action", "name": "Place", "associatedWith": {"entityType": "Tenant", "scope": "collection"},
	"recommendations": [{"name": "target", "cell": "prod"}], "trigger": {"type": "noop"},
	"operation": {"type": "create-entity", "name": "hooli", "properties": {"seats": 3}, "onSuccess": "active"}}`

func (v *visitor) expectNoDeadLinks() {
	v.t.Helper()
	v.crawl(stagingPages+"graph", func(page shown) {
		if page.Code != 200 {
			v.t.Errorf("%s: %d %s", page.url, page.Code, page.text())
		}
	})
}

func TestHistoryLinksToWhatBecameOfAnEntity(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	v := f.signedIn("viewer")
	f.expect(200, "admin", "POST", staging+"/apply", `{"items": [`+placeAction+`]}`)
	run := stagingPages + "run?id=" + f.expect(200,
		"admin", "POST", staging+"/action-runs", `{"action": "Place"}`).Get("id").Scalar()
	f.expect(200, "admin", "POST", staging+"/apply",
		`{"items": [], "moves": [{"entityType": "Tenant", "from": "hooli", "to": "xyz"}, {"entityType": "Tenant", `+
			`"from": "acme", "to": "emca"}]}`)
	f.expect(200, "admin", "DELETE", staging+"/entities/apse2", "")
	f.expect(200, "admin", "DELETE", staging+"/entities/wonka", "")
	v.expectNoDeadLinks()
	v.see(run, nil, 200, "Tenantxyz", "apse2, since deleted")

	f.expect(200,
		"admin", "POST", staging+"/apply", `{"items": [{"kind": "Entity", "entityType": "Tenant", "name": "wonka"}]}`)
	if page := v.see(stagingPages+"revision?number=1",
		nil, 200, "entity.Tenant.acme now emca"); strings.Contains(page.Body.String(), "name=wonka") {
		t.Error("a deleted entity is linked to the one that has its name now")
	}
	f.expect(200, "admin", "DELETE", staging+"/entities/xyz", "")
	v.see(run, nil, 200, "hooli, since deleted")
}

func TestPagesSayWhatWasCompacted(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	v := f.signedIn("viewer")
	f.expect(200, "admin", "POST", staging+"/apply", `{"items": [`+placeAction+`]}`)
	f.expect(200, "admin", "POST", staging+"/action-runs", `{"action": "Place"}`)
	f.expect(200, "admin", "POST", staging+"/drift-events/accept", `{"all": {}}`)
	for link, source := range map[string]string{
		"history": "", "entity?name=use1": "event?id=", "entity?name=hooli": "run?id=",
	} {
		if page := v.see(stagingPages+link, nil, 200).Body.String(); strings.Contains(page, "compacted") ||
			!strings.Contains(page, `class="tag" href="`+source) && source != "" {
			t.Errorf("before compaction, %s is\n%s", link, page)
		}
	}
	must(f.systemBackend(state.DefaultProject, "staging").Compact(t.Context(), time.Now()))
	v.see(stagingPages+"history", nil, 200, "The revisions have been compacted")
	v.see(stagingPages+"entity?name=use1", nil, 200, "accepted drift", "Its revisions have been compacted")
	v.expectNoDeadLinks()

	f.expect(200,
		"admin", "POST", staging+"/apply", `{"items": [{"kind": "Entity", "entityType": "Tenant", "name": "acme"}]}`)
	v.see(stagingPages+"history", nil, 200, "Earlier revisions have been compacted")
	v.see(stagingPages+"entity?name=acme", nil, 200, "Its earlier revisions have been compacted")
}

func TestEveryDriftedPropertyIsMarked(t *testing.T) {
	t.Parallel()
	const fields = 12 // more than the page lists events
	var declared, mapped []string
	for i := range fields {
		declared, mapped = append(declared, fmt.Sprintf(`"p%d": "x"`, i)), append(mapped,
			fmt.Sprintf(`"p%d": "self.version"`, i))
	}
	f := newFixture(t)
	f.expect(200, "admin", "POST", project+"/envs/wide/apply", `{"items": [{"kind": "EntityType", "name": "Wide"},
		{"kind": "Entity", "entityType": "Wide", "name": "use1", "properties": {`+strings.Join(declared, ",")+`}},
		{"kind": "DriftSource", "name": "s", "state": "infra/prod.tfstate", "maps": [{"resourceType": "aws_eks_cluster", "entityType": "Wide", "properties": {`+strings.Join(mapped, ",")+`}}]}]}`)
	f.expect(200, "admin", "POST", project+"/envs/wide/drift-events/scan", "")
	if page := f.signedIn("viewer").see("/ui/default/default/wide/entity?name=use1",
		nil, 200).text(); strings.Count(page, "x drifted") != fields {
		t.Errorf("not all %d are marked: %s", fields, page)
	}
}

func TestAnEntitysHistoryHasItsRelationships(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	v := f.signedIn("viewer")
	move := `{"kind": "Relationship", "relationshipType": "runs_on", "from": "acme", "to": "apse2"}`
	f.expect(200, "owner", "POST", staging+"/apply", `{"items": [`+move+`]}`)
	for _, name := range []string{"acme", "use1"} {
		v.see(stagingPages+"entity?name="+name, nil, 200, "Revision 3apply by owner", "destroyacme runs_on → use1")
	}
	f.expect(200, "admin", "POST", staging+"/rollback", `{"revision": 2}`)
	v.see(stagingPages+"history", nil, 200, "rollback to revision 2", "− relationship.runs_on.acme.apse2")

	// A large revision is known by the edge that it left, and otherwise searched only if asked.
	for i := range 1000 {
		move += fmt.Sprintf(`, {"kind": "Entity", "entityType": "Tenant", "name": "t%d"}`, i)
	}
	f.expect(200, "owner", "POST", staging+"/apply", `{"items": [`+move+`]}`)
	v.see(stagingPages+"entity?name=acme", nil, 200, "Revision 5apply by owner", "What it did to this entity")
	page := v.see(stagingPages+"entity?name=use1", nil, 200, "Search them all")
	if strings.Contains(page.text(), "Revision 5") {
		t.Error("the large revision was read unasked")
	}
	v.see(stagingPages+"entity?name=use1&history=all", nil, 200, "Revision 5apply by owner")
}

func TestAConfinedTokenSeesWhatChangedItsDataFromElsewhere(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	const hidden = project + "/envs/hidden-env/apply"
	f.expect(200, "admin", "POST", hidden,
		`{"items": [{"kind": "Entity", "entityType": "Tenant", "name": "hidden-tenant", "properties": {"seats": 1}}]}`)
	f.expect(200, "owner", "POST", hidden, `{"force": true, "items": [{"kind": "EntityType", "name": "Tenant",
		"states": ["active"], "properties": [{"name": "plan", "type": "string"}]}]}`)
	v := f.signedIn("staging")
	v.see(stagingPages+"history", nil, 200, "Revision 4 apply ~6 changed", "another environment owner")
	v.see(stagingPages+"entity?name=acme", nil, 200, "Revision 4apply by owner")
	v.see(stagingPages+"revision?number=3", nil, 404)
	v.crawl(stagingPages+"history", func(page shown) {
		if page.Code != 200 || strings.Contains(page.Body.String(), "hidden-") {
			t.Errorf("%s: %d %s", page.url, page.Code, page.text())
		}
	})
	for _, path := range []string{"/revisions", "/revisions/4"} {
		if got := f.expect(200, "staging", "GET", project+path, "").String(); !strings.Contains(got, `"owner"`) ||
			strings.Contains(got, "hidden-") {
			t.Errorf("%s: %s", path, got)
		}
	}
}

func TestALinkByAnOldNameLeadsOn(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	v := f.signedIn("viewer")
	for _, names := range [][2]string{{"acme", "interim"}, {"interim", "emca"}} {
		f.expect(200, "admin", "POST", staging+"/apply",
			fmt.Sprintf(`{"items": [], "moves": [{"entityType": "Tenant", "from": %q, "to": %q}]}`, names[0], names[1]))
	}
	f.expect(200, "owner", "DELETE", staging+"/entities/wonka", "")
	for _, link := range []string{"entity?type=Tenant&name=acme", "neighbours?name=acme"} {
		page := v.see(stagingPages+link, nil, 404, "renamed by admin", "It is now emca")
		if !strings.Contains(page.Body.String(), "?name=emca") {
			t.Errorf("%s has no link to the new name", link)
		}
	}
	v.see(stagingPages+"entity?name=wonka", nil, 404, "deleted by owner", "revision 5")
	v.see(defaultPages+"entity?name=interim", nil, 404, "has no entity")

	f.expect(200, "admin", "POST", staging+"/apply", `{"items": [{"kind": "EntityType", "name": "Old"}]}`)
	f.expect(200, "admin", "POST", staging+"/apply",
		`{"items": [], "moves": [{"from": "entity_type.Old", "to": "entity_type.New"}]}`)
	v.see(stagingPages+"type?type=Old", nil, 404, "entity_type.Old was renamed", "It is now New")
}

func TestRunsAreListedByBatch(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.expect(200, "admin", "POST", staging+"/apply", `{"items": [{"kind": "Action", "name": "Touch",
		"associatedWith": {"entityType": "Tenant"}, "operation": {"type": "transition-entity"},
		"trigger": {"type": "noop"}}]}`)
	f.expect(200, "admin", "POST", staging+"/action-runs", `{"action": "Touch", "entity": "acme"}`)
	batch := f.expect(200, "admin", "POST", staging+"/action-batches",
		`{"action": "Touch", "where": "plan == \"basic\""}`)
	v := f.signedIn("viewer")
	v.see(stagingPages+"runs", nil, 200, "Touch a batch of 3 entities succeeded 3", "Touch acme succeeded")
	v.see(stagingPages+"batch?run="+batch.Get("runs").Index(1).Get("id").Scalar(), nil, 200, "Touch on 3 entities")
}

func TestABatchLinksToItsPullRequest(t *testing.T) {
	t.Parallel()
	const runs, url = 2100, "https://forge.example/acme/infra/pull/7"
	f := newFixture(t)
	var batch state.Batch
	started := time.Now().UTC().Truncate(time.Microsecond)
	for i := range runs {
		batch.Runs.Put = append(batch.Runs.Put, &state.Run{
			ID: uuid.NewString(), Env: "staging", Action: "Move", Batch: "one", Status: state.Succeeded,
			EntityName: fmt.Sprint("t", i), CreatedAt: started.Add(time.Duration(i) * time.Microsecond),
			Trigger:  value.Object().With("type", value.Text("pull-request")),
			Metadata: value.Object().With("url", value.Text(url)),
		})
	}
	write := func(tx state.Tx) error { return tx.Write(&batch) }
	if err := f.Catalog.Store.Update(t.Context(), state.DefaultProject, write); err != nil {
		t.Fatal(err)
	}
	v := f.signedIn("viewer")
	list := v.see(stagingPages+"runs", nil, 200, "a batch of more than 2,000 entities")
	v.see(list.link("next"), nil, 200, "a batch of more than 100 entities")
	whole := v.see(stagingPages+"batch?run="+batch.Runs.Put[7].ID, nil, 200, "Move on 2,100 entities", "t49")
	for _, page := range []shown{list, whole} {
		if strings.Count(page.Body.String(), `href="`+url+`"`) != 1 {
			t.Errorf("%s does not link to the pull request once", page.url)
		}
	}
}
