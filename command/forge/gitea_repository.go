package forge

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"code.gitea.io/sdk/gitea"
)

// giteaRepository ignores the context of each call, as giteaThread does.
type giteaRepository struct {
	client      *gitea.Client
	owner, repo string
}

func openGiteaRepository(ctx context.Context, httpClient *http.Client, root *url.URL, repo string) (repository, error) {
	client, err := newGiteaClient(ctx, httpClient, root)
	owner, name, _ := strings.Cut(repo, "/")
	return &giteaRepository{client, owner, name}, err
}

func (r *giteaRepository) defaultBranch(context.Context) (string, error) {
	repo, _, err := r.client.GetRepo(r.owner, r.repo)
	if err != nil {
		return "", err
	}
	return repo.DefaultBranch, nil
}

func (r *giteaRepository) tip(_ context.Context, name string) (commit, error) {
	branch, _, err := r.client.GetRepoBranch(r.owner, r.repo, name)
	if err != nil {
		return commit{}, err
	}
	if branch == nil || branch.Commit == nil {
		return commit{}, errUnreadable
	}
	return commit{id: branch.Commit.ID, message: branch.Commit.Message, madeAt: branch.Commit.Timestamp}, nil
}

func (r *giteaRepository) blob(_ context.Context, at commit, path string) (blob, error) {
	found, response, err := r.client.GetContents(r.owner, r.repo, at.id, path)
	switch {
	case err != nil && response != nil && response.StatusCode == http.StatusOK: // the listing of a directory
		return blob{}, nil
	case err != nil:
		return blob{}, err
	case found == nil:
		return blob{}, errUnreadable
	}
	return blob{id: found.SHA, isFile: found.Type == "file"}, nil
}

// content asks for the raw file, because the answer that blob gets leaves out a large one.
func (r *giteaRepository) content(_ context.Context, at commit, path string, _ blob) ([]byte, error) {
	content, _, err := r.client.GetFile(r.owner, r.repo, at.id, path)
	return content, err
}

// Gitea commits on top of the base as it is then. It refuses if a file is no longer the blob that was read.
func (r *giteaRepository) push(ctx context.Context, c change) error {
	options := gitea.ChangeFilesOptions{Branch: c.base, NewBranch: c.branch, Message: c.message}
	for _, file := range c.files {
		content := base64.StdEncoding.EncodeToString([]byte(file.After))
		operation := &gitea.ChangeFileOperation{Operation: file.verb(), Path: file.Path, Content: content}
		if file.Existed() {
			operation.SHA = file.blob.id
		}
		options.Files = append(options.Files, operation)
	}
	if c.replaces != "" {
		if err := r.deleteBranch(ctx, c.branch, c.replaces); err != nil {
			return err
		}
	}
	_, _, err := r.client.ChangeFiles(r.owner, r.repo, options)
	return err
}

// discardedInfix stands between a discarded branch's name and its last commit.
const discardedInfix = "-discarded-"

// deleteBranch deletes a branch so that its name can be reused: Gitea 1.25 cannot force-push through its API.
// It renames the branch first. Some time after a deletion, Gitea closes any pull request that is open from the
// deleted name, which by then would be our new one.
func (r *giteaRepository) deleteBranch(_ context.Context, branch, tip string) error {
	aside := fmt.Sprintf("%s%s%.8s", branch, discardedInfix, tip)
	rename := gitea.RenameRepoBranchOption{Name: aside}
	if _, _, err := r.client.RenameRepoBranch(r.owner, r.repo, branch, rename); err != nil {
		return err
	}
	_, _, err := r.client.DeleteRepoBranch(r.owner, r.repo, aside)
	return err
}

// Gitea cannot filter pull requests by branch, and listing them is slow. It can look up one pull request by
// base and branch, though not always the newest. So pages after the first are read only if that lookup finds
// one.
func (r *giteaRepository) pulls(_ context.Context, base, branch string, page int) ([]pull, int, error) {
	options := gitea.ListPullRequestsOptions{
		State:       gitea.StateAll,
		ListOptions: gitea.ListOptions{Page: page, PageSize: 50},
	}
	listed, response, err := r.client.ListRepoPullRequests(r.owner, r.repo, options)
	if err != nil {
		return nil, 0, err
	}
	var pulls []pull
	for _, p := range listed {
		if p == nil || p.Head == nil || p.Base == nil || p.Head.RepoID != p.Base.RepoID {
			continue
		}
		// Unlike Ref, Name is kept when the branch is deleted, and changes when it is renamed.
		discarded := p.State == gitea.StateClosed && strings.HasPrefix(p.Head.Name, branch+discardedInfix)
		if p.Head.Name == branch || discarded {
			pulls = append(pulls, pullFromGitea(p))
		}
	}
	// The lookup does not work for a base that has a slash in its name.
	if page == 1 && response.NextPage != 0 && !strings.Contains(base, "/") {
		if _, _, err := r.client.GetPullRequestByBaseHead(r.owner, r.repo, base, branch); isNotFound(err) {
			return pulls, 0, nil
		}
	}
	return pulls, response.NextPage, nil
}

func (r *giteaRepository) pull(_ context.Context, number int) (pull, error) {
	p, _, err := r.client.GetPullRequest(r.owner, r.repo, int64(number))
	return pullFromGitea(p), err
}

func (r *giteaRepository) createPull(_ context.Context, base, branch, title, body string) (pull, error) {
	option := gitea.CreatePullRequestOption{Base: base, Head: branch, Title: title, Body: body}
	p, _, err := r.client.CreatePullRequest(r.owner, r.repo, option)
	return pullFromGitea(p), err
}

func (r *giteaRepository) closePull(_ context.Context, number int) (pull, error) {
	option := gitea.EditPullRequestOption{State: new(gitea.StateClosed)}
	p, _, err := r.client.EditPullRequest(r.owner, r.repo, int64(number), option)
	return pullFromGitea(p), err
}

func pullFromGitea(p *gitea.PullRequest) pull {
	if p == nil {
		return pull{}
	}
	request := PullRequest{Number: int(p.Index), URL: p.HTMLURL, State: pullState(string(p.State), p.HasMerged)}
	found := pull{PullRequest: request, body: p.Body}
	if !p.Mergeable && p.Base != nil && p.MergeBase != "" && p.MergeBase != p.Base.Sha {
		found.unmergeable, found.mergeBase, found.baseTip = true, p.MergeBase, p.Base.Sha
	}
	return found
}
