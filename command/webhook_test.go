package command_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"terrantula/config/value"
)

const testKey = "dGVycmFudHVsYS10ZXN0LWtleS0wMTIzNDU2Nzg5YWI="

// hookBlueprint has two hosts of two places each. An edge counts only once its run has succeeded.
const hookBlueprint = `
entity_type "Host" {
  metric "load" {
    relationship_type = "on"
    states            = ["active"]
  }
  constraint {
    metric = "load"
    max    = 2
  }
}
entity_type "App" { states = ["pending", "active"] }
relationship_type "on" {
  from   = "App"
  to     = "Host"
  states = ["pending", "active"]
}
cell "hosts" { entity_type = "Host" }
entity "Host" "all" {
  for_each = ["h1", "h2"]
  cells    = [cell.hosts]
}
secret "hook" {}
action "Deploy" {
  entity_type = "App"
  parameter "name" { type = string }
  recommendation "host" { cell = cell.hosts }
  operation "create-entity" {
    name       = "{{ parameters.name }}"
    on_success = "active"
    create_relationship {
      relationship_type = "on"
      to                = "{{ recommendations.host.name }}"
      on_success        = "active"
    }
  }
  trigger "webhook" {
    url     = "%s/deploy/{{ parameters.name }}?key={{ secrets.hook }}"
    auth    = { type = "bearer", token = "{{ secrets.hook }}" }
    retry   = { initial_delay_ms = 1 }
    payload = { name = "{{ parameters.name }}", %s }
  }
}`

const withCallback = `url = "{{ run.callbackUrl }}", token = "{{ run.callbackToken }}"`

// receiver answers with the given statuses, and then with 200.
type receiver struct {
	*httptest.Server
	sync.Mutex
	statuses []int
	requests []*http.Request
	bodies   []value.Value
}

func newReceiver(t *testing.T, statuses ...int) *receiver {
	r := &receiver{statuses: statuses}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.Lock()
		defer r.Unlock()
		content, _ := io.ReadAll(request.Body)
		body, _ := value.ParseJSON(string(content))
		if r.requests, r.bodies = append(r.requests, request), append(r.bodies, body); len(r.statuses) > 0 {
			w.WriteHeader(r.statuses[0])
			r.statuses = r.statuses[1:]
		}
		fmt.Fprint(w, request.Header.Get("Authorization"))
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *receiver) host() string { return strings.TrimPrefix(r.URL, "http://") }

func (w *workspace) declareHook(r *receiver, payload string) {
	w.env["TERRANTULA_ENCRYPTION_KEY"] = testKey
	w.run("apply", "-auto-approve", w.write("hook.hcl", fmt.Sprintf(hookBlueprint, r.URL, payload)))
	w.run("secrets", "set-value", "hook", "-value", "CANARY&")
}

func (w *workspace) refused(cause string, args ...string) string {
	w.t.Helper()
	stdout, stderr, code := w.try(args...)
	if code != 1 || !strings.Contains(stdout+stderr, cause) {
		w.t.Fatalf("%v: exit code %d, want 1 and %q:\n%s%s", args, code, cause, stdout, stderr)
	}
	return stdout + stderr
}

func deploy(name string) []string {
	return []string{"actions", "run", "Deploy", "-auto-approve", "-param", "name=" + name}
}

func TestReusedEntityKeepsNothingOfTheFailedRun(t *testing.T) {
	w, _ := plainWorkspace(t)
	r := newReceiver(t, 400)
	w.env = map[string]string{}
	w.declareHook(r, "")
	give := func(properties string) {
		blueprint := strings.Replace(w.read("hook.hcl"),
			`"create-entity" {`, `"create-entity" {`+"\nproperties = "+properties, 1)
		w.run("apply", "-auto-approve", w.write("given.hcl", blueprint))
	}
	give(`{ plan = "gold", note = "first" }`)
	w.refused("answered 400", deploy("a")...)
	give(`{ plan = "basic" }`)
	w.run(deploy("a")...)
	if got := w.json("entities", "get", "App", "a").Get("properties").String(); got != `{"plan":"basic"}` {
		t.Errorf("got %s", got)
	}
}

func TestWebhookRetriesAndFails(t *testing.T) {
	w, _ := plainWorkspace(t)
	r := newReceiver(t, 503, 429, 500, 400, 502)
	w.env = map[string]string{"TERRANTULA_LOG": "trace"}
	w.declareHook(r, "")
	const name = `a/b?"{{ secrets.hook }}`

	said := w.refused("failed on attempt 3: the receiver answered 500",
		deploy(name)...) + w.refused("on attempt 1: the receiver answered 400", deploy(name)...)
	if state, edges := w.json("entities", "get",
		"App", name).Get("state").Scalar(), w.json("relationships", "list").Len(); state != "failed" || edges != 0 {
		t.Errorf("a failed run left the entity %s, with %d edges", state, edges)
	}
	run := w.json(deploy(name)...)
	w.refused("already exists", deploy(name)...)

	last := r.requests[len(r.requests)-1]
	got := fmt.Sprint(len(r.requests), " ", last.URL.RequestURI(),
		" ", last.Header.Get("Authorization"), " ", r.bodies[len(r.bodies)-1].Get("name").Scalar())
	if want := "6 /deploy/a%2Fb%3F%22%7B%7B%20secrets.hook%20%7D%7D?key=CANARY%26 Bearer CANARY& " + name; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if id := run.Get("id").Scalar(); last.Header.Get("Idempotency-Key") != id ||
		r.requests[4].Header.Get("Idempotency-Key") != id {
		t.Errorf("the attempts of run %s have other keys", id)
	}
	if strings.Contains(said+w.run("runs", "list", "-json")+w.run("export")+w.read("catalog.db"), "CANARY") {
		t.Error("the secret got out")
	}
}

func callBack(t *testing.T, sent value.Value, token, body string) int {
	request, _ := http.NewRequest(http.MethodPost, sent.Get("url").Scalar(), strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode
}

func TestUnfinishedRunsFollowAMoveOfTheSchema(t *testing.T) {
	w, catalog := plainWorkspace(t)
	r := newReceiver(t)
	w.env = map[string]string{}
	w.declareHook(r, withCallback)
	token := strings.TrimSpace(w.run("tokens", "create", "-name", "ci", "-role", "admin"))
	server := startServer(t, []string{"TERRANTULA_ENCRYPTION_KEY=" + testKey},
		"-allow-host", r.host(), "-catalog", catalog)
	defer server.stop(t)
	w.env = map[string]string{"TERRANTULA_CATALOG": server.url, "TERRANTULA_TOKEN": token}
	w.run(deploy("a")...)
	w.run(deploy("b")...)

	renamed := strings.NewReplacer(`"App"`, `"Service"`, `"on"`, `"in"`, `"pending"`, `"new"`).
		Replace(w.read("hook.hcl"))
	plan := w.run("apply", "-auto-approve", w.write("renamed.hcl", renamed), w.write("moves.yaml", `moves:
  - {from: entity_type.App, to: entity_type.Service}
  - {from: entity_type.App.state.pending, to: entity_type.App.state.new}
  - {from: relationship_type.on, to: relationship_type.in}
  - {from: relationship_type.on.state.pending, to: relationship_type.on.state.new}`))
	if !strings.Contains(plan, "relationship_type.in (2 relationships, 2 unfinished runs in default)") {
		t.Errorf("the plan is:\n%s", plan)
	}
	got := ""
	for i, status := range []string{"succeeded", "failed"} {
		callBack(t, r.bodies[i], r.bodies[i].Get("token").Scalar(), `{"status": "`+status+`"}`)
		got += w.json("entities", "get", "Service", r.bodies[i].Get("name").Scalar()).Get("state").Scalar() + " "
	}
	for _, edge := range w.json("relationships", "list").Elements() {
		got += edge.Get("relationshipType").Scalar() + ":" + edge.Get("state").Scalar()
	}
	if want := "active failed in:active"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCallbacksHoldTheirPlaces(t *testing.T) {
	w, catalog := plainWorkspace(t)
	r := newReceiver(t)
	w.env = map[string]string{}
	w.declareHook(r, withCallback)
	w.refused("needs a server", deploy("a")...)
	token := strings.TrimSpace(w.run("tokens", "create", "-name", "ci", "-role", "admin"))
	through := func(args ...string) *serverProcess {
		server := startServer(t, []string{"TERRANTULA_ENCRYPTION_KEY=" + testKey}, append(args, "-catalog", catalog)...)
		w.env = map[string]string{"TERRANTULA_CATALOG": server.url, "TERRANTULA_TOKEN": token}
		return server
	}
	closed := through()
	w.refused("allow", deploy("a")...)
	closed.stop(t)
	defer through("-allow-host", r.host()).stop(t)

	var runs []string
	for _, name := range []string{"a", "b", "c", "d"} {
		runs = append(runs, w.json(deploy(name)...).Get("id").Scalar())
	}
	w.refused("there is no place", deploy("e")...)
	w.refused("over the limit", "plan",
		w.write("more.hcl",
			"entity \"App\" \"e\" {}\nrelationship \"on\" {\nfrom = \"e\"\nto = \"h1\"\nstate = \"active\"\n}"))
	w.refused("has not finished", "entities", "delete", "App", "a", "-auto-approve")
	w.refused("has not finished", "entities", "delete", "Host", "h1", "-auto-approve")
	w.refused("has not finished", "plan", w.write("move.hcl", "moved {\nfrom = entity.App.a\nto = entity.App.z\n}"))

	own := func(i int) string { return r.bodies[i].Get("token").Scalar() }
	statuses := fmt.Sprint(
		callBack(t, r.bodies[0], own(1), `{"status": "succeeded"}`),
		callBack(t, r.bodies[0], token, `{"status": "succeeded"}`),
		callBack(t, r.bodies[0], own(0), `{"status": "done"}`),
		callBack(t, r.bodies[0], own(0), `{"status": "succeeded"}`),
		callBack(t, r.bodies[0], own(0), `{"status": "succeeded"}`),
		callBack(t, r.bodies[0], own(0), `{"status": "failed"}`),
		callBack(t, r.bodies[1], own(1), `{"status": "failed", "error": "CANARY& was refused"}`))
	if statuses != "401 401 400 200 200 409 200" {
		t.Errorf("the callbacks got %s", statuses)
	}
	w.run("runs", "cancel", runs[2][:8])
	var got []string
	for _, id := range runs {
		run := w.json("runs", "show", id)
		got = append(got,
			run.Get("status").Scalar()+"/"+w.json("entities",
				"get", "App", run.Get("entityName").Scalar()).Get("state").Scalar()+"/"+run.Get("error").Scalar())
	}
	if want := "succeeded/active/, failed/failed/(secret) was refused, cancelled/failed/, running/pending/"; strings.Join(got, ", ") != want {
		t.Errorf("got %s", strings.Join(got, ", "))
	}
	w.refused("is busy", deploy("d")...)
	w.run(deploy("e")...)
}
