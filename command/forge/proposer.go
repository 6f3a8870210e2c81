package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

// repository is the branches and pull requests of one repository.
type repository interface {
	defaultBranch(ctx context.Context) (string, error)
	// tip returns the last commit of a branch. A missing branch is a 404.
	tip(ctx context.Context, branch string) (commit, error)
	// blob looks up a path in a commit. A missing one is a 404.
	blob(ctx context.Context, at commit, path string) (blob, error)
	content(ctx context.Context, at commit, path string, found blob) ([]byte, error)
	deleteBranch(ctx context.Context, branch, tip string) error
	// push points the branch at one new commit that has all the files.
	push(ctx context.Context, change change) error
	// pulls returns a page, counted from 1, of the requests from this repository's branch, in any
	// state and newest first, and the number of the next page, or 0.
	pulls(ctx context.Context, base, branch string, page int) (pulls []pull, next int, err error)
	pull(ctx context.Context, number int) (pull, error)
	createPull(ctx context.Context, base, branch, title, body string) (pull, error)
	closePull(ctx context.Context, number int) (pull, error)
}

type commit struct {
	id, message string
	tree        string // only where push needs it
	madeAt      time.Time
}

type change struct {
	base, branch string
	parent       commit // the tip of base
	message      string
	files        []FileChange
	replaces     string // the tip of branch, if it exists
}

type pull struct {
	PullRequest
	body        string
	unmergeable bool
	// mergeBase and baseTip are set where unmergeable need not mean a conflict.
	mergeBase, baseTip string
}

// abandonedAfter is the age at which another run's commit that has no pull request is taken to be left over.
const abandonedAfter = 10 * time.Minute

// A run marks its commit and its pull request with its id, so that it can recognize them later. The commit
// also names its branch, because after a merge anybody's new branch may start at that commit.
const (
	markerStart   = "<!-- terrantula-run: "
	markerFormat  = markerStart + "%s -->"
	trailerFormat = "\n\nTerrantula-Run: %s\nTerrantula-Branch: %s\n"
)

var trailers = regexp.MustCompile(`\nTerrantula-Run: (\S+)\nTerrantula-Branch: (\S+)\s*$`)

// runFor returns the run that made the commit for this branch, or "".
func (c commit) runFor(branch string) string {
	if match := trailers.FindStringSubmatch(c.message); match != nil && match[2] == branch {
		return match[1]
	}
	return ""
}

// proposer does the work of a Proposal. Each method reads before it writes, so it can be
// called again after any failure.
type proposer struct {
	proposal   *Proposal
	repository repository
	base       string // "" until the default branch is known

	step       step   // the step in progress
	conflicted bool   // whether a conflict has been retried already
	closed     []pull // the other requests from the branch that search found closed or merged
}

func (r *proposer) open(ctx context.Context) (*PullRequest, error) {
	p := r.proposal
	ours, other, err := r.search(ctx)
	if ours != nil || err != nil {
		return ours, err
	}
	r.step = step(fmt.Sprintf("use the branch %q", p.Branch))
	switch {
	case p.Branch == r.base:
		return nil, &failure{cause: "it is the base", remedy: "set branch to a new name"}
	case other != nil:
		return nil, &failure{
			cause:  fmt.Sprintf("its pull request #%d is open and is not this run's", other.Number),
			remedy: "merge or close that, or set branch to another name",
		}
	}

	title := cmp.Or(strings.Join(strings.Fields(p.Title), " "), p.Branch)
	tip, err := r.repository.tip(ctx, p.Branch)
	run := tip.runFor(p.Branch)
	switch {
	case isNotFound(err):
		err = r.push(ctx, title, "")
	case err != nil:
	case run == "":
		err = &failure{
			cause:  "it exists, and its last commit is not Terrantula's",
			remedy: "delete it, or set branch to another name",
		}
	case run != p.RunID && !r.hasEnded(run) && time.Since(tip.madeAt) < abandonedAfter:
		err = &failure{
			cause:  fmt.Sprintf("run %s has just made it, and may be about to open its pull request", run),
			remedy: "put the entity's name or the run's id into branch, or delete the branch",
		}
	case run != p.RunID:
		err = r.push(ctx, title, tip.id)
	}
	if err != nil {
		return nil, err
	}

	r.step = "open the pull request"
	body := fmt.Sprintf(markerFormat, p.RunID) + "\n\n" + p.Body
	created, err := r.repository.createPull(ctx, r.base, p.Branch, title, body)
	if err != nil && asFailure(err).forbidden() { // the run fails, and nothing else would remove the branch
		refusal := *asFailure(err)
		if r.withdraw(ctx) != nil {
			refusal.cause += fmt.Sprintf(", and the branch %q could not be removed", p.Branch)
		}
		r.step, err = "open the pull request", &refusal
	}
	return validPull(created, err)
}

// hasEnded reports whether another run's pull request from the branch is closed. One without a marker may be its.
func (r *proposer) hasEnded(run string) bool {
	return slices.ContainsFunc(r.closed, func(pull pull) bool {
		return strings.Contains(pull.body, fmt.Sprintf(markerFormat, run)) || !strings.Contains(pull.body, markerStart)
	})
}

func (r *proposer) withdraw(ctx context.Context) error {
	p := r.proposal
	r.step = step(fmt.Sprintf("remove the branch %q", p.Branch))
	tip, err := r.repository.tip(ctx, p.Branch)
	switch {
	case isNotFound(err), err == nil && tip.runFor(p.Branch) != p.RunID:
		return nil
	case err != nil:
		return err
	}
	return r.repository.deleteBranch(ctx, p.Branch, tip.id)
}

// push applies the files to the base as it is now. So an edit never undoes what was merged since the preview.
func (r *proposer) push(ctx context.Context, title, replaces string) error {
	p := r.proposal
	parent, err := r.baseTip(ctx)
	if err != nil {
		return err
	}
	files, err := r.changes(ctx, parent, false)
	if err != nil {
		return err
	}
	r.step = step(fmt.Sprintf("commit to the branch %q", p.Branch))
	return r.repository.push(ctx, change{
		base: r.base, branch: p.Branch, parent: parent, files: files, replaces: replaces,
		message: title + fmt.Sprintf(trailerFormat, p.RunID, p.Branch),
	})
}

func (r *proposer) findBase(ctx context.Context) (err error) {
	if r.base == "" {
		r.step = "find the default branch"
		r.base, err = r.repository.defaultBranch(ctx)
	}
	return err
}

func (r *proposer) baseTip(ctx context.Context) (commit, error) {
	if err := r.findBase(ctx); err != nil {
		return commit{}, err
	}
	r.step = step(fmt.Sprintf("read the branch %q", r.base))
	tip, err := r.repository.tip(ctx, r.base)
	if isNotFound(err) {
		return tip, &failure{cause: "there is no such branch", remedy: "set base to a branch that has a commit"}
	}
	return tip, err
}

func (r *proposer) find(ctx context.Context) (*PullRequest, error) {
	ours, _, err := r.search(ctx)
	return ours, err
}

// search returns this run's pull request or, if it has none, any other that is open from the branch.
func (r *proposer) search(ctx context.Context) (ours, other *PullRequest, err error) {
	p := r.proposal
	if err := r.findBase(ctx); err != nil {
		return nil, nil, err
	}
	r.step, r.closed = "list the pull requests", nil
	var open []pull
	for page := 1; page != 0; {
		pulls, next, err := r.repository.pulls(ctx, r.base, p.Branch, page)
		if err != nil {
			return nil, nil, err
		}
		for _, pull := range pulls {
			switch {
			case strings.Contains(pull.body, fmt.Sprintf(markerFormat, p.RunID)):
				return &pull.PullRequest, nil, nil
			case pull.State == PullOpen:
				open = append(open, pull)
			default:
				r.closed = append(r.closed, pull)
			}
		}
		if next != 0 && (next <= page || next > maxPages) {
			return nil, nil, &failure{cause: "its pages never end", remedy: checkAddress}
		}
		page = next
	}
	if len(open) == 0 {
		return nil, nil, nil
	}

	// A bot or a reviewer may have rewritten the body and removed the marker. The commit then tells whose it is.
	unmarked := func(pull pull) bool { return !strings.Contains(pull.body, markerStart) }
	if i := slices.IndexFunc(open, unmarked); i >= 0 {
		tip, err := r.repository.tip(ctx, p.Branch)
		if err != nil && !isNotFound(err) {
			return nil, nil, err
		}
		if tip.runFor(p.Branch) == p.RunID {
			return &open[i].PullRequest, nil, nil
		}
	}
	return nil, &open[0].PullRequest, nil
}

func (r *proposer) get(ctx context.Context, number int) (*PullRequest, error) {
	r.step = step(fmt.Sprintf("read the pull request #%d", number))
	found, err := r.repository.pull(ctx, number)
	request, err := validPull(found, err)
	if err == nil && request.State == PullOpen {
		request.Conflicts, err = r.conflicts(ctx, found)
	}
	return request, err
}

func (r *proposer) close(ctx context.Context, number int) (*PullRequest, error) {
	if request, err := r.get(ctx, number); err != nil || request.State != PullOpen {
		return request, err
	}
	r.step = step(fmt.Sprintf("close the pull request #%d", number))
	return validPull(r.repository.closePull(ctx, number))
}

// validPull rejects a response that was decoded but is not a pull request, which could otherwise be mistaken
// for a closed one.
func validPull(pull pull, err error) (*PullRequest, error) {
	if err != nil {
		return nil, err
	}
	if pull.Number <= 0 || pull.State == "" {
		return nil, errUnreadable
	}
	return &pull.PullRequest, nil
}

// retryFirstConflict marks the first conflict as transient. A write that timed out, or a merge, may have taken
// effect between our read and our write, and the next attempt will see it.
func (r *proposer) retryFirstConflict(err error) error {
	if err == nil || r.conflicted {
		return err
	}
	f := *asFailure(err)
	switch f.status {
	case http.StatusConflict, http.StatusPreconditionFailed, http.StatusUnprocessableEntity:
		r.conflicted = true
		f.transient = true
		return &f
	}
	return err
}

// pullState reads the state that GitHub and Gitea both report. It is "" for one that neither has.
func pullState(state string, merged bool) PullState {
	if merged {
		return PullMerged
	}
	return map[string]PullState{"open": PullOpen, "closed": PullClosed}[state]
}
