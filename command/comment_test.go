package command_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
)

// pullRequest stands in for one on GitHub. The forge package tests paging, authors and retries.
type pullRequest struct {
	sync.Mutex
	bodies []string
	refuse int // the status of every write, if set
}

func (p *pullRequest) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.Lock()
	defer p.Unlock()
	var sent struct{ Body string }
	_ = json.NewDecoder(r.Body).Decode(&sent)
	comment := func(i int) map[string]any {
		return map[string]any{"id": i + 1, "body": p.bodies[i], "user": map[string]any{"login": "bot", "id": 1}}
	}
	var reply any
	switch {
	case r.URL.Path == "/user":
		reply = map[string]any{"login": "bot", "id": 1}
	case r.Method == http.MethodGet:
		all := []any{}
		for i := range p.bodies {
			all = append(all, comment(i))
		}
		reply = all
	case p.refuse != 0:
		w.WriteHeader(p.refuse)
	case r.Method == http.MethodPost:
		p.bodies = append(p.bodies, sent.Body)
		reply = comment(len(p.bodies) - 1)
	default:
		i := int(r.URL.Path[len(r.URL.Path)-1] - '1')
		p.bodies[i] = sent.Body
		reply = comment(i)
	}
	_ = json.NewEncoder(w).Encode(reply)
}

func TestComments(t *testing.T) {
	w, _ := plainWorkspace(t)
	pr := &pullRequest{}
	server := httptest.NewServer(pr)
	defer server.Close()
	w.env = map[string]string{
		"GITHUB_ACTIONS":      "true",
		"GITHUB_API_URL":      server.URL,
		"GITHUB_REPOSITORY":   "acme/infra",
		"GITHUB_TOKEN":        "CANARY",
		"GITHUB_WORKSPACE":    w.dir,
		"GITHUB_EVENT_PATH":   w.write("event.txt", `{"pull_request": {"number": 7}}`),
		"GITHUB_STEP_SUMMARY": w.write("summary.md", ""),
	}
	blueprint := w.write("fleet/a,b.hcl",
		`entity_type "T" {}`+"\n"+`entity "T" "a" { properties = { p = "::warning::x\n##[error]y\nold" } }`)
	step := func(wantCode int, wantBodies []string, args ...string) string {
		t.Helper()
		stdout, stderr, code := w.try(append(args, "-comment")...)
		if code != wantCode || len(pr.bodies) != len(wantBodies) || strings.Contains(stdout+stderr, "CANARY") {
			t.Fatalf("%v: exit code %d, %d comments\n%s", args, code, len(pr.bodies), stderr)
		}
		for i, want := range wantBodies {
			if !strings.Contains(pr.bodies[i], want) {
				t.Fatalf("%v: comment %d lacks %q:\n%s", args, i, want, pr.bodies[i])
			}
		}
		return stdout + stderr
	}

	step(2, []string{"Plan: 2 to add"}, "plan", blueprint, "-detailed-exitcode")
	step(0, []string{"Apply complete: 2 added"}, "apply", blueprint, "-auto-approve")

	w.write("fleet/a,b.hcl", `entity "T" "a" { properties = { p = "::warning::x\n##[error]z\nold" } }`)
	for _, format := range []string{"text", "json", "markdown"} {
		if output := step(0, []string{"1 to change"},
			"plan", blueprint, "-format", format); regexp.MustCompile(`(?m)^\s*::warning::x|##\[`).MatchString(output) {
			t.Errorf("a value can act as a workflow command:\n%s", output)
		}
	}

	w.write("fleet/a,b.hcl", "\n"+`entity "Tt" "100%" {}`)
	if output := step(1, []string{"Plan failed"}, "plan", blueprint); !strings.Contains(output,
		"\n::error file=fleet/a%2Cb.hcl,line=2,") {
		t.Errorf("there is no annotation:\n%s", output)
	}
	step(1, []string{"is not a Terrantula catalog"},
		"plan", "-delete", "cell.x", "-catalog", filepath.Join(w.dir, "event.txt"))
	step(1, []string{"Plan failed", "Drift scan failed"}, "drift", "scan")
	step(0, []string{"Plan failed", "Drift scan failed", "No changes"},
		"plan", "-delete", "cell.x", "-comment-key", "--> x")
	if summary := w.read("summary.md"); strings.Count(summary, "### ") != 9 {
		t.Errorf("the step summary is:\n%s", summary)
	}

	kept := []string{"Plan failed", "Drift scan failed", "No changes"}
	pr.refuse = http.StatusForbidden
	step(0, kept, "plan", "-delete", "cell.x")
	pr.refuse = http.StatusUnprocessableEntity
	if output := step(1, kept, "plan", "-delete", "cell.x"); !strings.HasPrefix(output, "No changes.") {
		t.Errorf("the plan was not printed:\n%s", output)
	}
	w.write("event.txt", "{}")
	if output := step(0, kept, "plan", "-delete", "cell.x"); !strings.Contains(output, "not a pull request") {
		t.Errorf("there is no warning:\n%s", output)
	}
}

func TestCommentIfChanged(t *testing.T) {
	w, _ := plainWorkspace(t)
	pr := &pullRequest{}
	server := httptest.NewServer(pr)
	defer server.Close()
	w.env = map[string]string{"GITHUB_TOKEN": "token"}
	blueprint := func(size string) string {
		return w.write("main.hcl", `
			entity_type "T" {
			  rule "small" { condition = self.properties.size == "small" }
			}
			entity "T" "a" { properties = { size = "small", note = "`+size+`" } }`)
	}
	scan := func(size string) []string {
		return []string{"drift", "scan", "-map", "t=T", "-state", w.write("s.tfstate", `{"version": 4, "resources": [
			{"mode": "managed", "type": "t", "name": "a", "instances": [{"attributes": {"size": "`+size+`"}}]}]}`)}
	}
	step := func(comments int, last string, args ...string) {
		t.Helper()
		_, stderr, _ := w.try(append(args,
			"-comment-if-changed", "-forge", "github", "-forge-url", server.URL, "-repo", "acme/infra", "-pr", "7")...)
		if len(pr.bodies) != comments || comments > 0 && !strings.Contains(pr.bodies[comments-1], last) {
			t.Fatalf("%v: got %q, want %d comments and %q\n%s", args, pr.bodies, comments, last, stderr)
		}
	}
	w.run("apply", blueprint("old"), "-auto-approve")
	step(0, "", "plan", blueprint("old"))
	step(0, "", "apply", blueprint("old"), "-auto-approve")
	step(0, "", "audit")
	step(0, "", scan("small")...)
	step(1, "1 to change", "plan", blueprint("new"))
	step(1, "No changes", "plan", blueprint("old"))
	step(2, `"small" -> "large"`, scan("large")...)
	w.run("drift", "accept", "-all", "-force")
	step(3, "Not met", "audit")
	step(4, "Plan failed", "plan", "missing.hcl", "-comment-key", "other")
}
