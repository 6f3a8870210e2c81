package forge

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"code.gitea.io/sdk/gitea"
)

// giteaThread ignores the context of each call: the SDK takes one for the client's whole life.
type giteaThread struct {
	client      *gitea.Client
	owner, repo string
	number      int64
}

func newGiteaClient(ctx context.Context, httpClient *http.Client, root *url.URL) (*gitea.Client, error) {
	return gitea.NewClient(strings.TrimSuffix(root.String(), "/api/v1"),
		gitea.SetContext(ctx),
		gitea.SetHTTPClient(httpClient),
		gitea.SetGiteaVersion(""), // saves a request: every version has these routes
	)
}

func openGiteaThread(ctx context.Context, httpClient *http.Client, run *Run) (thread, error) {
	client, err := newGiteaClient(ctx, httpClient, run.root)
	owner, repo, _ := strings.Cut(run.repo, "/")
	return &giteaThread{client, owner, repo, int64(run.Number)}, err
}

// Gitea 1.25 ignores the page number and sends all comments, so asking until a page is empty would never end.
// Only the Link header says whether there is a next page.
func (t *giteaThread) page(_ context.Context, number int) ([]comment, int, error) {
	options := gitea.ListIssueCommentOptions{ListOptions: gitea.ListOptions{Page: number, PageSize: 50}}
	page, response, err := t.client.ListIssueComments(t.owner, t.repo, t.number, options)
	if err != nil {
		return nil, 0, err
	}
	comments := make([]comment, len(page))
	for i, c := range page {
		comments[i] = fromGitea(c)
	}
	return comments, response.NextPage, nil
}

// Unlike GitHub, Gitea returns a user for a workflow's token too: the one that the token writes as.
func (t *giteaThread) self(context.Context, []comment) (string, error) {
	user, _, err := t.client.GetMyUserInfo()
	if err != nil {
		return "", err
	}
	return user.UserName, nil
}

func (t *giteaThread) create(_ context.Context, body string) (comment, error) {
	option := gitea.CreateIssueCommentOption{Body: body}
	created, _, err := t.client.CreateIssueComment(t.owner, t.repo, t.number, option)
	return fromGitea(created), err
}

func (t *giteaThread) update(_ context.Context, id int64, body string) error {
	_, _, err := t.client.EditIssueComment(t.owner, t.repo, id, gitea.EditIssueCommentOption{Body: body})
	return err
}

func (t *giteaThread) delete(_ context.Context, id int64) error {
	_, err := t.client.DeleteIssueComment(t.owner, t.repo, id)
	return err
}

func fromGitea(c *gitea.Comment) comment {
	if c == nil || c.Poster == nil {
		return comment{}
	}
	return comment{id: c.ID, author: c.Poster.UserName, body: c.Body}
}
