package server

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/hashicorp/go-hclog"

	"terrantula/command/backend"
	"terrantula/command/trigger"
	"terrantula/config"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/drift/source"
	"terrantula/state"
	"terrantula/state/bolt"
	"terrantula/state/storetest"
)

const (
	project = "/default/default"
	staging = project + "/envs/staging"
)

// fixture is a server on the example fleet, which is in two environments and has drifted in both.
type fixture struct {
	*Server
	t      *testing.T
	root   string
	tokens map[string]string
}

func must[T any](val T, err error) T {
	if err != nil {
		panic(err)
	}
	return val
}

func newFixture(t *testing.T) *fixture {
	ctx, root := t.Context(), t.TempDir()
	store := bolt.New(filepath.Join(root, "catalog.db"), bolt.Options{})
	t.Cleanup(func() { storetest.Verify(t, store) })
	if err := os.CopyFS(filepath.Join(root, "default"), os.DirFS("../../fixtures/fleet")); err != nil {
		t.Fatal(err)
	}
	f := &fixture{t: t, root: root, tokens: map[string]string{
		"none": "", "wrong": "terr_default_default_WRONG",
	}, Server: New(Config{
		Catalog: backend.Local{Store: store, Now: time.Now, NewID: uuid.NewString},
		Logger:  hclog.NewNullLogger(),
		Version: "test",
		Finder: func(key state.ProjectKey) *source.Finder {
			return &source.Finder{Confine: &source.Confinement{Directory: filepath.Join(root, key.Name)}}
		},
	})}
	for _, env := range []string{"staging", kinds.Default} {
		catalog := f.systemBackend(state.DefaultProject, env)
		must(catalog.Apply(ctx, config.Load(ctx, config.Options{Paths: []string{"../../fixtures/fleet"}})))
		must(f.scanNow(ctx, catalog, false))
	}
	for name, spec := range map[string]backend.TokenSpec{
		"viewer": {Role: "viewer"}, "member": {Role: "member"}, "admin": {Role: "admin"}, "owner": {Role: "owner"},
		"staging": {Role: "admin", OnlyEnv: new("staging")}, "elsewhere": {Role: "admin", OnlyEnv: new("elsewhere")},
		"planner": {Role: "admin", PlanOnly: true},
		"foreign": {Role: "owner"},
		"expired": {Role: "admin", ExpiresAt: new(time.Now().Add(-time.Minute))},
	} {
		catalog := f.systemBackend(state.DefaultProject, kinds.Default)
		if spec.Name, catalog.Now = name, func() time.Time { return time.Now().Add(-time.Hour) }; name == "foreign" {
			catalog.Scope.Project.Name = "other"
		}
		f.tokens[name] = must(catalog.CreateToken(ctx, spec)).Token
	}
	return f
}

// startRun leaves a run in staging that waits for its callback, and keeps that token as "run".
func (f *fixture) startRun() *fixture {
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		f.tokens["run"] = r.Header.Get("Token")
	}))
	defer receiver.Close()
	f.Catalog.Key, f.Catalog.Triggers, f.Catalog.PublicURL = func() string {
		return strings.Repeat("A", 43) + "="
	}, trigger.Network{}, "http://catalog.example"
	f.expect(200, "admin", "POST", staging+"/apply", `{"items": [{"kind": "Action", "name": "Wait", "associatedWith": {"entityType": "Tenant"}, "operation": {"type": "transition-entity"},
		"trigger": {"type": "webhook", "url": "`+receiver.URL+`", "headers": {"Token": "{{ run.callbackToken }}", "Back": "{{ run.callbackUrl }}"}}}]}`)
	f.expect(200, "admin", "POST", staging+"/action-runs", `{"action": "Wait", "entity": "globex"}`)
	return f
}

func (f *fixture) request(token, method, path string, body io.Reader) *http.Request {
	request := httptest.NewRequestWithContext(context.Background(), method, path, body)
	if request.Header.Set("Content-Type", "application/json"); f.tokens[token] != "" {
		request.Header.Set("Authorization", "Bearer "+f.tokens[token])
	}
	return request
}

func (f *fixture) serve(request *http.Request) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	f.ServeHTTP(reply, request)
	return reply
}

// expect makes a request that must get the status, and returns its JSON.
func (f *fixture) expect(status int, token, method, path, body string) value.Value {
	f.t.Helper()
	reply := f.serve(f.request(token, method, path, strings.NewReader(body)))
	val, err := value.ParseJSON(reply.Body.String())
	if reply.Code != status || err != nil ||
		status >= 400 && (val.Get("error").Scalar() == "" || val.Get("code").Scalar() == "") {
		f.t.Fatalf("%s %s %.200s as %s: %d, want %d\n%.2000s",
			method, path, body, token, reply.Code, status, reply.Body)
	}
	return val
}

func (f *fixture) get(path string) value.Value {
	f.t.Helper()
	return f.expect(http.StatusOK, "admin", http.MethodGet, path, "")
}
