//go:build integration

package forge_test

import (
	"errors"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"terrantula/command/forge"
	"terrantula/command/forge/forgetest"
)

func TestIntegrationGitea(t *testing.T) {
	server := forgetest.StartGitea(t)
	owner, robot := server.CreateUser("acme"), server.CreateUser("robot")
	repo := owner.CreateRepo("infra")
	number := owner.OpenPullRequest(repo, "change", "main.hcl", "# empty\n")
	overrides := forge.Overrides{Forge: forge.Gitea, URL: server.URL, Repo: repo, Number: number}
	try := func(token, text string) (forge.Outcome, error) {
		return newRun(t, overrides, token).Comment(t.Context(), nil, marker, marker+text)
	}
	least := robot.CreateToken("write:issue", "read:user")
	post := func(text string, want forge.Outcome) int64 {
		t.Helper()
		outcome, err := try(least, text)
		comments := robot.Comments(repo, number)
		if err != nil || outcome != want || len(comments) != 1 || comments[0].Body != marker+text {
			t.Fatalf("got %q, %v and %d comments; want %q and one with the text", outcome, err, len(comments), want)
		}
		return comments[0].ID
	}

	first := post("\r\none \n", forge.Created)
	post("\r\none \n", forge.Unchanged)
	robot.Comment(repo, number, marker+"left by a race")
	if post(strings.Repeat("x", 65_536-len(marker)), forge.Updated) != first {
		t.Error("the oldest comment was not the one kept")
	}

	if _, err := try(robot.CreateToken("read:issue", "read:user"), "two"); !errors.Is(err, forge.ErrForbidden) {
		t.Errorf("a token that only reads: got %v, want ErrForbidden", err)
	}
	_, err := try(robot.CreateToken("write:issue"), "two")
	expectError(t, err, "whose token", "read:user")
	if errors.Is(err, forge.ErrForbidden) {
		t.Error("a token without read:user passes for a fork's")
	}
	_, err = try("wrong", "two")
	expectError(t, err, "401", "GITEA_TOKEN")
}

func TestIntegrationProposalsOnGitea(t *testing.T) {
	server := forgetest.StartGitea(t)
	owner := server.CreateUser("acme")
	name := owner.CreateRepo("infra")
	access := forge.Proposal{Forge: forge.Gitea, APIURL: server.URL, Repo: name, Token: owner.CreateToken("write:repository")}
	testProposals(t, owner.Repo(name), access)

	t.Run("a request beyond the first page", func(t *testing.T) {
		paged := access
		paged.Transport = transport(func(r *http.Request) (*http.Response, error) {
			r.URL.RawQuery = strings.Replace(r.URL.RawQuery, "limit=50", "limit=4", 1)
			return http.DefaultTransport.RoundTrip(r)
		})
		expectState(t, propose(paged, "onboard/a#ë", "r2"), 2, forge.PullMerged)
		open(t, owner.Repo(name), propose(paged, "paged", "p1"))
	})

	t.Run("an executable file stays so", func(t *testing.T) {
		dir := t.TempDir()
		git := func(args ...string) string {
			settings := []string{"-C", dir, "-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "http.extraHeader=Authorization: token " + access.Token}
			output, err := exec.Command("git", append(settings, args...)...).CombinedOutput()
			if err != nil {
				t.Fatalf("git %s: %v\n%s", args, err, output)
			}
			return string(output)
		}
		git("clone", server.URL+"/"+name+".git", ".")
		git("update-index", "--chmod=+x", "README.md")
		git("commit", "-m", "Make it executable")
		git("push")
		open(t, owner.Repo(name), propose(access, "executable", "x1"))
		git("fetch")
		if entry := git("ls-tree", "origin/executable", "README.md"); !strings.HasPrefix(entry, "100755") {
			t.Errorf("got %s", entry)
		}
	})

	t.Run("a token that only reads", func(t *testing.T) {
		access.Token = owner.CreateToken("read:repository")
		expectRefusal(t, propose(access, "denied", "d1"), "403", "write:repository")
	})
}
