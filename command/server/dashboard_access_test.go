package server

import (
	"context"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"terrantula/command/backend"
	"terrantula/state"
)

const tenantYAML = "{kind: Entity, entityType: Tenant, name: hooli}"

func TestDashboardRolesAreTheAPIs(t *testing.T) {
	t.Parallel()
	for token, want := range map[string][4]int{ // to look, resolve, preview and apply
		"none":    {401, 401, 401, 401},
		"wrong":   {401, 401, 401, 401},
		"expired": {401, 401, 401, 401},
		"foreign": {401, 401, 401, 401},
		"viewer":  {200, 403, 403, 403}, "member": {200, 303, 403, 403}, "planner": {200, 403, 200, 403},
		"admin":     {200, 303, 200, 303},
		"owner":     {200, 303, 200, 303},
		"staging":   {200, 303, 200, 303},
		"elsewhere": {403, 403, 403, 403},
	} {
		f := newFixture(t)
		admin, v := f.signedIn("admin"), f.signedIn(token)
		resolve := admin.see(stagingPages+"drift", nil, 200).form("actions", "do", "accept")
		preview := url.Values{"text": {tenantYAML}}
		apply := admin.see(stagingPages+"import", preview, 200).form("apply")
		inbox := v.send(stagingPages+"drift", nil)
		got := [4]int{
			inbox.Code, v.send(stagingPages+"drift", resolve).Code, v.send(stagingPages+"import", preview).Code,
			v.send(stagingPages+"import", apply).Code,
		}
		if got != want {
			t.Errorf("%s: %v, want %v", token, got, want)
		}
		if offered := inbox.form("actions") != nil; offered != (want[1] == 303) {
			t.Errorf("%s: is offered to resolve: %t", token, offered)
		}
		written := 0
		for _, status := range want {
			if status == 303 {
				written++
			}
		}
		if revision := f.get(project).Get("revision"); revision.String() != []string{"2", "3", "4"}[written] {
			t.Errorf("%s: the project is at revision %s after %d writes", token, revision, written)
		}
	}
}

func TestPagesOfferOnlyWhatTheTokenMayDo(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.expect(201, "admin", "POST", project+"/environments", `{"name": "fresh"}`)
	for token, want := range map[string]string{
		"viewer": "", "member": "", "planner": "import", "admin": "apply import scan",
	} {
		offers := map[string]bool{}
		f.signedIn(token).crawl("/ui/default/default/fresh/graph", func(page shown) {
			for offer, text := range map[string]string{
				"apply": "terrantula apply", "import": `href="import"`, "scan": "terrantula drift scan",
			} {
				if strings.Contains(page.Body.String(), text) {
					offers[offer] = true
				}
			}
		})
		if got := strings.Join(slices.Sorted(maps.Keys(offers)), " "); got != want {
			t.Errorf("%s is offered %q, want %q", token, got, want)
		}
	}
}

func TestAnEmptyEnvironmentLeadsOn(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.expect(201, "admin", "POST", project+"/environments", `{"name": "fresh"}`)
	f.signedIn("viewer").see("/ui/default/default/fresh/graph",
		nil, 200, "has no entities. The project has default, staging too.")

	const page = "/ui/default/default/elsewhere/import"
	v := f.signedIn("elsewhere")
	if start := v.see("/ui/", nil, 404,
		"There is no environment elsewhere yet", "import YAML or JSON"); strings.Contains(start.text(), "staging") {
		t.Error("a confined token is shown another environment")
	}
	v.see(page, v.see(page, url.Values{"text": {tenantYAML}}, 200).form("apply"), 200, "Applied: 1 added")
	v.see("/ui/", nil, 200, "1 entity")
}

func TestDashboardShowsAConfinedTokenOneEnvironment(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.expect(200, "admin", "POST", project+"/envs/hidden-env/apply",
		`{"items": [{"kind": "Entity", "entityType": "Tenant", "name": "hidden-tenant", "properties": {"seats": 1}}]}`)
	f.expect(200, "admin", "POST", staging+"/apply",
		`{"force": true, "items": [{"kind": "EntityType", "name": "Tenant", "states": ["active"], `+
			`"properties": [{"name": "plan", "type": "string"}]}]}`)
	mentions := func(token string) (found bool) {
		f.signedIn(token).crawl(stagingPages+"graph", func(page shown) {
			found = found || strings.Contains(page.Body.String(), "hidden-")
		})
		return found
	}
	if !mentions("admin") || mentions("staging") {
		t.Error("only the admin should see the other environment")
	}
	v := f.signedIn("staging")
	v.see(stagingPages+"revision?number=3", nil, 404)
	v.see(stagingPages+"import", url.Values{"text": {"{kind: Secret, name: s}"}}, 422, "environment")
	v.header.Set("Accept", "text/html")
	if page := v.see("/", nil, 200); page.url.Path != stagingPages+"graph" {
		t.Errorf("it starts at %s", page.url)
	}
}

func TestDashboardSessions(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	now := time.Now()
	f.Catalog.Now, f.Catalog.Key = func() time.Time { return now }, func() string {
		return strings.Repeat("A", 43) + "="
	}
	f.Server = New(f.Config)
	v := f.signedIn("viewer")
	cookie := v.cookies["terrantula_session8420"]
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode || cookie.Path != "/ui/" || cookie.Secure ||
		strings.Contains(cookie.Value, "terr_") {
		t.Errorf("the cookie is %s", cookie)
	}
	if v.send(staging+"/entities", nil).Code != 401 {
		t.Error("the API takes a cookie")
	}

	f.Server = New(f.Config) // another server with the key
	v.see(stagingPages+"cells", nil, 200)
	withKey := f.Server
	f.Server = New(Config{Catalog: backend.Local{Store: f.Catalog.Store, Now: f.Catalog.Now}, Logger: f.Logger})
	v.see(stagingPages+"cells", nil, 401)
	f.Server = withKey

	now = now.Add(25 * time.Hour)
	v.see(stagingPages+"cells", nil, 401)
	v = f.signedIn("viewer")
	v.see(stagingPages+"cells", nil, 200)
	for _, token := range f.get(project + "/tokens").Elements() {
		if token.Get("name").Scalar() == "viewer" {
			f.expect(200, "admin", "DELETE", project+"/tokens/"+token.Get("id").Scalar(), "")
		}
	}
	v.see(stagingPages+"cells", nil, 401)

	proxied := f.visitor()
	proxied.header.Set("Origin", "https://"+proxied.host)
	if proxied.send("/ui/sign-in", url.Values{"token": {f.tokens["admin"]}}); !proxied.cookies[cookie.Name].Secure {
		t.Error("over HTTPS, the cookie is not Secure")
	}
}

func TestDashboardRefusesOtherSites(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.IsOwnName = func(name string) bool { return name == "fleet.example" }
	for host, want := range map[string]int{
		"localhost":         401,
		"[::1]:1":           401,
		"192.0.2.1:8420":    401,
		"FLEET.example:443": 401,
		"rebound.example":   403,
		"localhost.example": 403,
		"":                  403,
	} {
		v := f.visitor()
		v.host = host
		v.see("/ui/", nil, want)
	}
	v := f.signedIn("admin")
	accept := v.see(stagingPages+"drift", nil, 200).form("actions", "do", "accept")
	for _, header := range []http.Header{
		{"Sec-Fetch-Site": {"cross-site"}},
		{"Sec-Fetch-Site": {"same-site"}},
		{"Origin": {"http://127.0.0.1:1"}},
		{"Origin": {"null"}},
	} {
		v.header = header
		for _, link := range []string{stagingPages + "drift", stagingPages + "import", "/ui/sign-in", "/ui/sign-out"} {
			v.see(link, accept, 403, "another site")
		}
	}
	v.header = http.Header{}
	for _, back := range []string{
		"https://elsewhere.example/", "//elsewhere.example", `/ui/../\elsewhere.example`, "/ui/a/b/c/../../../../x",
	} {
		if to := v.send("/ui/sign-in", url.Values{
			"token": {f.tokens["admin"]}, "return": {back},
		}).Header().Get("Location"); to != defaultPages+"graph" {
			t.Errorf("%s leads to %s", back, to)
		}
	}
}

func TestLeavingEarlyIsNoFailure(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	ctx, leave := context.WithCancel(t.Context())
	request := httptest.NewRequestWithContext(ctx, http.MethodGet, "http://127.0.0.1:8420"+stagingPages+"graph", nil)
	request.AddCookie(f.signedIn("viewer").cookies["terrantula_session8420"])
	var log strings.Builder
	f.Logger = hclog.New(&hclog.LoggerOptions{Output: &log, Level: hclog.Warn})
	call := f.request("viewer", http.MethodGet, staging+"/entities", nil).WithContext(ctx)
	if leave(); f.serve(request).Code != 499 || f.serve(call).Code != 499 || log.Len() > 0 {
		t.Errorf("it counts as one: %s", &log)
	}
}

func TestAnOrganisationCalledUI(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.tokens["ui"] = must(f.systemBackend(state.ProjectKey{Org: "ui", Name: "web"}, "default").CreateToken(t.Context(),
		backend.TokenSpec{Name: "ci", Role: "admin"})).Token
	f.expect(200, "ui", "POST", "/ui/web/apply", `{"items": [{"kind": "EntityType", "name": "Button"}]}`)
	if keys := f.expect(200, "ui", "GET", "/ui/web", "").Keys(); !slices.Contains(keys, "org") {
		t.Errorf("the project has %v", keys)
	}
	f.signedIn("ui").see("/ui/", nil, 200, "Button")
}
