package forge

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/google/go-github/v93/github"
)

type gitHubRepository struct {
	client      *github.Client
	owner, repo string
	trees       map[string]map[string]*github.TreeEntry // the directories that have been read, by id and then by name
}

func openGitHubRepository(_ context.Context, httpClient *http.Client, root *url.URL, repo string) (repository, error) {
	client, err := newGitHubClient(httpClient, root)
	owner, name, _ := strings.Cut(repo, "/")
	return &gitHubRepository{client, owner, name, map[string]map[string]*github.TreeEntry{}}, err
}

func (r *gitHubRepository) defaultBranch(ctx context.Context) (string, error) {
	repo, _, err := r.client.Repositories.Get(ctx, r.owner, r.repo)
	return repo.GetDefaultBranch(), err
}

func (r *gitHubRepository) tip(ctx context.Context, branch string) (commit, error) {
	ref, _, err := r.client.Git.GetRef(ctx, r.owner, r.repo, "heads/"+branch)
	if err != nil {
		return commit{}, err
	}
	tip, _, err := r.client.Git.GetCommit(ctx, r.owner, r.repo, ref.GetObject().GetSHA())
	return commit{tip.GetSHA(), tip.GetMessage(), tip.GetTree().GetSHA(), tip.GetCommitter().GetDate().Time}, err
}

// blob walks down the trees, because the contents API gives no mode, and no file above 1 MB.
func (r *gitHubRepository) blob(ctx context.Context, at commit, path string) (blob, error) {
	entry := &github.TreeEntry{SHA: &at.tree, Type: new("tree")}
	for name := range strings.SplitSeq(path, "/") {
		if entry.GetType() != "tree" {
			return blob{}, &failure{cause: "a part of its path is no directory", remedy: "check its path"}
		}
		entries, err := r.tree(ctx, entry.GetSHA())
		if err != nil {
			return blob{}, err
		}
		entry = entries[name]
		if entry == nil {
			return blob{}, &failure{status: http.StatusNotFound}
		}
	}
	return blob{id: entry.GetSHA(), mode: entry.GetMode(), isFile: strings.HasPrefix(entry.GetMode(), "100")}, nil
}

func (r *gitHubRepository) tree(ctx context.Context, id string) (map[string]*github.TreeEntry, error) {
	if entries, isRead := r.trees[id]; isRead {
		return entries, nil
	}
	tree, _, err := r.client.Git.GetTree(ctx, r.owner, r.repo, id, false)
	switch {
	case isNotFound(err), err == nil && tree.GetSHA() == "": // which must not pass for a missing file
		return nil, errUnreadable
	case err != nil:
		return nil, err
	case tree.GetTruncated():
		return nil, &failure{cause: "a directory on its path is too large to list", remedy: "split that directory"}
	}
	r.trees[id] = make(map[string]*github.TreeEntry, len(tree.Entries))
	for _, entry := range tree.Entries {
		r.trees[id][entry.GetPath()] = entry
	}
	return r.trees[id], nil
}

func (r *gitHubRepository) content(ctx context.Context, _ commit, _ string, found blob) ([]byte, error) {
	content, _, err := r.client.Git.GetBlobRaw(ctx, r.owner, r.repo, found.id)
	return content, err
}

func (r *gitHubRepository) deleteBranch(ctx context.Context, branch, _ string) error {
	_, err := r.client.Git.DeleteRef(ctx, r.owner, r.repo, "heads/"+branch)
	return err
}

// Only the last request changes anything visible. A tree or commit that no ref points to is garbage-collected.
func (r *gitHubRepository) push(ctx context.Context, c change) error {
	if c.parent.tree == "" {
		return errUnreadable // without a tree to start from, the commit would delete every other file
	}
	entries := make([]*github.TreeEntry, len(c.files))
	for i, file := range c.files {
		entries[i] = &github.TreeEntry{Path: &file.Path, Mode: new("100644"), Type: new("blob")}
		if file.Existed() {
			entries[i].Mode = &file.blob.mode
		}
		if !file.Deleted { // an entry without content deletes
			entries[i].Content = &file.After
		}
	}
	tree, _, err := r.client.Git.CreateTree(ctx, r.owner, r.repo, c.parent.tree, entries)
	if err != nil {
		return err
	}
	draft := github.Commit{Message: &c.message, Tree: tree, Parents: []*github.Commit{{SHA: &c.parent.id}}}
	created, _, err := r.client.Git.CreateCommit(ctx, r.owner, r.repo, draft, nil)
	if err != nil {
		return err
	}
	ref := "refs/heads/" + c.branch
	if c.replaces != "" {
		update := github.UpdateRef{SHA: created.GetSHA(), Force: new(true)}
		_, _, err = r.client.Git.UpdateRef(ctx, r.owner, r.repo, ref, update)
	} else {
		_, _, err = r.client.Git.CreateRef(ctx, r.owner, r.repo, github.CreateRef{Ref: ref, SHA: created.GetSHA()})
	}
	return err
}

func (r *gitHubRepository) pulls(ctx context.Context, _, branch string, page int) ([]pull, int, error) {
	options := &github.PullRequestListOptions{
		State:       "all",
		Head:        r.owner + ":" + branch,
		ListOptions: github.ListOptions{Page: page, PerPage: 100},
	}
	listed, response, err := r.client.PullRequests.List(ctx, r.owner, r.repo, options)
	if err != nil {
		return nil, 0, err
	}
	var pulls []pull
	for _, p := range listed {
		if head := p.GetHead(); head.GetRef() == branch && head.GetRepo().GetID() == p.GetBase().GetRepo().GetID() {
			pulls = append(pulls, pullFromGitHub(p))
		}
	}
	return pulls, response.NextPage, nil
}

func (r *gitHubRepository) pull(ctx context.Context, number int) (pull, error) {
	p, _, err := r.client.PullRequests.Get(ctx, r.owner, r.repo, number)
	return pullFromGitHub(p), err
}

func (r *gitHubRepository) createPull(ctx context.Context, base, branch, title, body string) (pull, error) {
	request := github.CreatePullRequest{Base: base, Head: branch, Title: &title, Body: &body}
	p, _, err := r.client.PullRequests.Create(ctx, r.owner, r.repo, request)
	return pullFromGitHub(p), err
}

func (r *gitHubRepository) closePull(ctx context.Context, number int) (pull, error) {
	p, _, err := r.client.PullRequests.Edit(ctx, r.owner, r.repo, number, &github.PullRequest{State: new("closed")})
	return pullFromGitHub(p), err
}

// pullFromGitHub reads merged_at, because the entries of a listing have no merged field.
func pullFromGitHub(p *github.PullRequest) pull {
	state := pullState(p.GetState(), !p.GetMergedAt().IsZero())
	return pull{
		PullRequest: PullRequest{Number: p.GetNumber(), URL: p.GetHTMLURL(), State: state},
		body:        p.GetBody(), unmergeable: p.GetMergeableState() == "dirty",
	}
}
