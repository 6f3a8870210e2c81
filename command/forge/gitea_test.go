//go:build integration

package forge_test

import (
	"errors"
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
