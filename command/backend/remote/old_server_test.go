package remote

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"terrantula/command/backend"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/drift"
	"terrantula/drift/mapping"
	"terrantula/state"
)

// oldBody has the fields that Terrantula 0.1 takes in a scan or an import, as far as these tests fill them.
type oldBody struct {
	Readings []struct {
		Tag    string `json:"tag"`
		Source string `json:"source"`
		Rules  []struct {
			EntityType string `json:"entityType"`
		} `json:"rules"`
		Observations []struct {
			Rule    int    `json:"rule"`
			Name    string `json:"name"`
			Address string `json:"address"`
		} `json:"observations"`
	} `json:"readings"`
}

// oldServer answers as Terrantula 0.1 does for a catalog that tracks the apps with these names.
func oldServer(t *testing.T, tracked ...string) *Client {
	const env = "/default/default/envs/default"
	mux := http.NewServeMux()
	reply := func(pattern string, status int, text string) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get(backend.VersionHeader) != "9.9" {
				t.Errorf("the headers are %v", r.Header)
			}
			if unpacked, err := gzip.NewReader(r.Body); err == nil && status == http.StatusOK &&
				json.UnmarshalRead(unpacked, new(oldBody), json.RejectUnknownMembers(true)) != nil {
				http.Error(w, `{"code": "malformed", "error": "the body has no field /x"}`, http.StatusBadRequest)
				return
			}
			w.WriteHeader(status)
			_, _ = io.WriteString(w, text)
		})
	}
	for i, name := range tracked {
		tracked[i] = `{"address": "entity.App.` + name + `", "status": "current", ` +
			`"source": "bare-tf:live/` + name + `"}`
	}
	reply("/", 404, `{"code": "not-found", "error": "there is no such route; /openapi.json lists them"}`)
	reply("POST "+env+"/drift-events/wake", 405, `{"code": "method-not-allowed", "error": "this route takes GET"}`)
	reply("GET /default/default/environments", 200, `[]`)
	reply("GET "+env+"/drift-status", 200, "["+strings.Join(tracked, ",")+"]")
	reply("GET "+env+"/drift-events", 200, `[]`)
	reply("GET "+env+"/drift-events/1", 200, `{"id": "1", "fieldPath": "size"}`)
	reply("POST "+env+"/drift-events/accept", 200, `{}`)
	reply("POST "+env+"/drift-events/scan", 200,
		`{"sources": [{"source": "bare-tf:live/a", "status": "ok", "observed": 1}]}`)
	reply("POST "+env+"/import", 200, `{"formatVersion": "1", "applied": true}`)
	reply("POST "+env+"/apply", 200, `{"formatVersion": "1", "applied": true}`)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	scope := backend.Scope{Project: state.DefaultProject, Env: kinds.Default}
	return &Client{URL: server.URL, Scope: scope, Version: "9.9", HTTP: server.Client()}
}

func mappedApps(label string, names ...string) *mapping.Result {
	mapped := &mapping.MappedState{
		TerraformKey: state.TerraformKey{Tag: "bare-tf:live/a"}, Source: "apps", Matches: []string{"a"},
		Rules: []mapping.Rule{{EntityType: "App", Map: label, Fields: []string{"size"}}},
	}
	for _, name := range names {
		mapped.Observations = append(mapped.Observations,
			mapping.Observation{Name: name, Address: "app." + name, ID: name})
	}
	return &mapping.Result{
		States:  []*mapping.MappedState{mapped},
		Sources: []mapping.SourceRead{{Name: "apps", Locations: []string{"live/*"}}},
	}
}

func TestScanOnAnOldServerHasATrueVerdict(t *testing.T) {
	for _, test := range []struct {
		tracked, observed    []string
		unmanaged, unwatched int
	}{
		{tracked: []string{"a"}, observed: []string{"a"}},
		{tracked: []string{"a"}, observed: []string{"a", "new"}, unmanaged: 1},
		{tracked: []string{"a", "vanished"}, observed: []string{"a"}, unwatched: 1},
	} {
		report, err := oldServer(t, test.tracked...).Scan(t.Context(), mappedApps("app", test.observed...), false)
		if err != nil {
			t.Fatal(err)
		}
		want := drift.Verdict{NoDrift: test.unmanaged+test.unwatched == 0, Compared: 1}
		if report.Verdict != want || len(report.UnmanagedEntities) != test.unmanaged ||
			len(report.Unwatched) != test.unwatched {
			t.Errorf("%v: the report is %+v", test, report)
		}
	}
}

func TestImportAndEventsOnAnOldServer(t *testing.T) {
	c := oldServer(t)
	plan, err := c.Import(t.Context(), mappedApps("app", "a"), backend.ImportOptions{}, backend.Control{})
	if err != nil || !plan.Applied {
		t.Errorf("the import gave %v, %v", plan, err)
	}
	event, err := c.Event(t.Context(), "1")
	if err != nil || event.Subject != state.PropertySubject || event.ID != "1" {
		t.Errorf("the event is %v, %v", event, err)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestWhatAnOldServerCannotDo(t *testing.T) {
	c, ctx, read, all := oldServer(t), t.Context(), mappedApps("app", "a"), drift.EntitySelection{All: true}
	deep := &kinds.DriftSource{Meta: kinds.Meta{Name: "apps"}, State: value.Text("live/**/x")}
	apply := func(item kinds.Item) error {
		return errorOf(c.Apply(ctx, &kinds.Request{Items: []kinds.Declaration{{Item: item}}}))
	}
	for name, err := range map[string]error{
		"source":    apply(deep),
		"rule":      apply(&kinds.EntityType{Rules: []kinds.Rule{{Name: "r"}}}),
		"when":      apply(&kinds.Action{When: "true"}),
		"observed":  apply(&kinds.Action{CompleteWhen: kinds.CompleteWhenObserved}),
		"dry run":   errorOf(c.Scan(ctx, read, true)),
		"outputs":   errorOf(c.Scan(ctx, mappedApps("output", "a"), false)),
		"composite": errorOf(c.Scan(ctx, mappedApps("app", "a", "a"), false)),
		"import":    errorOf(c.Import(ctx, read, backend.ImportOptions{Force: true}, backend.Control{})),
		"accept":    errorOf(c.Accept(ctx, drift.Selection{}, true)),
		"adopt":     errorOf(c.Adopt(ctx, read, all, false, backend.Control{})),
		"forget":    errorOf(c.Forget(ctx, all)),
		"wake":      errorOf(c.Wake(ctx, drift.Selection{})),
		"sources":   errorOf(c.DriftSources(ctx)),
	} {
		if kinds.ReasonOf(err) != kinds.NotFound || !strings.Contains(err.Error(), "upgrade Terrantula on the server") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
