package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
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

	keeper := &keeper{thread: thread, marker: marker, body: body, outcome: Unchanged}
	switch failure, attempts := retry(ctx, r.sleep, keeper.reconcile); {
	case failure == nil:
		return keeper.outcome, nil
	case ctx.Err() != nil:
		return "", fmt.Errorf("stopped commenting on %s: %w", dialect.name, ctx.Err())
	default:
		return "", r.explain(keeper.step, failure, attempts)
	}
}

// explain words the failure that ended the attempts.
func (r *Run) explain(step step, f *failure, attempts int) error {
	dialect := dialects[r.Forge]
	what := fmt.Sprintf("cannot %s for %s#%d on %s at %s", step, r.repo, r.Number, dialect.name, r.root.Host)
	remedy := cmp.Or(f.remedy, dialect.tokenAdvice())
	// A token that can write but not tell who it is would leave its first plan up for good.
	if f.forbidden() && step != identifying {
		return fmt.Errorf("%s: %w (403), as is usual for a fork; otherwise %s", what, ErrForbidden, remedy)
	}
	return fmt.Errorf("%s: %s; %s", what, f.causeAfter(attempts), remedy)
}
