package server

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"terrantula/command/server/dashboard"
	"terrantula/command/trigger"
	"terrantula/state"
	"terrantula/state/network"
)

// notifyFixture has a source whose notify has its URL and a header written out.
type notifyFixture struct {
	*fixture
	source string
	status atomic.Int32
	taken  chan string // the bodies that got a 200
}

func newNotifyFixture(t *testing.T) *notifyFixture {
	f := &notifyFixture{fixture: newAppsFixture(t), taken: make(chan string, 100)}
	f.status.Store(http.StatusOK)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status := int(f.status.Load())
		if status == http.StatusOK {
			f.taken <- string(must(io.ReadAll(r.Body)))
		}
		w.WriteHeader(status)
	}))
	t.Cleanup(receiver.Close)
	f.Catalog.Triggers, f.Catalog.PublicURL = trigger.Network{}, "https://catalog.example"
	f.source = `{"notify": [{"name": "team", "url": "` + receiver.URL + `/CANARY", "format": "slack",
		"headers": {"Key": "CANARY"}, "retry": {"maxAttempts": 1}}], ` + placedSource[1:]
	f.declare(f.source)
	return f
}

func (f *notifyFixture) expectTaken(count int) {
	f.t.Helper()
	if len(f.taken) != count {
		f.t.Fatalf("the receiver has taken %d messages, want %d", len(f.taken), count)
	}
}

func TestEveryKindOfScanNotifies(t *testing.T) {
	t.Parallel()
	f := newNotifyFixture(t)
	f.deploy("a", "h2")
	f.expect(200, "admin", "POST", placedScan, `{"dryRun": true}`)
	f.expectTaken(0)
	f.scan()
	f.expectTaken(1)
	wantText(t, bytes.NewBufferString(<-f.taken), "entity.App.a", dashboard.Root+"default/default/placed/drift|")

	f.expect(200, "admin", "POST", placedScan, `{`+mappedApp("b", "h1")+`}`)
	f.expectTaken(1)
	f.deploy("c", "h1")
	f.scanProject(t.Context(), state.DefaultProject)
	f.sending.Wait()
	f.expectTaken(2)
}

func TestSeveralServersSendAMessageOnce(t *testing.T) {
	t.Parallel()
	f := newNotifyFixture(t)
	f.status.Store(http.StatusServiceUnavailable)
	f.deploy("a", "h2")
	wantText(t, f.scan(), `"code":"notify-failed"`, "503")
	f.status.Store(http.StatusOK)
	var servers sync.WaitGroup
	for range 6 {
		other := New(f.Config)
		servers.Go(func() {
			other.scanProject(t.Context(), state.DefaultProject)
			other.sending.Wait()
		})
	}
	servers.Wait()
	f.expectTaken(1)
}

func TestMessageIsTriedForAWeek(t *testing.T) {
	t.Parallel()
	f := newNotifyFixture(t)
	f.status.Store(http.StatusServiceUnavailable)
	f.deploy("a", "h2")
	f.scan()
	f.Catalog.Now = func() time.Time { return time.Now().Add(6 * 24 * time.Hour) }
	wantText(t, f.scan(), "Could not send 1 message")
	f.Catalog.Now = func() time.Time { return time.Now().Add(8 * 24 * time.Hour) }
	wantText(t, f.scan(), "After a week, 1 message", "answered 503")
	f.status.Store(http.StatusOK)
	if report := f.scan().String(); strings.Contains(report, "notify-failed") {
		t.Errorf("got %s", report)
	}
	f.expectTaken(0)
}

func TestNotifyIsConfinedAndItsAddressIsNotShown(t *testing.T) {
	t.Parallel()
	f := newNotifyFixture(t)
	var said bytes.Buffer
	f.Logger = hclog.New(&hclog.LoggerOptions{Output: &said, Level: hclog.Trace})
	allowed := must(network.NewAllowList(nil))
	f.Catalog.Triggers = trigger.Network{Transport: allowed.Guard(nil), Allowed: allowed.CheckURL}
	f.deploy("a", "h2")
	report := f.scan()
	wantText(t, report, "-allow-host")
	wantText(t, &said, "code=notify-failed")
	f.expectTaken(0)
	said.WriteString(report.String())
	for _, path := range []string{project, placed + "/drift-setup", placed + "/export"} {
		wantText(t, f.get(path), `"url":"REDACTED"`)
		said.WriteString(f.get(path).String())
	}
	if strings.Contains(said.String(), "CANARY") || strings.Contains(said.String(), "127.0.0.1") {
		t.Errorf("the address is in %s", &said)
	}
}

func TestTokenForOneEnvironmentCannotAddOrChangeANotify(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	apply := func(status int, token, fields string) {
		t.Helper()
		f.expect(status, token, "POST", staging+"/apply",
			`{"items": [{"kind": "DriftSource", "name": "new", `+fields+`}]}`)
	}
	const notify = `"notify": [{"name": "team", "url": "https://hooks.invalid/a"}]`
	apply(403, "staging", `"state": "a", `+notify)
	apply(200, "admin", `"state": "a", `+notify)
	for _, edit := range [][2]string{
		{"/a", "/b"}, {"team", "other"}, {`"url"`, `"on": ["opened"], "url"`}, {`"url"`, `"format": "slack", "url"`},
		{`"url"`, `"headers": {"A": "b"}, "url"`}, {`"url"`, `"auth": {"token": "b"}, "url"`},
	} {
		apply(403, "staging", `"state": "a", `+strings.Replace(notify, edit[0], edit[1], 1))
	}
	apply(200, "staging", `"state": "b", `+notify)
	apply(200, "staging", `"state": "c", "notify": [{"name": "team", "url": "REDACTED"}]`)
	apply(200, "staging", `"state": "c"`)
	apply(403, "staging", `"state": "c", `+notify)
}
