package forgetest

import (
	"encoding/base64"
	"fmt"
	"strings"

	"code.gitea.io/sdk/gitea"
)

// User is an account on a Gitea. Its methods take a repository as OWNER/NAME, and fail the test on an error.
type User struct {
	Name   string
	Token  string        // has every scope
	Client *gitea.Client // uses Token

	server *Gitea
	tokens int
}

const password = "only-for-tests"

// CreateUser adds a user who is no administrator.
func (g *Gitea) CreateUser(name string) *User {
	g.t.Helper()
	g.run("admin", "user", "create", "--username", name, "--password", password,
		"--email", name+"@example.test", "--must-change-password=false")
	u := &User{Name: name, server: g}
	u.Token = u.CreateToken(gitea.AccessTokenScopeAll)
	var err error
	u.Client, err = gitea.NewClient(g.URL, gitea.SetToken(u.Token))
	g.check(err)
	return u
}

// CreateToken returns another token, with only these scopes.
func (u *User) CreateToken(scopes ...gitea.AccessTokenScope) string {
	u.server.t.Helper()
	client, err := gitea.NewClient(u.server.URL, gitea.SetBasicAuth(u.Name, password))
	u.server.check(err)
	u.tokens++
	token, _, err := client.CreateAccessToken(
		gitea.CreateAccessTokenOption{Name: fmt.Sprint("token-", u.tokens), Scopes: scopes})
	u.server.check(err)
	return token.Token
}

// CreateRepo adds a public repository with one commit on main, and returns it as OWNER/NAME.
func (u *User) CreateRepo(name string) string {
	u.server.t.Helper()
	repo, _, err := u.Client.CreateRepo(
		gitea.CreateRepoOption{Name: name, AutoInit: true, Readme: "Default", DefaultBranch: "main"})
	u.server.check(err)
	return repo.FullName
}

// OpenPullRequest proposes a new file for main on a new branch, and returns the pull request's number.
func (u *User) OpenPullRequest(repo, branch, path, content string) int {
	u.server.t.Helper()
	owner, name, _ := strings.Cut(repo, "/")
	_, _, err := u.Client.CreateFile(owner, name, path, gitea.CreateFileOptions{
		FileOptions: gitea.FileOptions{BranchName: "main", NewBranchName: branch},
		Content:     base64.StdEncoding.EncodeToString([]byte(content)),
	})
	u.server.check(err)
	request, _, err := u.Client.CreatePullRequest(owner, name,
		gitea.CreatePullRequestOption{Base: "main", Head: branch, Title: "Add " + path})
	u.server.check(err)
	return int(request.Index)
}

// Comment adds a comment to a pull request.
func (u *User) Comment(repo string, number int, body string) {
	u.server.t.Helper()
	owner, name, _ := strings.Cut(repo, "/")
	_, _, err := u.Client.CreateIssueComment(owner, name, int64(number), gitea.CreateIssueCommentOption{Body: body})
	u.server.check(err)
}

// Comments returns the comments that this user has written on a pull request, oldest first.
func (u *User) Comments(repo string, number int) []*gitea.Comment {
	u.server.t.Helper()
	owner, name, _ := strings.Cut(repo, "/")
	all, _, err := u.Client.ListIssueComments(owner, name, int64(number),
		gitea.ListIssueCommentOptions{ListOptions: gitea.ListOptions{Page: -1}})
	u.server.check(err)
	var own []*gitea.Comment
	for _, comment := range all {
		if comment.Poster.UserName == u.Name {
			own = append(own, comment)
		}
	}
	return own
}
