package command_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// filesTrigger takes the forge's address, the repository and the files.
const filesTrigger = `trigger "pull-request" {
    forge   = "gitea"
    api_url = %q
    repo    = %q
    branch  = "move"
    auth    = { token = "{{ secrets.token }}" }
    files   = [%s]
  }`

// readOnlyForge serves the files of a branch "main" as Gitea does, and refuses everything else.
func readOnlyForge(t *testing.T, files map[string]string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		route, path, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/api/v1/repos/acme/infra/"), "/")
		content, exists := files[path]
		switch {
		case r.URL.Path == "/api/v1/repos/acme/infra":
			fmt.Fprint(w, `{"default_branch": "main"}`)
		case route == "branches":
			fmt.Fprint(w, `{"commit": {"id": "c"}}`)
		case route == "contents" && exists:
			fmt.Fprint(w, `{"type": "file", "sha": "b"}`)
		case route == "raw" && exists:
			fmt.Fprint(w, content)
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestThePreviewOfFiles(t *testing.T) {
	address := readOnlyForge(t, map[string]string{
		"apps.tfvars": "password = \"CANARY\"\napps = {\n  a0 = \"old\" # first\n  a1 = \"old\"\n}\n",
		"old.tfvars":  "password = \"CANARY\"\n",
		"whole.txt":   "same\nlost\n",
	})
	with := func(address, files string) *workspace {
		w := drainWorkspace(t, "least-loaded", fmt.Sprintf(filesTrigger, address, "acme/infra", files))
		w.run("secrets", "set-value", "token", "-value", "dummy")
		return w
	}
	expect := func(w *workspace, want string, args ...string) {
		t.Helper()
		stdout, stderr, code := w.try(append([]string{"actions", "run", "Move", "-dry-run"}, args...)...)
		if code != 0 || !strings.Contains(stdout, want) || strings.Contains(stdout, "CANARY") {
			t.Errorf("exit code %d, want\n%s\ngot\n%s%s", code, want, stdout, stderr)
		}
	}
	w := with(address, `
      { path = "apps.tfvars", set = { "/apps/{{ entity.name }}" = "{{ recommendations.host.name }}" } },
      { path = "old.tfvars", delete = true },
      { path = "whole.txt", content = "same\n" },`)
	expect(w, `  # apps.tfvars will be changed
  @@ -3,2 +3,2 @@
  -   a0 = "old" # first
  +   a0 = "h1" # first
  -   a1 = "old"
  +   a1 = "h2"

  # old.tfvars will be deleted

  # whole.txt will be changed
  @@ -2 +1,0 @@
  - lost
`, "-where", "true", "-limit", "2")
	files := w.json("actions", "run", "Move", "-entity", "a0", "-dry-run").Get("files")
	for i, want := range []string{"diff path", "deleted path", "content diff path"} {
		if got := strings.Join(files.Index(i).Keys(), " "); got != want {
			t.Errorf("file %d has %s, want %s", i, got, want)
		}
	}

	w = with(address, `{ path = "apps.tfvars", remove = ["/apps/{{ entity.name }}"] }`)
	w.refused(`cannot remove "/apps/a2"`, drain...)
	w.expectTally("", w.json("runs", "list"), "status")

	w = with(address+"/elsewhere", `{ path = "a.json", content = { "{{ entity.name }}" = 1 } }`)
	expect(w, "  +   \"a0\": 1\n  + }\n\nThe base branch could not be read", "-entity", "a0")
}
