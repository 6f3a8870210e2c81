package command_test

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/cookiejar"
	"path/filepath"
	"strings"
	"testing"

	"terrantula/command"
)

// driftedFleet returns a catalog of the example fleet, scanned once.
func driftedFleet(t *testing.T) *workspace {
	w := &workspace{t: t, dir: t.TempDir()}
	w.run("apply", "-auto-approve", "../fixtures/fleet")
	w.run("drift", "scan", "-state", "../fixtures/fleet/infra/prod.tfstate")
	return w
}

// startDashboard runs `terrantula dashboard` until the test ends, and returns the link that it prints.
func startDashboard(t *testing.T, w *workspace) string {
	ctx, stop := context.WithCancel(t.Context())
	printed, stdout := io.Pipe()
	exited := make(chan int, 1)
	go func() {
		defer stdout.Close()
		exited <- command.Run(ctx, command.Process{
			Args: []string{
				"dashboard", "-no-open", "-listen", "127.0.0.1:0", "-catalog", filepath.Join(w.dir, "catalog.db"),
			},
			Stdout: stdout, Stderr: io.Discard, Getenv: func(name string) string {
				return map[string]string{"TERRANTULA_ACTOR": "operator"}[name]
			},
		})
	}()
	t.Cleanup(func() {
		if stop(); <-exited != 0 {
			t.Error("the dashboard did not stop cleanly")
		}
	})
	link, err := bufio.NewReader(printed).ReadString('\n')
	if err != nil {
		t.Fatal("the dashboard printed no link")
	}
	return strings.TrimSpace(link)
}

func TestLocalDashboard(t *testing.T) {
	w := driftedFleet(t)
	link := startDashboard(t, w)
	origin, _, _ := strings.Cut(link, "/ui/")
	newBrowser := func() *http.Client {
		jar, _ := cookiejar.New(nil) // fails on no options
		return &http.Client{Jar: jar}
	}
	expect := func(browser *http.Client, url, host string, status int, text string) {
		t.Helper()
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
		request.Host = host
		reply, err := browser.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer reply.Body.Close()
		if body, _ := io.ReadAll(reply.Body); reply.StatusCode != status || !strings.Contains(string(body), text) {
			t.Errorf("%s: %d, want %d and %q\n%s", url, reply.StatusCode, status, text, body)
		}
	}
	first, second := newBrowser(), newBrowser()
	expect(first, origin+"/", "", 401, "Open the link")
	expect(first, link+"X", "", 401, "This link has been used")
	expect(first, link, "rebound.example", 403, "only on loopback")
	expect(first, link, "", 200, "operator")
	expect(first, link, "", 200, "operator") // it is signed in already
	expect(second, link, "", 401, "This link has been used")
	expect(second, origin+"/ui/default/default/default/entities", "", 401, "Open the link")
	expect(first, origin+"/ui/acme/fleet/prod/graph", "", 404, "start one for that with -org and -project")
	expect(first, origin+"/default/default/envs/default/entities", "", 404, "")     // there is no API
	expect(first, origin+"/ui/default/default/default/runs", "", 200, "catalog.db") // in the command that it suggests

	// It holds no lock, and shows what other commands write.
	w.run("apply",
		"-auto-approve", "-lock-timeout", "0", w.write("more.yaml", "{kind: Entity, entityType: Tenant, name: hooli}"))
	expect(first, origin+"/ui/default/default/default/entities", "", 200, "hooli")
}
