package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
)

// Proposal is the pull request that one run of an Action asks for.
type Proposal struct {
	Forge  string // GitHub, GitLab or Gitea
	APIURL string // "" is the public root of GitHub or GitLab
	Repo   string // OWNER/NAME
	Base   string // "" is the default branch
	Branch string
	Title  string // also the commit's subject; "" is the branch's name
	Body   string
	Token  string
	RunID  string // tells this run's branch and request from those of other runs
	Files  []File

	Transport http.RoundTripper // nil is http.DefaultTransport

	sleep sleepFunc
}

// PullState is the state of a pull request.
type PullState string

// The states of a pull request.
const (
	PullOpen   PullState = "open"
	PullMerged PullState = "merged"
	PullClosed PullState = "closed" // without a merge
)

// PullRequest is a pull request as it was last seen.
type PullRequest struct {
	Number int
	URL    string // its page
	State  PullState
	// Conflicts means that it is open, and that its base has changed so that it cannot be merged. Only Find with a
	// number sets it.
	Conflicts bool
}

// ErrMerged means that Close found the pull request already merged.
var ErrMerged = errors.New("it has been merged")

// Open commits the files to the branch and opens the pull request. It is idempotent: however far an earlier
// call for this run got, the result is one commit and one pull request, which may be merged or closed by now.
// A branch left by another run is replaced, unless it has an open pull request or someone else's commits on
// top, or that run may be about to open its pull request.
func (p *Proposal) Open(ctx context.Context) (*PullRequest, error) {
	if err := cmp.Or(p.Check(), p.checkRunID()); err != nil {
		return nil, err
	}
	return p.attempt(ctx, (*proposer).open)
}

// Preview reads the base, and returns what Open would do to it now.
func (p *Proposal) Preview(ctx context.Context) (changes []FileChange, err error) {
	_, err = p.attempt(ctx, func(r *proposer, ctx context.Context) (*PullRequest, error) {
		parent, err := r.baseTip(ctx)
		if err == nil {
			changes, err = r.changes(ctx, parent, true)
		}
		if err != nil && !p.NeedsBase() { // the files can be shown without it, so nobody waits for retries
			final := *asFailure(err)
			final.transient = false
			return nil, &final
		}
		return nil, err
	})
	return changes, err
}

// NeedsBase reports whether any file is edited or deleted.
func (p *Proposal) NeedsBase() bool {
	return slices.ContainsFunc(p.Files, func(file File) bool { return !file.IsWhole() })
}

// Withdraw removes the branch, if this run has made it. It is for a run that ends without a pull request.
func (p *Proposal) Withdraw(ctx context.Context) error {
	_, err := p.attempt(ctx, func(r *proposer, ctx context.Context) (*PullRequest, error) {
		return nil, r.withdraw(ctx)
	})
	return err
}

// Find returns the pull request with this number. For 0 it returns this run's, or nil if there is none.
func (p *Proposal) Find(ctx context.Context, number int) (*PullRequest, error) {
	if number != 0 {
		return p.attempt(ctx, func(r *proposer, ctx context.Context) (*PullRequest, error) {
			return r.get(ctx, number)
		})
	}
	if err := cmp.Or(p.checkBranches(), p.checkRunID()); err != nil {
		return nil, err
	}
	return p.attempt(ctx, (*proposer).find)
}

// Close closes a pull request, and leaves its branch. One that is closed already is no error;
// one that is merged is ErrMerged.
func (p *Proposal) Close(ctx context.Context, number int) error {
	request, err := p.attempt(ctx, func(r *proposer, ctx context.Context) (*PullRequest, error) {
		return r.close(ctx, number)
	})
	if err == nil && request.State == PullMerged {
		return fmt.Errorf("cannot close %s#%d: %w", p.Repo, number, ErrMerged)
	}
	return err
}

// IsTransient reports whether trying later may help. A write may then have happened.
func IsTransient(err error) bool {
	_, ok := errors.AsType[transientError](err)
	return ok
}

type transientError struct{ error }

func (e transientError) Unwrap() error { return e.error }

// triggerRemedies rewords the remedies so that they name a trigger's fields instead of flags.
var triggerRemedies = map[string]string{
	checkAddress:     "check api_url and repo",
	checkVisibility:  "check api_url and repo, and that auth.token can see the repository and write to it",
	checkNetwork:     "check api_url and the network",
	checkCertificate: "check api_url, or name its authority in SSL_CERT_FILE",
	checkWritable: "check branch and files, " +
		"and that the repository is not archived or empty and has no rule against them",
	runAgain: "try again later",
}

// attempt retries work, and describes the failure that ends the attempts.
func (p *Proposal) attempt(
	ctx context.Context, work func(*proposer, context.Context) (*PullRequest, error),
) (*PullRequest, error) {
	provider, root, err := p.checkAccess()
	if err != nil {
		return nil, err
	}
	repository, err := provider.openRepository(ctx, provider.newClient(p.Transport, root, p.Token), root, p.Repo)
	if err != nil {
		return nil, fmt.Errorf("cannot use %s at %s: %w; check api_url", provider.name, root.Host, err)
	}
	proposer := &proposer{proposal: p, repository: repository, base: p.Base}
	var request *PullRequest
	f, attempts := retry(ctx, p.sleep, func(ctx context.Context) (err error) {
		request, err = work(proposer, ctx)
		return proposer.retryFirstConflict(err)
	})
	if f == nil {
		return request, nil
	}

	what := fmt.Sprintf("cannot %s in %s on %s at %s", proposer.step, p.Repo, provider.name, root.Host)
	switch {
	case ctx.Err() != nil:
		return nil, transientError{fmt.Errorf("%s: %w", what, ctx.Err())}
	case f.verbatim != nil:
		return nil, fmt.Errorf("%s: %w", what, f.verbatim)
	}
	remedy := cmp.Or(triggerRemedies[f.remedy], f.remedy,
		"set auth.token to a token with "+provider.proposePermission)
	err = fmt.Errorf("%s: %s; %s", what, f.causeAfter(attempts), remedy)
	if f.transient {
		return nil, transientError{err}
	}
	return nil, err
}
