package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode"
)

// Outcome is what became of a comment.
type Outcome string

// The outcomes of Run.Comment.
const (
	Created   Outcome = "created"
	Updated   Outcome = "updated"
	Unchanged Outcome = "unchanged"
)

const (
	maxAttempts = 5
	firstWait   = 500 * time.Millisecond // doubles with each attempt
	maxWait     = time.Minute
)

// Comment makes body the only comment on the pull request that starts with marker and was
// written with this token. The marker is a one-line HTML comment, and body starts with it.
// A nil transport is http.DefaultTransport.
func (r *Run) Comment(ctx context.Context, transport http.RoundTripper, marker, body string) (Outcome, error) {
	dialect, known := dialects[r.Forge]
	switch {
	case !known || r.Number == 0 || r.root == nil:
		return "", errors.New("there is no pull request to comment on; name one with -forge, -repo and -pr")
	case marker == "" || !strings.HasPrefix(normalize(body), marker):
		return "", errors.New("the comment does not start with its marker, so it could not be found again")
	case len(body) > r.BodyLimit:
		return "", fmt.Errorf("the comment has %d bytes, and %s takes %d", len(body), dialect.name, r.BodyLimit)
	}
	token := r.token()
	switch {
	case token == "":
		return "", fmt.Errorf("%w for %s; %s", ErrNoToken, dialect.name, dialect.tokenAdvice())
	case strings.ContainsFunc(token, unicode.IsControl):
		return "", fmt.Errorf("the token for %s has a line break or another control character; %s", dialect.name, dialect.tokenAdvice())
	}
	thread, err := dialect.openThread(ctx, dialect.newClient(transport, r.root, token), r)
	if err != nil {
		return "", fmt.Errorf("cannot use %s at %s: %w; %s", dialect.name, r.root, err, checkAddress)
	}

	// What is retried is the whole reconciliation, never a single request: a write whose answer
	// was lost may have happened, and only looking again can tell.
	keeper := &keeper{thread: thread, marker: marker, body: body, outcome: Unchanged}
	for attempt := 1; ; attempt++ {
		err := keeper.reconcile(ctx)
		if err == nil {
			return keeper.outcome, nil
		}
		failure := asFailure(err)
		if ctx.Err() == nil && (!failure.transient || failure.wait > maxWait || attempt == maxAttempts) {
			return "", r.explain(keeper.step, failure, attempt)
		}
		select {
		case <-r.after(max(failure.wait, firstWait<<(attempt-1))):
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return "", fmt.Errorf("stopped commenting on %s: %w", dialect.name, ctx.Err())
		}
	}
}

// explain words the failure that ended the attempts.
func (r *Run) explain(step step, f *failure, attempts int) error {
	dialect := dialects[r.Forge]
	what := fmt.Sprintf("cannot %s for %s#%d on %s at %s", step, r.repo, r.Number, dialect.name, r.root.Host)
	cause, remedy := f.cause, f.remedy
	if remedy == "" {
		remedy = dialect.tokenAdvice()
	}
	switch {
	// A token that can write but not tell who it is would leave its first plan up for good.
	case f.forbidden() && step != identifying:
		return fmt.Errorf("%s: %w (403), as is usual for a fork; otherwise %s", what, ErrForbidden, remedy)
	case f.wait > maxWait:
		cause += fmt.Sprintf(", and asks to wait %s", f.wait.Round(time.Second))
	case f.transient:
		cause += fmt.Sprintf(", on the last of %d attempts", attempts)
	}
	return fmt.Errorf("%s: %s; %s", what, cause, remedy)
}
