package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// repository is the branches and pull requests of one repository.
type repository interface {
	defaultBranch(ctx context.Context) (string, error)
	// tip returns the last commit of a branch. A missing branch is a 404.
	tip(ctx context.Context, branch string) (commit, error)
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
}

type change struct {
	base, branch string
	parent       commit // the tip of base
	message      string
	files        []File
	replaces     string // the tip of branch, if it exists
}

type pull struct {
	PullRequest
	body string
}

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

	step       step // the step in progress
	conflicted bool // whether a conflict has been retried already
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
	case run != p.RunID:
		err = r.push(ctx, title, tip.id)
	}
	if err != nil {
		return nil, err
	}

	r.step = "open the pull request"
	body := fmt.Sprintf(markerFormat, p.RunID) + "\n\n" + p.Body
	created, err := r.repository.createPull(ctx, r.base, p.Branch, title, body)
	return validPull(created, err)
}

func (r *proposer) push(ctx context.Context, title, replaces string) error {
	p := r.proposal
	r.step = step(fmt.Sprintf("read the branch %q", r.base))
	parent, err := r.repository.tip(ctx, r.base)
	if isNotFound(err) {
		return &failure{cause: "there is no such branch", remedy: "set base to a branch that has a commit"}
	} else if err != nil {
		return err
	}
	r.step = step(fmt.Sprintf("commit to the branch %q", p.Branch))
	return r.repository.push(ctx, change{
		base: r.base, branch: p.Branch, parent: parent, files: p.Files, replaces: replaces,
		message: title + fmt.Sprintf(trailerFormat, p.RunID, p.Branch),
	})
}

func (r *proposer) find(ctx context.Context) (*PullRequest, error) {
	ours, _, err := r.search(ctx)
	return ours, err
}

// search returns this run's pull request or, if it has none, any other that is open from the branch.
func (r *proposer) search(ctx context.Context) (ours, other *PullRequest, err error) {
	p := r.proposal
	if r.base == "" {
		r.step = "find the default branch"
		r.base, err = r.repository.defaultBranch(ctx)
		if err != nil {
			return nil, nil, err
		}
	}
	r.step = "list the pull requests"
	var open []pull
	for page := 1; page != 0; {
		pulls, next, err := r.repository.pulls(ctx, r.base, p.Branch, page)
		if err != nil {
			return nil, nil, err
		}
		for _, pull := range pulls {
			if strings.Contains(pull.body, fmt.Sprintf(markerFormat, p.RunID)) {
				return &pull.PullRequest, nil, nil
			} else if pull.State == PullOpen {
				open = append(open, pull)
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
	return validPull(r.repository.pull(ctx, number))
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
