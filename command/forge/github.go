package forge

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-github/v93/github"
)

// actionsBot is the author behind a workflow's own token.
const actionsBot = "github-actions[bot]"

type gitHubThread struct {
	client      *github.Client
	owner, repo string
	number      int
}

func newGitHubClient(httpClient *http.Client, root *url.URL) (*github.Client, error) {
	return github.NewClient(
		github.WithHTTPClient(httpClient),
		github.WithURLs(new(root.String()+"/"), nil),
		github.WithDisableRateLimitCheck(),
	)
}

func openGitHubThread(_ context.Context, httpClient *http.Client, run *Run) (thread, error) {
	client, err := newGitHubClient(httpClient, run.root)
	owner, repo, _ := strings.Cut(run.repo, "/")
	return &gitHubThread{client, owner, repo, run.Number}, err
}

func (t *gitHubThread) page(ctx context.Context, number int) ([]comment, int, error) {
	options := &github.IssueListCommentsOptions{ListOptions: github.ListOptions{Page: number, PerPage: 100}}
	page, response, err := t.client.Issues.ListComments(ctx, t.owner, t.repo, t.number, options)
	if err != nil {
		return nil, 0, err
	}
	comments := make([]comment, len(page))
	for i, c := range page {
		comments[i] = fromGitHub(c)
	}
	return comments, response.NextPage, nil
}

func (t *gitHubThread) self(ctx context.Context, candidates []comment) (string, error) {
	user, _, err := t.client.Users.Get(ctx, "")
	if err == nil || !asFailure(err).forbidden() {
		return user.GetLogin(), err
	}
	// The token belongs to an app, most likely GitHub Actions. Finding out which app takes another request,
	// and matters only if some other app has written a comment with the marker.
	byAnotherApp := func(c comment) bool { return c.author != actionsBot && strings.HasSuffix(c.author, "[bot]") }
	if slices.ContainsFunc(candidates, byAnotherApp) {
		if app := t.viewer(ctx); app != "" {
			return app, nil
		}
	}
	// If this guess is wrong, we create a comment, learn the real author from it, and then remove the
	// duplicate.
	return actionsBot, nil
}

// viewer returns the login of the app that owns the token, or "". Only the GraphQL API has it.
func (t *gitHubThread) viewer(ctx context.Context) string {
	root := strings.TrimSuffix(t.client.BaseURL(), "v3/") // GitHub Enterprise Server has /api/v3 and /api/graphql
	query := map[string]string{"query": "{ viewer { login } }"}
	request, err := t.client.NewRequest(ctx, http.MethodPost, root+"graphql", query)
	if err != nil {
		return ""
	}
	var response struct {
		Data struct{ Viewer struct{ Login string } }
	}
	if _, err := t.client.Do(request, &response); err != nil {
		return ""
	}
	return response.Data.Viewer.Login
}

func (t *gitHubThread) create(ctx context.Context, body string) (comment, error) {
	request := github.IssueCommentRequest{Body: body}
	created, _, err := t.client.Issues.CreateComment(ctx, t.owner, t.repo, t.number, request)
	return fromGitHub(created), err
}

func (t *gitHubThread) update(ctx context.Context, id int64, body string) error {
	_, _, err := t.client.Issues.UpdateComment(ctx, t.owner, t.repo, id, github.IssueCommentRequest{Body: body})
	return err
}

func (t *gitHubThread) delete(ctx context.Context, id int64) error {
	_, err := t.client.Issues.DeleteComment(ctx, t.owner, t.repo, id)
	return err
}

func fromGitHub(c *github.IssueComment) comment {
	return comment{id: c.GetID(), author: c.GetUser().GetLogin(), body: c.GetBody()}
}
