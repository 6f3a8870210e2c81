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

// A run signs its commit and its request. The commit names its branch too, since after
// a merge anybody's new branch may start at it.
const (
	markerStart   = "<!-- terrantula-run: "
	markerFormat  = markerStart + "%s -->"
	trailerFormat = "\n\nTerrantula-Run: %s\nTerrantula-Branch: %s\n"
)

var trailers = regexp.MustCompile(`\nTerrantula-Run: (\S+)\nTerrantula-Branch: (\S+)\s*$`)

// runOn returns the run that made the commit for this branch, or "".
func (c commit) runOn(branch string) string {
	if match := trailers.FindStringSubmatch(c.message); match != nil && match[2] == branch {
		return match[1]
	}
	return ""
}

// proposer does the work of a Proposal. Each method looks before it writes, so it can be
// called again after any failure.
type proposer struct {
	proposal   *Proposal
	repository repository
	base       string // "" until the default branch is known

	step       step // the one under way
	conflicted bool
}

func (r *proposer) open(ctx context.Context) (*PullRequest, error) {
	p := r.proposal
	ours, rival, err := r.search(ctx)
	if ours != nil || err != nil {
		return ours, err
	}
	switch r.step = step(fmt.Sprintf("use the branch %q", p.Branch)); {
	case p.Branch == r.base:
		return nil, &failure{cause: "it is the base", remedy: "set branch to a new name"}
	case rival != nil:
		return nil, &failure{cause: fmt.Sprintf("its pull request #%d is open and is not this run's", rival.Number), remedy: "merge or close that, or set branch to another name"}
	}

	title := cmp.Or(strings.Join(strings.Fields(p.Title), " "), p.Branch)
	tip, err := r.repository.tip(ctx, p.Branch)
	switch run := tip.runOn(p.Branch); {
	case isNotFound(err):
		err = r.push(ctx, title, "")
	case err != nil:
	case run == "":
		err = &failure{cause: "it exists, and its last commit is not Terrantula's", remedy: "delete it, or set branch to another name"}
	case run != p.RunID:
		err = r.push(ctx, title, tip.id)
	}
	if err != nil {
		return nil, err
	}

	r.step = "open the pull request"
	created, err := r.repository.createPull(ctx, r.base, p.Branch, title, fmt.Sprintf(markerFormat, p.RunID)+"\n\n"+p.Body)
	return answered(created, err)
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

// search returns this run's request or, failing that, any other that is open from the branch.
func (r *proposer) search(ctx context.Context) (ours, rival *PullRequest, err error) {
	p := r.proposal
	if r.base == "" {
		r.step = "find the default branch"
		if r.base, err = r.repository.defaultBranch(ctx); err != nil {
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

	// A bot or a reviewer may have rewritten the body, marker and all.
	if i := slices.IndexFunc(open, func(pull pull) bool { return !strings.Contains(pull.body, markerStart) }); i >= 0 {
		tip, err := r.repository.tip(ctx, p.Branch)
		if err != nil && !isNotFound(err) {
			return nil, nil, err
		}
		if tip.runOn(p.Branch) == p.RunID {
			return &open[i].PullRequest, nil, nil
		}
	}
	return nil, &open[0].PullRequest, nil
}

func (r *proposer) get(ctx context.Context, number int) (*PullRequest, error) {
	r.step = step(fmt.Sprintf("read the pull request #%d", number))
	return answered(r.repository.pull(ctx, number))
}

func (r *proposer) close(ctx context.Context, number int) (*PullRequest, error) {
	if request, err := r.get(ctx, number); err != nil || request.State != PullOpen {
		return request, err
	}
	r.step = step(fmt.Sprintf("close the pull request #%d", number))
	return answered(r.repository.closePull(ctx, number))
}

// answered refuses an answer that decoded but is no pull request, lest it pass for a closed one.
func answered(pull pull, err error) (*PullRequest, error) {
	if err != nil {
		return nil, err
	}
	if pull.Number <= 0 || pull.State == "" {
		return nil, errUnreadable
	}
	return &pull.PullRequest, nil
}

// forgiveOneConflict makes the first conflict worth another look: a write that was given up on,
// or a merge, may have landed between our look and our write.
func (r *proposer) forgiveOneConflict(err error) error {
	if err == nil || r.conflicted {
		return err
	}
	switch f := *asFailure(err); f.status {
	case http.StatusConflict, http.StatusPreconditionFailed, http.StatusUnprocessableEntity:
		r.conflicted, f.transient = true, true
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
