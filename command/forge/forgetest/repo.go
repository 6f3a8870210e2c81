package forgetest

import (
	"encoding/base64"
	"net/http"
	"slices"
	"strings"
	"time"

	"code.gitea.io/sdk/gitea"
)

// Repo is a repository as one user works on it. Its methods fail the test on an error.
type Repo struct {
	user        *User
	owner, name string
}

// Repo returns the repository OWNER/NAME.
func (u *User) Repo(repo string) *Repo {
	owner, name, _ := strings.Cut(repo, "/")
	return &Repo{u, owner, name}
}

// Pulls returns the numbers of the pull requests from a branch, in any state, oldest first.
func (r *Repo) Pulls(branch string) (numbers []int) {
	for page := 1; page != 0; {
		options := gitea.ListPullRequestsOptions{State: gitea.StateAll, ListOptions: gitea.ListOptions{Page: page}}
		pulls, response, err := r.user.Client.ListRepoPullRequests(r.owner, r.name, options)
		r.user.server.check(err)
		for _, pull := range pulls {
			if pull.Head.Name == branch {
				numbers = append(numbers, int(pull.Index))
			}
		}
		page = response.NextPage
	}
	slices.Sort(numbers)
	return numbers
}

// IsOpen reports whether a pull request is neither merged nor closed.
func (r *Repo) IsOpen(number int) bool {
	pull, _, err := r.user.Client.GetPullRequest(r.owner, r.name, int64(number))
	r.user.server.check(err)
	return pull.State == gitea.StateOpen
}

// Ahead counts the commits that a branch has and main lacks.
func (r *Repo) Ahead(branch string) int {
	commits, _, err := r.user.Client.ListRepoCommits(r.owner, r.name, gitea.ListCommitOptions{SHA: branch, Not: "main"})
	r.user.server.check(err)
	return len(commits)
}

// Read returns a file's content on a branch.
func (r *Repo) Read(branch, path string) string {
	content, _, err := r.user.Client.GetFile(r.owner, r.name, branch, path)
	r.user.server.check(err)
	return string(content)
}

// Has reports whether a branch exists and has a file.
func (r *Repo) Has(branch, path string) bool {
	_, response, err := r.user.Client.GetContents(r.owner, r.name, branch, path)
	if response != nil && response.StatusCode == http.StatusNotFound {
		return false
	}
	r.user.server.check(err)
	return true
}

// Write creates or replaces a file on main.
func (r *Repo) Write(path, content string) {
	operation := &gitea.ChangeFileOperation{
		Operation: "upload", Path: path, Content: base64.StdEncoding.EncodeToString([]byte(content)),
	}
	options := gitea.ChangeFilesOptions{Branch: "main", Files: []*gitea.ChangeFileOperation{operation}}
	_, _, err := r.user.Client.ChangeFiles(r.owner, r.name, options)
	r.user.server.check(err)
}

// Push points a branch at a commit that adds a file to from, which may be the branch itself.
func (r *Repo) Push(from, branch, path string) {
	_, _, err := r.user.Client.CreateFile(r.owner, r.name, path, gitea.CreateFileOptions{
		FileOptions: gitea.FileOptions{BranchName: from, NewBranchName: branch},
		Content:     base64.StdEncoding.EncodeToString([]byte(path)),
	})
	r.user.server.check(err)
}

// Merge merges a pull request and deletes its branch, once Gitea has found that it can.
func (r *Repo) Merge(number int) {
	options := gitea.MergePullRequestOption{Style: gitea.MergeStyleMerge, DeleteBranchAfterMerge: new(true)}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		merged, response, err := r.user.Client.MergePullRequest(r.owner, r.name, int64(number), options)
		if merged {
			return
		}
		if response == nil || response.StatusCode != http.StatusMethodNotAllowed || time.Now().After(deadline) {
			r.user.server.t.Fatalf("Gitea did not merge #%d: %v", number, err)
		}
	}
}

// Close closes a pull request and leaves its branch.
func (r *Repo) Close(number int) {
	r.edit(number, gitea.EditPullRequestOption{State: new(gitea.StateClosed)})
}

// Describe replaces the body of a pull request.
func (r *Repo) Describe(number int, body string) {
	r.edit(number, gitea.EditPullRequestOption{Body: &body})
}

func (r *Repo) edit(number int, options gitea.EditPullRequestOption) {
	_, _, err := r.user.Client.EditPullRequest(r.owner, r.name, int64(number), options)
	r.user.server.check(err)
}
