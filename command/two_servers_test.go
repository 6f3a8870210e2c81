//go:build integration

package command_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"terrantula/state/postgres/pgtest"
)

// twoServers are two processes on one database, with the example fleet.
type twoServers struct {
	*workspace
	database *pgtest.Server
	url      string
	token    string
	servers  [2]*serverProcess
}

func startTwoServers(t *testing.T, env []string, args ...string) *twoServers {
	pair := &twoServers{workspace: &workspace{t: t, dir: t.TempDir()}, database: pgtest.Start(t)}
	pair.url = pair.database.Database(t)
	pair.env = map[string]string{"TERRANTULA_CATALOG": pair.url}
	if err := os.CopyFS(filepath.Join(pair.dir, "default/default"), os.DirFS("../fixtures/fleet")); err != nil {
		t.Fatal(err)
	}
	pair.run("apply", "-auto-approve", "../fixtures/fleet")
	pair.token = strings.TrimSpace(pair.run("tokens", "create", "-name", "tester", "-role", "admin"))
	for i := range pair.servers {
		pair.servers[i] = startServer(t, env,
			append([]string{"-catalog", pair.url, "-state-root", pair.dir}, args...)...)
	}
	t.Cleanup(func() { pair.run("catalog", "check") })
	return pair
}

// post returns the status, or 0 if there was no response.
func (p *twoServers) post(server int, path, body string) int {
	request, _ := http.NewRequest(http.MethodPost, p.servers[server%2].url+"/default/default/envs/default"+path,
		strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+p.token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func inParallel(n int, work func(i int)) {
	var workers sync.WaitGroup
	for i := range n {
		workers.Go(func() { work(i) })
	}
	workers.Wait()
}

func TestIntegrationTwoServersAgree(t *testing.T) {
	var reading, overlaps atomic.Int32
	slowState := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if reading.Add(1) > 1 {
			overlaps.Add(1)
		}
		time.Sleep(30 * time.Millisecond)
		reading.Add(-1)
		fmt.Fprint(w, `{"version": 4}`)
	}))
	defer slowState.Close()
	pair := startTwoServers(t, nil, "-allow-host", strings.TrimPrefix(slowState.URL, "http://"))
	pair.run("apply",
		"-auto-approve", pair.write("slow.hcl", fmt.Sprintf("drift_source \"slow\" { state = %q }", slowState.URL)))

	var placed atomic.Int32
	inParallel(16, func(i int) {
		if status := pair.post(i, "/drift-events/scan", ""); status != http.StatusOK {
			t.Errorf("a scan got %d", status)
		}
		if pair.post(i, "/apply", fmt.Sprintf(`{"atomic": true, "items": [{"kind": "Entity", "entityType": "Tenant", "name": "t%d"},
			{"kind": "Relationship", "relationshipType": "runs_on", "from": "t%[1]d", "to": "apse2"}]}`, i)) == http.StatusOK {
			placed.Add(1)
		}
	})
	events, edges := pair.json("drift", "list", "-status", "all").Len(), pair.json("relationships", "list").Len()
	if placed.Load() != 2 || edges != 7 || events != 2 || overlaps.Load() != 0 {
		t.Errorf("%d tenants took 2 places (%d edges), 2 differences made %d events, and %d scans overlapped",
			placed.Load(), edges, events, overlaps.Load())
	}
}

func TestIntegrationTwoServersNotifyOnce(t *testing.T) {
	r := newReceiver(t, http.StatusServiceUnavailable)
	pair := startTwoServers(t, nil, "-allow-host", r.host())
	pair.run("apply", "-auto-approve", pair.write("gone.hcl", fmt.Sprintf(`drift_source "gone" {
		state = "gone.tfstate"
		notify "team" {
			url   = %q
			retry = { max_attempts = 1 }
		}
	}`, r.URL)))
	for range 2 {
		inParallel(8, func(i int) {
			if status := pair.post(i, "/drift-events/scan", ""); status != http.StatusOK {
				t.Errorf("a scan got %d", status)
			}
		})
	}
	const failed = `[] [] [] 1 false`
	r.expectNews(t, failed, failed) // the first got the 503
}

func TestIntegrationOtherServerCarriesOnAfterACrash(t *testing.T) {
	pair := startTwoServers(t, nil)
	const count = 30_000
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(`{"kind": "Entity", "entityType": "Tenant", "name": "bulk%d"}`, i)
	}
	var bulk sync.WaitGroup
	bulk.Go(func() { pair.post(0, "/apply", `{"items": [`+strings.Join(items, ",")+`]}`) })
	// A direct apply that finds the project locked shows that the server is inside its transaction.
	probe, finished := pair.write("probe.hcl", `secret "forge-token" { description = "probe" }`), false
	for !finished {
		_, stderr, _ := pair.try("apply", "-auto-approve", "-lock-timeout", "0", probe)
		finished = strings.Contains(stderr, "lock") || pair.json("history").Len() > 2
	}
	_ = pair.servers[0].Process.Kill()
	bulk.Wait()

	one := func(name string) string {
		return `{"items": [{"kind": "Entity", "entityType": "Tenant", "name": "` + name + `"}]}`
	}
	if status := pair.post(1, "/apply", one("after-kill")); status != http.StatusOK {
		t.Fatalf("after the kill, an apply got %d", status)
	}
	if err := pair.database.Restart(); err != nil {
		t.Fatal(err)
	}
	for path, body := range map[string]string{"/apply": one("after-restart"), "/drift-events/scan": ""} {
		if status := pair.post(1, path, body); status != http.StatusOK {
			t.Errorf("after the restart, %s got %d", path, status)
		}
	}
	if tenants := pair.json("entities", "list", "-entity-type", "Tenant").Len(); tenants != 7 && tenants != 7+count {
		t.Errorf("there are %d tenants: part of the killed apply, or not all of the others", tenants)
	}
}

func TestIntegrationConcurrentRunsNeverOverbook(t *testing.T) {
	r := newReceiver(t)
	pair := startTwoServers(t, []string{"TERRANTULA_ENCRYPTION_KEY=" + testKey}, "-allow-host", r.host())
	pair.declareHook(r, withCallback)
	var started atomic.Int32
	inParallel(20, func(i int) {
		if status := pair.post(i, "/action-runs",
			fmt.Sprintf(`{"action": "Deploy", "parameters": {"name": "app%d"}}`, i)); status == http.StatusOK {
			started.Add(1)
		} else if status != http.StatusUnprocessableEntity {
			t.Errorf("a run got %d", status)
		}
	})
	for _, sent := range r.bodies {
		callBack(t, sent, sent.Get("token").Scalar(), `{"status": "succeeded"}`)
	}
	hosts := pair.json("entities", "list", "-entity-type", "Host")
	if loads := hosts.Index(0).Get("metrics").String() + hosts.Index(1).Get("metrics").String(); started.Load() != 4 ||
		len(r.bodies) != 4 || loads != `{"load":2}{"load":2}` {
		t.Errorf("%d runs started and %d were sent for 4 places: %s", started.Load(), len(r.bodies), loads)
	}
}
