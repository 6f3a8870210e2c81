package command_test

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"terrantula/config/value"
	"terrantula/state"
	"terrantula/state/bolt"
	"terrantula/state/s3/s3test"
)

// frozen is the directory of one released format: see fixtures/formats/README.md.
type frozen string

func frozenFormats(t *testing.T) (formats []frozen) {
	directories, _ := filepath.Glob("../fixtures/formats/[1-9]*") // the pattern is valid
	if len(directories) == 0 {
		t.Fatal("fixtures/formats holds no catalog")
	}
	for _, directory := range directories {
		formats = append(formats, frozen(directory))
	}
	return formats
}

func (f frozen) version() string { return filepath.Base(string(f)) }

func (f frozen) path(name string) string { return filepath.Join(string(f), name) }

func (f frozen) read(t *testing.T, name string) string {
	content, err := os.ReadFile(f.path(name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func (f frozen) credential(t *testing.T, name string) string {
	for line := range strings.Lines(f.read(t, "credentials.txt")) {
		if token, found := strings.CutPrefix(line, name+" "); found {
			return strings.TrimSpace(token)
		}
	}
	t.Fatalf("there is no credential %q", name)
	return ""
}

// restored is a fresh copy of a frozen catalog in one of the stores.
type restored struct {
	location string
	env      map[string]string  // what else a command needs in order to reach it
	store    func() state.Store // to read what it now holds
	content  func() string      // all that it now holds, as it is stored
}

type restorer func(*testing.T, frozen) restored

func (r restored) workspace(t *testing.T) *workspace {
	env := map[string]string{"TERRANTULA_CATALOG": r.location, "TERRANTULA_ENCRYPTION_KEY": testKey}
	maps.Copy(env, r.env)
	return &workspace{t: t, dir: t.TempDir(), env: env}
}

func restoreFile(t *testing.T, f frozen) restored {
	w, path := plainWorkspace(t)
	w.write("catalog.db", f.read(t, "catalog.db"))
	return restored{
		location: path,
		store:    func() state.Store { return bolt.New(path, bolt.Options{}) },
		content:  func() string { return w.read("catalog.db") },
	}
}

func restoreObject(t *testing.T, f frozen) restored { return newS3Workspace(t).restore(f) }

func (w *s3Workspace) restore(f frozen) restored {
	content := strings.NewReader(f.read(w.t, "catalog.db"))
	_, err := w.Backend.PutObject(s3test.Bucket, "catalog.db", map[string]string{}, content, content.Size(), nil)
	if err != nil {
		w.t.Fatal(err)
	}
	r := restored{location: s3Catalog, env: awsVariables(), content: func() string { return string(w.object()) }}
	r.store = func() state.Store { return bolt.New(w.files.write("download.db", r.content()), bolt.Options{}) }
	return r
}

// awsVariables returns those that newS3Workspace has set.
func awsVariables() map[string]string {
	env := map[string]string{}
	for _, variable := range os.Environ() {
		if name, val, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			env[name] = val
		}
	}
	return env
}

func TestFrozenFiles(t *testing.T) { testFrozenCatalogs(t, restoreFile) }

func TestFrozenFilesInS3(t *testing.T) { testFrozenCatalogs(t, restoreObject) }

func testFrozenCatalogs(t *testing.T, restore restorer) {
	for _, f := range frozenFormats(t) {
		t.Run(f.version()+"/records", func(t *testing.T) {
			catalog := restore(t, f)
			expectFrozenRecords(t, f, catalog.store())
			w := catalog.workspace(t)
			backup := filepath.Join(w.dir, "backup.db")
			expectOutput(w, "Copied 2 projects", "catalog", "copy", backup)
			expectFrozenRecords(t, f, bolt.New(backup, bolt.Options{}))
		})
		t.Run(f.version()+"/migration", func(t *testing.T) { testMigration(t, f, restore(t, f)) })
		for name, use := range map[string]func(*testing.T, frozen, *workspace){
			"tokens and runs": useFrozenTokens,
			"secrets":         useFrozenSecrets,
			"history":         useFrozenHistory,
			"drift":           useFrozenEvents,
			"saved plan":      useFrozenPlan,
		} {
			t.Run(f.version()+"/"+name, func(t *testing.T) {
				w := restore(t, f).workspace(t)
				expectOutput(w, "sound: 2 projects", "catalog", "check")
				use(t, f, w)
				w.run("catalog", "check")
			})
		}
	}
}

func expectOutput(w *workspace, want string, args ...string) {
	w.t.Helper()
	if got := w.run(args...); !strings.Contains(got, want) {
		w.t.Errorf("%v: want %q in:\n%s", args, want, got)
	}
}

func variables(env map[string]string) (list []string) {
	for name, val := range env {
		list = append(list, name+"="+val)
	}
	return list
}

// useFrozenTokens gives the server no host to reach, so the unfinished runs send nothing.
func useFrozenTokens(t *testing.T, f frozen, local *workspace) {
	server := startServer(t, variables(local.env), "-state-root", local.dir)
	defer server.stop(t)
	as := func(name string) *workspace {
		return &workspace{
			t:   t,
			dir: local.dir,
			env: map[string]string{"TERRANTULA_CATALOG": server.url, "TERRANTULA_TOKEN": f.credential(t, name)},
		}
	}
	for _, name := range []string{"owner", "ci", "member", "viewer", "pull-requests"} {
		expectOutput(as(name), "globex", "entities", "list")
	}
	expectOutput(as("staging"), "acme", "entities", "list", "-env", "staging")
	as("staging").refused("staging", "entities", "list")
	as("viewer").refused("apply:write", "plan", f.path("next.hcl"))
	as("pull-requests").run("plan", f.path("next.hcl"))
	as("pull-requests").refused("plan", "apply", "-auto-approve", f.path("next.hcl"))

	for _, run := range as("ci").json("runs", "list").Elements() {
		if run.Get("entityName").Scalar() == "wonka" {
			url := server.url + "/default/default/envs/default/action-runs/" + run.Get("id").Scalar() + "/callback"
			if status := callBack(t, value.Object().With("url", value.Text(url)), f.credential(t, "callback"),
				`{"status": "succeeded"}`); status != http.StatusOK {
				t.Errorf("the callback of the running run got %d", status)
			}
		}
	}
	expectOutput(as("ci"), `"state": "active"`, "entities", "get", "Tenant", "wonka", "-json")
}

func useFrozenSecrets(t *testing.T, _ frozen, w *workspace) {
	r := newReceiver(t)
	w.run("apply", "-auto-approve", w.write("ping.hcl", fmt.Sprintf(`
		action "Ping" {
			entity_type = entity_type.Tenant
			operation "transition-entity" {}
			trigger "webhook" {
				url  = %q
				auth = { type = "bearer", token = "{{ secrets.hook }}" }
			}
		}`, r.URL)))
	for i, env := range []string{"default", "staging"} {
		w.run("actions", "run", "Ping", "-entity", "acme", "-env", env, "-auto-approve")
		if got := r.requests[i].Header.Get("Authorization"); got != "Bearer dummy-"+env {
			t.Errorf("in %s, the secret opens as %q", env, got)
		}
	}
}

func useFrozenHistory(_ *testing.T, _ frozen, w *workspace) {
	expectOutput(w, "9007199254740993", "history", "2")
	w.refused("compact", "history", "1")
	w.run("rollback", "13", "-auto-approve") // over a move and a deletion
	expectOutput(w, "globex.eu", "entities", "list")
	expectOutput(w, "initech", "relationships", "list")
}

func useFrozenEvents(t *testing.T, _ frozen, w *workspace) {
	w.refused("reverts-accepted-drift", "plan", "-json", "-fail-on", "reverts-accepted-drift",
		w.write("use1.hcl", `entity "Cluster" "use1" { properties = { region = "us-east-1", version = "1.30" } }`))
	const terraform = `{"version": 4, "resources": [{"mode": "managed", "type": "aws_eks_cluster", "name": "fleet", "instances": [{"attributes":
		{"name": "euw1", "fleet": "prod", "version": "1.31", "tags": {"Owner": "data", "aws:id": "2"}}}]}]}`
	if scan := w.json("drift", "scan", "-state",
		w.write("prod.tfstate",
			terraform)); scan.Get("opened").Scalar() != "0" || scan.Get("refreshed").Scalar() != "2" {
		t.Errorf("a scan by the stored source does not find the stored events: %s", scan)
	}
	expectOutput(w, `"platform" -> "data"`, "drift", "accept", "-all", "-entity", "euw1")
}

func useFrozenPlan(_ *testing.T, f frozen, w *workspace) {
	plan := f.path("saved.plan")
	expectOutput(w, "account = 9007199254740995", "show", plan)
	expectOutput(w, "Plan: 3 to add, 1 to change, 2 to destroy.", "show", plan)
	expectOutput(w, "3 added, 1 changed, 2 destroyed", "apply", plan)
	expectOutput(w, "No changes.", "plan", f.path("next.hcl"))
	w.refused("stale", "apply", plan)
}
