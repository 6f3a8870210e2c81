package forge

import (
	"context"
	"log/slog"
	"net/http"
	"net/url"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
	"golang.org/x/time/rate"
)

type gitLabThread struct {
	client  *gitlab.Client
	project string
	number  int64
}

func newGitLabClient(httpClient *http.Client, root *url.URL) (*gitlab.Client, error) {
	return gitlab.NewClient("",
		gitlab.WithURLWarningLogger(slog.New(slog.DiscardHandler)),
		gitlab.WithHTTPClient(httpClient),
		gitlab.WithBaseURL(root.String()),
		gitlab.WithoutRetries(), // a repeated create could post the comment twice
		gitlab.WithCustomLimiter(rate.NewLimiter(rate.Inf, 0)),
	)
}

func openGitLabThread(_ context.Context, httpClient *http.Client, run *Run) (thread, error) {
	client, err := newGitLabClient(httpClient, run.root)
	return &gitLabThread{client, run.repo, int64(run.Number)}, err
}

func (t *gitLabThread) page(ctx context.Context, number int) ([]comment, int, error) {
	// Oldest first, so that a new note does not shift the pages.
	options := &gitlab.ListMergeRequestNotesOptions{
		ListOptions: gitlab.ListOptions{Page: int64(number), PerPage: 100},
		OrderBy:     new("created_at"),
		Sort:        new("asc"),
	}
	page, response, err := t.client.Notes.ListMergeRequestNotes(t.project, t.number, options, gitlab.WithContext(ctx))
	if err != nil {
		return nil, 0, err
	}
	comments := make([]comment, len(page))
	for i, note := range page {
		comments[i] = fromGitLab(note)
	}
	return comments, int(response.NextPage), nil
}

func (t *gitLabThread) self(ctx context.Context, _ []comment) (string, error) {
	user, _, err := t.client.Users.CurrentUser(gitlab.WithContext(ctx))
	if err != nil || user == nil {
		return "", err
	}
	return user.Username, nil
}

func (t *gitLabThread) create(ctx context.Context, body string) (comment, error) {
	options := &gitlab.CreateMergeRequestNoteOptions{Body: &body}
	created, _, err := t.client.Notes.CreateMergeRequestNote(t.project, t.number, options, gitlab.WithContext(ctx))
	return fromGitLab(created), err
}

func (t *gitLabThread) update(ctx context.Context, id int64, body string) error {
	options := &gitlab.UpdateMergeRequestNoteOptions{Body: &body}
	_, _, err := t.client.Notes.UpdateMergeRequestNote(t.project, t.number, id, options, gitlab.WithContext(ctx))
	return err
}

func (t *gitLabThread) delete(ctx context.Context, id int64) error {
	_, err := t.client.Notes.DeleteMergeRequestNote(t.project, t.number, id, gitlab.WithContext(ctx))
	return err
}

func fromGitLab(note *gitlab.Note) comment {
	if note == nil {
		return comment{}
	}
	return comment{id: note.ID, author: note.Author.Username, body: note.Body}
}
