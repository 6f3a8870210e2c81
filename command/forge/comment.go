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

// Outcome says what Run.Comment did.
type Outcome string

// The outcomes of Run.Comment.
const (
	Created   Outcome = "created"
	Updated   Outcome = "updated"
	Unchanged Outcome = "unchanged"
	// NotCreated says that there was no comment to update, and that the run has OnlyUpdate.
	NotCreated Outcome = "not created"
)

// Comment makes body the only comment on the pull request that starts with marker and was
// written with this token. The marker is a one-line HTML comment, and body starts with it.
// A nil transport is http.DefaultTransport.
func (r *Run) Comment(ctx context.Context, transport http.RoundTripper, marker, body string) (Outcome, error) {
	provider, known := providers[r.Forge]
	switch {
	case !known || r.Number == 0 || r.root == nil:
		return "", errors.New("there is no pull request to comment on; name one with -forge, -repo and -pr")
	case marker == "" || !strings.HasPrefix(normalize(body), marker):
		return "", errors.New("the comment does not start with its marker, so it could not be found again")
	case len(body) > r.BodyLimit:
		return "", fmt.Errorf("the comment has %d bytes, and %s takes %d", len(body), provider.name, r.BodyLimit)
	}
	token := r.token()
	switch {
	case token == "":
		return "", fmt.Errorf("%w for %s; %s", ErrNoToken, provider.name, provider.tokenAdvice())
	case strings.ContainsFunc(token, unicode.IsControl):
		return "", fmt.Errorf("the token for %s has a line break or another control character; %s",
			provider.name, provider.tokenAdvice())
	}
	thread, err := provider.openThread(ctx, provider.newClient(transport, r.root, token), r)
	if err != nil {
		return "", fmt.Errorf("cannot use %s at %s: %w; %s", provider.name, r.root, err, checkAddress)
	}

	syncer := &commentSync{thread: thread, marker: marker, body: body, onlyUpdate: r.OnlyUpdate, outcome: Unchanged}
	failure, attempts := retry(ctx, r.sleep, syncer.reconcile)
	switch {
	case failure == nil:
		return syncer.outcome, nil
	case ctx.Err() != nil:
		return "", fmt.Errorf("stopped commenting on %s: %w", provider.name, ctx.Err())
	default:
		return "", r.explain(syncer.step, failure, attempts)
	}
}

// explain describes the failure that ended the attempts.
func (r *Run) explain(step step, f *failure, attempts int) error {
	provider := providers[r.Forge]
	what := fmt.Sprintf("cannot %s for %s#%d on %s at %s", step, r.repo, r.Number, provider.name, r.root.Host)
	remedy := cmp.Or(f.remedy, provider.tokenAdvice())
	// Callers may only warn about ErrForbidden. That is wrong for a token that can write but cannot look up
	// its own user: its first comment would never be updated.
	if f.forbidden() && step != identifying {
		return fmt.Errorf("%s: %w (403), as is usual for a fork; otherwise %s", what, ErrForbidden, remedy)
	}
	return fmt.Errorf("%s: %s; %s", what, f.causeAfter(attempts), remedy)
}
