package server

import (
	"strings"
	"testing"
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
	run := stagingPages + "run?id=" + f.expect(200, "admin", "POST", staging+"/action-runs", `{"action": "Place"}`).Get("id").Scalar()
	f.expect(200, "admin", "POST", staging+"/apply", `{"items": [], "moves": [{"entityType": "Tenant", "from": "hooli", "to": "xyz"}, {"entityType": "Tenant", "from": "acme", "to": "emca"}]}`)
	f.expect(200, "admin", "DELETE", staging+"/entities/apse2", "")
	f.expect(200, "admin", "DELETE", staging+"/entities/wonka", "")
	v.expectNoDeadLinks()
	v.see(run, nil, 200, "Tenantxyz", "apse2, since deleted")

	f.expect(200, "admin", "POST", staging+"/apply", `{"items": [{"kind": "Entity", "entityType": "Tenant", "name": "wonka"}]}`)
	if page := v.see(stagingPages+"revision?number=1", nil, 200, "entity.Tenant.acme now emca"); strings.Contains(page.Body.String(), "name=wonka") {
		t.Error("a deleted entity is linked to the one that has its name now")
	}
	f.expect(200, "admin", "DELETE", staging+"/entities/xyz", "")
	v.see(run, nil, 200, "hooli, since deleted")
}
