//go:build integration

package command_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"code.gitea.io/sdk/gitea"

	"terrantula/command/forge/forgetest"
)

func TestIntegrationPlanCommentsOnGitea(t *testing.T) {
	server := forgetest.StartGitea(t)
	author, robot := server.CreateUser("acme"), server.CreateUser("robot")
	repo := author.CreateRepo("infra")
	const blueprint = `entity_type "Tenant" {}` + "\n"
	number := author.OpenPullRequest(repo, "tenants", "main.hcl", blueprint)

	w := &workspace{t: t, dir: t.TempDir()}
	event := filepath.Join(t.TempDir(), "event.json")
	if err := os.WriteFile(event, fmt.Appendf(nil, `{"pull_request": {"number": %d}}`, number), 0o600); err != nil {
		t.Fatal(err)
	}
	plan := func(number int, content string, args ...string) *gitea.Comment {
		t.Helper()
		w.write("main.hcl", content)
		process := exec.CommandContext(t.Context(), "terrantula", append([]string{"plan", "-comment"}, args...)...)
		process.Dir, process.Env = w.dir, []string{
			"GITEA_ACTIONS=true", "GITHUB_ACTIONS=true", "GITHUB_API_URL=" + server.URL + "/api/v1",
			"GITHUB_REPOSITORY=" + repo, "GITHUB_EVENT_PATH=" + event, "GITHUB_TOKEN=" + robot.Token,
		}
		output, err := process.CombinedOutput()
		comments := robot.Comments(repo, number)
		if err != nil || len(comments) != 1 || strings.Contains(string(output), robot.Token) {
			t.Fatalf("got %v and %d comments, want one and no token in:\n%s", err, len(comments), output)
		}
		return comments[0]
	}

	// A plan on another pull request yields a body with the marker, to be copied ahead of ours.
	other := author.OpenPullRequest(repo, "other", "other.hcl", blueprint)
	copied := plan(other, blueprint, "-pr", fmt.Sprint(other)).Body
	author.Comment(repo, number, copied)
	for range 55 { // a page has at most 50
		author.Comment(repo, number, "Looks fine.")
	}

	first := plan(number, blueprint)
	second := plan(number, blueprint+`entity "Tenant" "newcomer" {}`)
	if second.ID != first.ID || strings.Contains(first.Body, "newcomer") || !strings.Contains(second.Body, "newcomer") {
		t.Errorf("comment %d:\n%s\nbecame comment %d:\n%s", first.ID, first.Body, second.ID, second.Body)
	}
	if theirs := author.Comments(repo, number); len(theirs) != 56 || theirs[0].Body != copied {
		t.Error("another user's comments were touched")
	}
}
