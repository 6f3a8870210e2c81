package forge

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// thread is the comments of one pull request.
type thread interface {
	// page returns a page of comments, counted from 1, and the number of the next, or 0.
	page(ctx context.Context, number int) (comments []comment, next int, err error)
	// self returns the author that the token writes as. It must be right about the candidates.
	self(ctx context.Context, candidates []comment) (string, error)
	create(ctx context.Context, body string) (comment, error)
	update(ctx context.Context, id int64, body string) error
	delete(ctx context.Context, id int64) error
}

type comment struct {
	id           int64 // grows with time
	author, body string
}

// step completes "cannot ...".
type step string

const (
	listing     step = "list the comments"
	identifying step = "ask whose token this is"
	creating    step = "create the comment"
	updating    step = "update the comment"
	deleting    step = "delete a duplicate comment"
)

const maxPages = 1000

// keeper brings a thread to having exactly one comment of ours, with the right body.
// It remembers enough for reconcile to be called again after any failure.
type keeper struct {
	thread       thread
	marker, body string

	step    step // the one under way
	outcome Outcome
	// A listing may lag behind the writes, so what they showed overrules it.
	created *comment
	gone    []int64
}

func (k *keeper) reconcile(ctx context.Context) error {
	ours, err := k.find(ctx)
	if err != nil {
		return err
	}
	if len(ours) == 0 {
		k.step, k.outcome = creating, Created
		created, err := k.thread.create(ctx, k.body)
		if err != nil {
			return err
		}
		created.body = k.body
		k.created = &created
		// Another job may have done the same just now.
		if ours, err = k.find(ctx); err != nil || len(ours) == 0 {
			return err
		}
	}

	// Racing jobs agree on the oldest, so they never delete each other's choice.
	if oldest := ours[0]; normalize(oldest.body) != normalize(k.body) {
		k.step = updating
		if k.outcome == Unchanged {
			k.outcome = Updated
		}
		if err := k.thread.update(ctx, oldest.id, k.body); isNotFound(err) {
			k.gone = append(k.gone, oldest.id)
			return &failure{cause: "it was deleted meanwhile", remedy: runAgain, transient: true}
		} else if err != nil {
			return err
		}
	}
	k.step = deleting
	for _, duplicate := range ours[1:] {
		if err := k.thread.delete(ctx, duplicate.id); err != nil && !isNotFound(err) {
			return err
		}
	}
	return nil
}

// find returns our comments, oldest first.
func (k *keeper) find(ctx context.Context) ([]comment, error) {
	marked, err := k.listMarked(ctx)
	if err != nil {
		return nil, err
	}
	var self string
	if k.created != nil {
		self, marked = k.created.author, append(marked, *k.created)
	} else {
		k.step = identifying
		if self, err = k.thread.self(ctx, marked); err != nil {
			return nil, err
		}
	}
	ours := slices.DeleteFunc(marked, func(c comment) bool { return c.author != self || slices.Contains(k.gone, c.id) })
	slices.SortStableFunc(ours, func(a, b comment) int { return cmp.Compare(a.id, b.id) })
	// Pages can overlap, and a comment seen twice is not its own duplicate.
	return slices.CompactFunc(ours, func(a, b comment) bool { return a.id == b.id }), nil
}

func (k *keeper) listMarked(ctx context.Context) ([]comment, error) {
	k.step = listing
	var marked []comment
	for number := 1; ; {
		comments, next, err := k.thread.page(ctx, number)
		if err != nil {
			return nil, err
		}
		for _, c := range comments {
			if c.author != "" && strings.HasPrefix(c.body, k.marker) {
				marked = append(marked, c)
			}
		}
		switch {
		case next == 0:
			return marked, nil
		case next <= number || next > maxPages:
			return nil, &failure{cause: "its pages never end", remedy: checkAddress}
		}
		number = next
	}
}

// normalize drops what a forge may drop as it stores a body: GitLab removes carriage returns
// and trailing space.
func normalize(body string) string {
	return strings.TrimRight(strings.ReplaceAll(body, "\r", ""), " \t\n")
}
