//go:build integration

package command_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"terrantula/command/forge/forgetest"
	"terrantula/config/value"
)

// onboardingBlueprint has room for one tenant. It takes the forge's address and the repository.
const onboardingBlueprint = `
entity_type "Cluster" {
  states = ["active"]
  metric "tenant-count" { relationship_type = relationship_type.runs_on }
  constraint {
    metric = "tenant-count"
    max    = 1
  }
}
entity_type "Tenant" { states = ["pending", "active", "failed"] }
relationship_type "runs_on" {
  from        = "Tenant"
  to          = "Cluster"
  cardinality = "many-to-one"
}
cell "prod" { entity_type = "Cluster" }
entity "Cluster" "one" { cells = ["prod"] }
secret "forge-token" {}

action "OnboardTenant" {
  entity_type = entity_type.Tenant
  scope       = "collection"
  parameter "customer" {
    type     = string
    required = true
  }
  recommendation "target" { cell = cell.prod }
  operation "create-entity" {
    name       = "{{ parameters.customer }}"
    on_trigger = "pending"
    on_success = "active"
    on_failure = "failed"
    create_relationship {
      relationship_type = relationship_type.runs_on
      to                = "{{ recommendations.target.name }}"
    }
  }
  trigger "pull-request" {
    forge   = "gitea"
    api_url = %q
    repo    = %q
    branch  = "onboard/{{ parameters.customer }}"
    title   = "Onboard {{ parameters.customer }}"
    auth    = { token = "{{ secrets.forge-token }}" }
    files = [
      { path = "tenants/{{ parameters.customer }}.json", content = { cluster = "{{ recommendations.target.name }}" } },
      { path = "README.md", content = "Newest: {{ parameters.customer }}" },
    ]
  }
}
`

// onboarding is a catalog whose Action opens pull requests in a repository of its own.
type onboarding struct {
	*workspace
	repo *forgetest.Repo
}

func newOnboarding(t *testing.T, owner *forgetest.User, address string) onboarding {
	w, catalog := plainWorkspace(t)
	w.env = map[string]string{
		"TERRANTULA_CATALOG": catalog, "TERRANTULA_ENCRYPTION_KEY": base64.StdEncoding.EncodeToString(make([]byte, 32)),
	}
	repo := owner.CreateRepo(filepath.Base(t.Name()))
	w.run("apply", "-auto-approve", w.write("main.hcl", fmt.Sprintf(onboardingBlueprint, address, repo)))
	w.run("secrets", "set-value", "forge-token", "-value", owner.Token)
	return onboarding{w, owner.Repo(repo)}
}

func onboardArgs(customer string) []string {
	return []string{"actions", "run", "OnboardTenant", "-param", "customer=" + customer, "-auto-approve"}
}

// start runs the Action, and returns the run's id and the number of its pull request.
func (o onboarding) start(customer string) (id string, number int) {
	o.t.Helper()
	run := o.json(onboardArgs(customer)...)
	id = run.Get("id").Scalar()
	number, _ = run.Get("metadata").Get("number").AsInt()
	if !run.Get("status").Equal(value.Text("running")) || number == 0 {
		o.t.Fatalf("got %s, want a run that waits for its pull request", run)
	}
	o.expectTenant(customer, "pending")
	return id, number
}

func (o onboarding) expectRun(id, status string) {
	o.t.Helper()
	if run := o.json("runs", "show", id); !run.Get("status").Equal(value.Text(status)) {
		o.t.Fatalf("got %s, want a run that is %s", run, status)
	}
}

func (o onboarding) expectTenant(name, state string) {
	o.t.Helper()
	entities := o.json("entities", "list")
	for _, entity := range entities.Elements() {
		if entity.Get("name").Equal(value.Text(name)) && entity.Get("state").Equal(value.Text(state)) {
			return
		}
	}
	o.t.Fatalf("%s is not %s in %s", name, state, entities)
}

func (o onboarding) expectFiles(branch, customer string) {
	o.t.Helper()
	readme, text := o.repo.Read(branch, "README.md"), o.repo.Read(branch, "tenants/"+customer+".json")
	if tenant, err := value.ParseJSON(text); err != nil || !tenant.Get("cluster").Equal(value.Text("one")) ||
		readme != "Newest: "+customer {
		o.t.Fatalf("%s has %q and %q", branch, readme, text)
	}
}

func TestIntegrationActionsOnGitea(t *testing.T) {
	server := forgetest.StartGitea(t)
	owner := server.CreateUser("acme")

	t.Run("merged", func(t *testing.T) {
		o := newOnboarding(t, owner, server.URL)
		id, number := o.start("x")
		o.expectFiles("onboard/x", "x")
		o.run("runs", "sync")
		o.expectRun(id, "running")
		o.repo.Merge(number)
		o.run("runs", "sync")
		o.expectRun(id, "succeeded")
		o.expectTenant("x", "active")
		if strings.Contains(o.read("catalog.db"), owner.Token) {
			t.Error("the catalog holds the token in the clear")
		}
	})

	t.Run("closed", func(t *testing.T) {
		o := newOnboarding(t, owner, server.URL)
		id, number := o.start("x")
		if _, stderr, code := o.try(onboardArgs("y")...); code != 1 || !strings.Contains(stderr, "tenant-count") ||
			len(o.repo.Pulls("onboard/y")) != 0 {
			t.Fatalf("a run without room: exit code %d\n%s", code, stderr)
		}
		o.repo.Close(number)
		o.run("runs", "sync")
		o.expectRun(id, "failed")
		o.expectTenant("x", "failed")

		// The place is free again, and so is the branch's name.
		if _, again := o.start("x"); again == number || !o.repo.IsOpen(again) || o.repo.Ahead("onboard/x") != 1 {
			t.Errorf("the second run has #%d, want a new request with one commit", again)
		}
	})

	t.Run("cancelled", func(t *testing.T) {
		o := newOnboarding(t, owner, server.URL)
		id, number := o.start("x")
		o.run("runs", "cancel", id)
		o.expectRun(id, "cancelled")
		if o.repo.IsOpen(number) {
			t.Error("the pull request is still open")
		}
		o.start("y")
	})

	t.Run("edited", func(t *testing.T) {
		const variables = "password = \"CANARY\"\r\napps = {\r\n  a0 = %q # first\r\n  a1 = %q\r\n}\r\n"
		name := owner.CreateRepo("edited")
		repo := owner.Repo(name)
		repo.Write("apps.tfvars", fmt.Sprintf(variables, "old", "old"))
		repo.Write("old/a0.json", "{}")
		w := drainWorkspace(t, "least-loaded", fmt.Sprintf(filesTrigger, server.URL, name, `
      { path = "apps.tfvars", set = { "/apps/{{ entity.name }}" = "{{ recommendations.host.name }}" } },
      { path = "old/{{ entity.name }}.json", delete = true },`))
		w.run("secrets", "set-value", "token", "-value", owner.Token)
		w.refused(`"old/a1.json"`, append(drain, "-limit", "2")...)
		repo.Write("old/a1.json", "{}")
		w.expectTally("running=2", w.json(append(drain, "-limit", "2")...), "status")
		if got := repo.Read("move", "apps.tfvars"); got != fmt.Sprintf(variables, "h1", "h2") ||
			repo.Has("move", "old/a0.json") || repo.Has("move", "old/a1.json") || repo.Ahead("move") != 1 {
			t.Errorf("the branch has %q, a deleted file, or several commits", got)
		}

		repo.Write("apps.tfvars", fmt.Sprintf(variables, "elsewhere", "old"))
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(200 * time.Millisecond) {
			if stdout, _, _ := w.try("runs", "sync"); strings.Contains(stdout, "conflicts with its base") {
				break
			} else if time.Now().After(deadline) {
				t.Fatalf("the runs do not report the conflict:\n%s", stdout)
			}
		}
		if strings.Contains(w.read("catalog.db"), "CANARY") {
			t.Error("the catalog holds a line of the repository")
		}
	})

	for name, c := range map[string]struct {
		holds   func(*http.Request) bool
		deliver bool
	}{
		"killed-before-the-request": {func(*http.Request) bool { return true }, false},
		"killed-after-the-request": {func(r *http.Request) bool {
			return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/pulls")
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			address, held := holdingProxy(t, server.URL, c.holds, c.deliver)
			o := newOnboarding(t, owner, address)
			o.killAt(held, onboardArgs("x")...)
			if opened := len(o.repo.Pulls("onboard/x")) == 1; opened != c.deliver {
				t.Fatalf("at the kill, a request exists: %t", opened)
			}
			o.run("runs", "sync")
			numbers := o.repo.Pulls("onboard/x")
			if len(numbers) != 1 || o.repo.Ahead("onboard/x") != 1 {
				t.Fatalf("got the requests %v, want one with one commit", numbers)
			}
			o.expectFiles("onboard/x", "x")
			o.repo.Merge(numbers[0])
			o.run("runs", "sync")
			o.expectTenant("x", "active")
		})
	}
}

// killAt runs a real process, and kills it when moment is closed.
func (o onboarding) killAt(moment <-chan struct{}, args ...string) {
	var output strings.Builder
	process := exec.Command("terrantula", args...)
	process.Dir, process.Stdout, process.Stderr = o.dir, &output, &output
	for name, val := range o.env {
		process.Env = append(process.Env, name+"="+val)
	}
	if err := process.Start(); err != nil {
		o.t.Fatal(err)
	}
	exited := make(chan error)
	go func() { exited <- process.Wait() }()
	select {
	case err := <-exited:
		o.t.Fatalf("it ended before it could be killed: %v\n%s", err, &output)
	case <-moment:
		_ = process.Process.Kill()
		o.t.Log("killed:", <-exited)
	}
}

// holdingProxy passes requests on, but never answers the first that holds picks. That one
// reaches the server only if deliver is set; then held is closed.
func holdingProxy(
	t *testing.T, server string, holds func(*http.Request) bool, deliver bool,
) (address string, held <-chan struct{}) {
	target, err := url.Parse(server)
	if err != nil {
		t.Fatal(err)
	}
	forward, holding := httputil.NewSingleHostReverseProxy(target), make(chan struct{})
	var used atomic.Bool
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !holds(r) || used.Swap(true) {
			forward.ServeHTTP(w, r)
			return
		}
		if deliver {
			forward.ServeHTTP(httptest.NewRecorder(), r)
		}
		_, _ = io.Copy(io.Discard, r.Body) // a hang-up is noticed only after the body
		close(holding)
		<-r.Context().Done()
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL, holding
}

// sharedPullRequest takes the forge's address, the repository and the branch.
const sharedPullRequest = `trigger "pull-request" {
    forge   = "gitea"
    api_url = %q
    repo    = %q
    branch  = %q
    title   = "Move {{ entity.name }}"
    auth    = { token = "{{ secrets.token }}" }
    files   = [{ path = "apps/{{ entity.name }}", content = "{{ recommendations.host.name }}" }]
  }`

func TestIntegrationBatchesOnGitea(t *testing.T) {
	server := forgetest.StartGitea(t)
	owner := server.CreateUser("acme")
	setUp := func(t *testing.T, address, branch string) onboarding {
		repo := owner.CreateRepo(filepath.Base(t.Name()))
		w := drainWorkspace(t, "least-loaded", fmt.Sprintf(sharedPullRequest, address, repo, branch))
		w.run("secrets", "set-value", "token", "-value", owner.Token)
		return onboarding{w, owner.Repo(repo)}
	}

	t.Run("killed", func(t *testing.T) {
		address, held := holdingProxy(t, server.URL, func(r *http.Request) bool {
			return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/pulls")
		}, true)
		o := setUp(t, address, "move/{{ entity.name }}")
		o.killAt(held, drain...)
		o.expectTally("pending=9", o.json("runs", "list"), "status")
		o.expectTally("1=9", o.json("runs", "sync"), "metadata", "number")
		if len(o.repo.Pulls("move/a0")) != 1 || o.repo.Ahead("move/a0") != 1 || o.repo.Read("move/a0", "apps/a8") != "h3" {
			t.Fatal("want one request, with one commit that has every run's file")
		}
		o.repo.Merge(1)
		o.expectTally("succeeded=9", o.json("runs", "sync"), "status")
		o.expectTally("h1=3 h2=3 h3=3", o.json("relationships", "list"), "to")
	})

	t.Run("cancelled-and-closed", func(t *testing.T) {
		o := setUp(t, server.URL, "move")
		first := o.json(append(drain, "-limit", "4")...)
		o.refused(`the branch "move" of acme/cancelled-and-closed`, drain...)
		cancelled := o.json("runs", "cancel", first.Index(2).Get("id").Scalar())
		if got := cancelled.Get("sharedWith").String(); got != `["a0","a1","a3"]` || o.repo.IsOpen(1) {
			t.Fatalf("cancelled with %s; the request is open: %t", got, o.repo.IsOpen(1))
		}
		o.expectTally("2=9", o.json(drain...), "metadata", "number")
		o.repo.Close(2)
		o.run("runs", "sync")
		o.expectTally("cancelled=4 failed=9", o.json("runs", "list"), "status")
		o.expectTally("active=9", o.json("entities", "list", "-entity-type", "App"), "state")
		o.expectTally("running=9", o.json(drain...), "status")
	})
}
