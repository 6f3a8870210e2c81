package forge

import (
	"context"
	"encoding/base64"
	"net/http"
	"net/url"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
)

type gitLabRepository struct {
	client  *gitlab.Client
	project string
}

func openGitLabRepository(_ context.Context, httpClient *http.Client, root *url.URL, repo string) (repository, error) {
	client, err := newGitLabClient(httpClient, root)
	return &gitLabRepository{client, repo}, err
}

func (r *gitLabRepository) defaultBranch(ctx context.Context) (string, error) {
	project, _, err := r.client.Projects.GetProject(r.project, nil, gitlab.WithContext(ctx))
	if err != nil || project == nil {
		return "", err
	}
	return project.DefaultBranch, nil
}

func (r *gitLabRepository) tip(ctx context.Context, name string) (commit, error) {
	branch, _, err := r.client.Branches.GetBranch(r.project, name, gitlab.WithContext(ctx))
	if err != nil {
		return commit{}, err
	}
	if branch == nil || branch.Commit == nil {
		return commit{}, errUnreadable
	}
	tip := commit{id: branch.Commit.ID, message: branch.Commit.Message}
	if branch.Commit.CommittedDate != nil {
		tip.madeAt = *branch.Commit.CommittedDate
	}
	return tip, nil
}

// GitLab answers 404 for a directory, and then refuses to create a file in its place.
func (r *gitLabRepository) blob(ctx context.Context, at commit, path string) (blob, error) {
	options := &gitlab.GetFileMetaDataOptions{Ref: &at.id}
	file, _, err := r.client.RepositoryFiles.GetFileMetaData(r.project, path, options, gitlab.WithContext(ctx))
	if err != nil {
		return blob{}, err
	}
	return blob{id: file.BlobID, isFile: true}, nil
}

func (r *gitLabRepository) content(ctx context.Context, _ commit, _ string, found blob) ([]byte, error) {
	content, _, err := r.client.Repositories.RawBlobContent(r.project, found.id, gitlab.WithContext(ctx))
	return content, err
}

func (r *gitLabRepository) deleteBranch(ctx context.Context, branch, _ string) error {
	_, err := r.client.Branches.DeleteBranch(r.project, branch, gitlab.WithContext(ctx))
	return err
}

// The content is sent in base64, because GitLab may change the line endings of text. An update keeps the mode.
func (r *gitLabRepository) push(ctx context.Context, c change) error {
	options := &gitlab.CreateCommitOptions{
		Branch: &c.branch, StartSHA: &c.parent.id, CommitMessage: &c.message, Force: new(c.replaces != ""),
	}
	for _, file := range c.files {
		action := &gitlab.CommitActionOptions{Action: new(gitlab.FileActionValue(file.verb())), FilePath: &file.Path}
		if !file.Deleted {
			action.Content, action.Encoding = new(base64.StdEncoding.EncodeToString([]byte(file.After))), new("base64")
		}
		options.Actions = append(options.Actions, action)
	}
	_, _, err := r.client.Commits.CreateCommit(r.project, options, gitlab.WithContext(ctx))
	return err
}

func (r *gitLabRepository) pulls(ctx context.Context, _, branch string, page int) ([]pull, int, error) {
	options := &gitlab.ListProjectMergeRequestsOptions{
		ListOptions: gitlab.ListOptions{Page: int64(page), PerPage: 100}, State: new("all"), SourceBranch: &branch,
	}
	listed, response, err := r.client.MergeRequests.ListProjectMergeRequests(
		r.project, options, gitlab.WithContext(ctx))
	if err != nil {
		return nil, 0, err
	}
	var pulls []pull
	for _, request := range listed {
		if request != nil && request.SourceBranch == branch && request.SourceProjectID == request.TargetProjectID {
			pulls = append(pulls, pullFromGitLab(request))
		}
	}
	return pulls, int(response.NextPage), nil
}

func (r *gitLabRepository) pull(ctx context.Context, number int) (pull, error) {
	return fromMergeRequest(
		r.client.MergeRequests.GetMergeRequest(r.project, int64(number), nil, gitlab.WithContext(ctx)))
}

func (r *gitLabRepository) createPull(ctx context.Context, base, branch, title, body string) (pull, error) {
	options := &gitlab.CreateMergeRequestOptions{
		TargetBranch: &base, SourceBranch: &branch, Title: &title, Description: &body,
	}
	return fromMergeRequest(r.client.MergeRequests.CreateMergeRequest(r.project, options, gitlab.WithContext(ctx)))
}

func (r *gitLabRepository) closePull(ctx context.Context, number int) (pull, error) {
	options := &gitlab.UpdateMergeRequestOptions{StateEvent: new("close")}
	return fromMergeRequest(
		r.client.MergeRequests.UpdateMergeRequest(r.project, int64(number), options, gitlab.WithContext(ctx)))
}

func fromMergeRequest(request *gitlab.MergeRequest, _ *gitlab.Response, err error) (pull, error) {
	if err != nil || request == nil {
		return pull{}, err
	}
	return pullFromGitLab(&request.BasicMergeRequest), nil
}

// gitLabStates takes "locked" for open: a request is locked for a moment while it is being merged.
var gitLabStates = map[string]PullState{
	"opened": PullOpen, "locked": PullOpen, "merged": PullMerged, "closed": PullClosed,
}

func pullFromGitLab(request *gitlab.BasicMergeRequest) pull {
	return pull{
		PullRequest: PullRequest{Number: int(request.IID), URL: request.WebURL, State: gitLabStates[request.State]},
		body:        request.Description, unmergeable: request.HasConflicts,
	}
}
