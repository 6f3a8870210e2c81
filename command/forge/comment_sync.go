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
	// self returns the author that the token writes as. It may guess, as long as it correctly tells which of
	// the candidates are ours.
	self(ctx context.Context, candidates []comment) (string, error)
	create(ctx context.Context, body string) (comment, error)
	update(ctx context.Context, id int64, body string) error
	delete(ctx context.Context, id int64) error
}

type comment struct {
	id           int64 // a newer comment has a higher id
	author, body string
}

// step is what was being done when a request failed. It completes the message "cannot ...".
type step string

const (
	listing     step = "list the comments"
	identifying step = "ask whose token this is"
	creating    step = "create the comment"
	updating    step = "update the comment"
	deleting    step = "delete a duplicate comment"
)

const maxPages = 1000

// commentSync makes a thread have exactly one comment of ours, with the right body. It remembers its own writes, so
// reconcile can be called again after any failure.
type commentSync struct {
	thread       thread
	marker, body string
	onlyUpdate   bool

	step    step // the step in progress
	outcome Outcome
	// A listing may lag behind our writes, so these override it.
	created *comment
	deleted []int64
}

func (k *commentSync) reconcile(ctx context.Context) error {
	ours, err := k.find(ctx)
	if err != nil {
		return err
	}
	if len(ours) == 0 && k.onlyUpdate {
		k.outcome = NotCreated
		return nil
	}
	if len(ours) == 0 {
		k.step = creating
		k.outcome = Created
		created, err := k.thread.create(ctx, k.body)
		if err != nil {
			return err
		}
		created.body = k.body
		k.created = &created
		// Another job may have done the same just now.
		ours, err = k.find(ctx)
		if err != nil || len(ours) == 0 {
			return err
		}
	}

	// Concurrent jobs all keep the oldest comment, so none deletes the one that another keeps.
	if oldest := ours[0]; normalize(oldest.body) != normalize(k.body) {
		k.step = updating
		if k.outcome == Unchanged {
			k.outcome = Updated
		}
		if err := k.thread.update(ctx, oldest.id, k.body); isNotFound(err) {
			k.deleted = append(k.deleted, oldest.id)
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
func (k *commentSync) find(ctx context.Context) ([]comment, error) {
	marked, err := k.listMarked(ctx)
	if err != nil {
		return nil, err
	}
	var self string
	if k.created != nil {
		self = k.created.author
		marked = append(marked, *k.created)
	} else {
		k.step = identifying
		self, err = k.thread.self(ctx, marked)
		if err != nil {
			return nil, err
		}
	}
	ours := slices.DeleteFunc(marked, func(c comment) bool {
		return c.author != self || slices.Contains(k.deleted, c.id)
	})
	slices.SortStableFunc(ours, func(a, b comment) int { return cmp.Compare(a.id, b.id) })
	// Pages can overlap, and a comment that is listed twice must not be deleted as a duplicate.
	return slices.CompactFunc(ours, func(a, b comment) bool { return a.id == b.id }), nil
}

func (k *commentSync) listMarked(ctx context.Context) ([]comment, error) {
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
