//go:build unix

package command_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// notifyBlueprint has a %s for the settings of its notify.
const notifyBlueprint = `
secret "hook" {}
entity_type "App" {
  property "size" { type = string }
}
entity "App" "all" {
  for_each   = ["a", "b"]
  properties = { size = "small" }
}
drift_source "apps" {
  state = "%s"
  map "app" {
    entity_type = entity_type.App
    name        = self.name
  }
  notify "team" {
    url   = "{{ secrets.hook }}"
    retry = { initial_delay_ms = 1 }
    %s
  }
}`

func notifyingWorkspace(t *testing.T, url, settings string) *workspace {
	w, _ := plainWorkspace(t)
	w.env = map[string]string{"TERRANTULA_ENCRYPTION_KEY": testKey, "TERRANTULA_LOG": "trace"}
	w.run("apply", "-auto-approve", w.write("main.hcl", fmt.Sprintf(notifyBlueprint, w.apps("a", "b"), settings)))
	w.run("secrets", "set-value", "hook", "-value", url+"/CANARY")
	w.run("drift", "scan")
	return w
}

// apps writes a state with apps, each given as NAME or NAME=SIZE.
func (w *workspace) apps(apps ...string) (path string) {
	instances := make([]string, len(apps))
	for i, app := range apps {
		name, size, hasSize := strings.Cut(app, "=")
		if !hasSize {
			size = "small"
		}
		instances[i] = fmt.Sprintf(`{"index_key": %q, "attributes": {"name": %[1]q, "size": %q}}`, name, size)
	}
	return w.write("apps.tfstate", `{"version": 4, "lineage": "apps", "resources": [
		{"mode": "managed", "type": "app", "name": "x", "instances": [`+strings.Join(instances, ",")+`]}]}`)
}

// expectNews compares the messages since the last call, each as "OPENED MISSING UNMANAGED FAILED RECOVERED".
func (r *receiver) expectNews(t *testing.T, want ...string) {
	t.Helper()
	r.Lock()
	defer r.Unlock()
	var got []string
	for _, body := range r.bodies {
		got = append(got, fmt.Sprint(pick(body, []string{"opened", "*", "entityName"}), body.Get("missing"),
			body.Get("unmanaged"), body.Get("failed").Len(), body.Get("recovered")))
	}
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	r.bodies = nil
}

const openedA = `["a"] [] [] 0 false`

func TestOnlyNewsIsSent(t *testing.T) {
	r := newReceiver(t)
	w := notifyingWorkspace(t, r.URL, `
		headers = { X-Team = "infra" }
		auth    = { token = "{{ secrets.hook }}" }`)
	w.apps("a={{ secrets.hook }}", "c")
	w.run("drift", "scan", "-dry-run")
	w.run("plan", filepath.Join(w.dir, "main.hcl"))
	r.expectNews(t)

	w.run("drift", "scan")
	body, header := r.bodies[0], r.requests[0].Header
	got := fmt.Sprint(body.Keys(), body.Get("project"), body.Get("env"), body.Get("source"),
		body.Get("opened").Index(0).Get("actualValue"),
		header["X-Team"], header["Content-Type"], header["Authorization"])
	want := `[env failed missing opened project recovered source unmanaged] "default/default" "default" "apps" ` +
		`"{{ secrets.hook }}" [infra] [application/json] [Bearer ` + r.URL + `/CANARY]`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	w.apps("a=huge", "c")
	w.run("drift", "scan")
	r.expectNews(t, `["a"] ["entity.App.b"] ["entity.App.c"] 0 false`)

	w.write("apps.tfstate", "")
	w.refused("apps.tfstate", "drift", "scan")
	w.write("apps.tfstate", "{")
	w.refused("apps.tfstate", "drift", "scan")
	w.apps("a=huge", "c", "d")
	w.run("drift", "scan")
	w.run("drift", "scan")
	r.expectNews(t, `[] [] [] 1 false`, `[] [] ["entity.App.d"] 0 true`)
}

func TestNotifyGetsOnlyTheNewsThatItAsksFor(t *testing.T) {
	r := newReceiver(t)
	w := notifyingWorkspace(t, r.URL, `on = ["missing"]`)
	w.apps("a=large", "b", "c")
	w.run("drift", "scan")
	w.apps("b=large", "d")
	w.run("drift", "scan")
	r.expectNews(t, `[] ["entity.App.a"] [] 0 false`)
}

func TestImportLeavesItsNewsToTheNextScan(t *testing.T) {
	r := newReceiver(t)
	w := notifyingWorkspace(t, r.URL, "")
	w.apps("a", "c", "d", "e")
	w.run("drift", "adopt", "-auto-approve", "entity.App.c")
	w.run("drift", "adopt", "-auto-approve", "entity.App.d")
	r.expectNews(t)
	w.run("drift", "scan")
	w.run("drift", "scan")
	r.expectNews(t, `[] ["entity.App.b"] ["entity.App.e"] 0 false`)
}

func TestEntityThatARunIsDeletingIsNewsOnlyIfTheRunFails(t *testing.T) {
	r := newReceiver(t)
	w := notifyingWorkspace(t, r.URL, "")
	w.env["TERRANTULA_PUBLIC_URL"] = "https://catalog.example"
	w.run("apply", "-auto-approve", w.write("retire.hcl", fmt.Sprintf(`action "Retire" {
		entity_type = "App"
		operation "delete-entity" {}
		trigger "webhook" {
			url     = %q
			payload = { %s }
		}
	}`, newReceiver(t).URL, withCallback)))
	run := w.json("actions", "run", "Retire", "-entity", "b", "-auto-approve")
	w.apps("a")
	w.run("drift", "scan")
	r.expectNews(t)
	w.run("runs", "cancel", run.Get("id").Scalar())
	w.run("drift", "scan")
	r.expectNews(t, `[] ["entity.App.b"] [] 0 false`)
}

func TestMessagesWaitInOrderAndKeepTheirKeys(t *testing.T) {
	r := newReceiver(t, 503, 429, 500, 404, 400)
	w := notifyingWorkspace(t, r.URL, "")
	w.apps("a=large", "b")
	said := w.refused("failed on attempt 3: the receiver answered 500", "drift", "scan", "-fail-on", "notify-failed")
	w.apps("a=large", "b=large")
	said += w.refused("Could not send 2 messages", "drift", "scan", "-fail-on", "notify-failed")
	r.expectNews(t, openedA, openedA, openedA, openedA)

	// A message that the receiver objects to does not block the next.
	said += w.refused("Could not send 1 message", "drift", "scan", "-fail-on", "notify-failed")
	w.run("drift", "scan", "-fail-on", "notify-failed")
	w.run("drift", "scan")
	r.expectNews(t, openedA, `["b"] [] [] 0 false`, openedA)
	first := r.requests[0].Header.Get("Idempotency-Key")
	for i, request := range r.requests {
		if key := request.Header.Get("Idempotency-Key"); key == "" || (key == first) == (i == 5) {
			t.Errorf("request %d has the key %q, and the first had %q", i, key, first)
		}
	}
	if said += w.read("catalog.db"); strings.Contains(said, "CANARY") || strings.Contains(said, r.host()) {
		t.Error("the URL is in the output or the catalog")
	}
}

func TestWaitingMessageTakesTheCorrectedFormat(t *testing.T) {
	r := newReceiver(t, 400)
	w := notifyingWorkspace(t, r.URL, `format = "json"`)
	w.apps("a=large", "b")
	w.run("drift", "scan")
	w.run("apply", "-auto-approve", w.write("main.hcl", strings.Replace(w.read("main.hcl"), `"json"`, `"slack"`, 1)))
	w.env["TERRANTULA_PUBLIC_URL"] = "https://catalog.example/"
	w.run("drift", "scan")
	want := "Drift source `apps` in `default/default/default`: 1 drift event opened.\n" +
		"• `entity.App.a`: `size` is `\"large\"`, and the catalog has `\"small\"`\n" +
		"<https://catalog.example/ui/default/default/default/drift|Open the dashboard>"
	if got := r.bodies[1]; got.Len() != 1 || got.Get("text").Scalar() != want {
		t.Errorf("got  %s\nwant %q", got, want)
	}
}

func TestLargeNewsIsCutAndCounted(t *testing.T) {
	r := newReceiver(t)
	w := notifyingWorkspace(t, r.URL, "")
	apps := []string{"a=" + strings.Repeat("x", 1<<19), "b=large"}
	for i := range 6000 {
		apps = append(apps, fmt.Sprintf("n%0200d", i))
	}
	w.apps(apps...)
	w.run("drift", "scan")
	body := r.bodies[0]
	omitted, _ := body.Get("omitted").Get("unmanaged").AsInt()
	if body.Get("unmanaged").Len()+omitted != 6000 || omitted == 0 || len(body.String()) > 2<<20 ||
		body.Get("opened").Len() != 1 || body.Get("omitted").Get("opened").Scalar() != "1" {
		t.Errorf("%d bytes, with %s omitted", len(body.String()), body.Get("omitted"))
	}
}

// stalledReceiver does not answer its first request until release is called.
type stalledReceiver struct {
	url     string
	keys    chan string
	release func()
}

func newStalledReceiver(t *testing.T) *stalledReceiver {
	released := make(chan struct{})
	r := &stalledReceiver{keys: make(chan string, 100), release: sync.OnceFunc(func() { close(released) })}
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(io.Discard, request.Body)
		isFirst := requests.Add(1) == 1
		r.keys <- request.Header.Get("Idempotency-Key")
		if isFirst {
			<-released
		}
	}))
	t.Cleanup(server.Close)
	t.Cleanup(r.release)
	r.url = server.URL
	return r
}

func startScan(t *testing.T, w *workspace) *exec.Cmd {
	scan := exec.Command("terrantula", "drift", "scan", "-catalog", filepath.Join(w.dir, "catalog.db"))
	scan.Env = []string{"PATH=" + os.Getenv("PATH"), "TERRANTULA_ENCRYPTION_KEY=" + testKey}
	if err := scan.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = scan.Process.Kill(), scan.Wait() })
	return scan
}

func TestNextScanSendsWhatAKilledOneStored(t *testing.T) {
	t.Parallel()
	r := newStalledReceiver(t)
	w := notifyingWorkspace(t, r.url, "")
	w.apps("a=large", "b")
	scan := startScan(t, w)
	key := <-r.keys
	_, _ = scan.Process.Kill(), scan.Wait()
	for range 2 {
		if report := w.json("drift", "scan"); report.Get("opened").Scalar() != "0" || report.Get("findings").Len() > 0 {
			t.Errorf("after the kill, a scan gave %s", report)
		}
		if len(r.keys) != 1 {
			t.Fatalf("the message was sent again %d times", len(r.keys))
		}
	}
	if again := <-r.keys; again != key {
		t.Errorf("its key was %q, and is now %q", key, again)
	}
}

func TestSlowReceiverHoldsUpNoScanAndNoWrite(t *testing.T) {
	t.Parallel()
	r := newStalledReceiver(t)
	w := notifyingWorkspace(t, r.url, "")
	w.apps("a=large", "b")
	scan := startScan(t, w)
	first := <-r.keys
	w.run("apply", "-auto-approve", w.write("more.hcl", `secret "more" {}`))
	w.apps("a=large", "b=large")
	w.run("drift", "scan")
	r.release()
	if err := scan.Wait(); err != nil || len(r.keys) != 1 || <-r.keys == first {
		t.Errorf("the first scan should have sent the second one's message, and nothing twice (%v)", err)
	}
}
