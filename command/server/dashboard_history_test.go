package server

import (
	"fmt"
	"strings"
	"testing"
	"time"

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
