package reconcile

import (
	"context"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"terrantula/state"
	"terrantula/state/network"
)

// Locks has one scan lock for each project. The zero value locks within this process only.
type Locks struct {
	// Store, if several servers can share it, extends each lock to all of those servers. Logger must then be set.
	Store  state.Store
	Logger hclog.Logger

	held sync.Map // the keys of the locked projects
}

// sharedStore is a store that several servers can use at once, such as PostgreSQL.
type sharedStore interface {
	TryLock(context.Context, state.ProjectKey) (unlock func(), held bool, err error)
}

// TryLock takes a project's lock without waiting. It returns nil if it cannot.
func (l *Locks) TryLock(ctx context.Context, project state.ProjectKey) (unlock func()) {
	if _, taken := l.held.LoadOrStore(project, struct{}{}); taken {
		return nil
	}
	shared, isShared := l.Store.(sharedStore)
	if !isShared {
		return func() { l.held.Delete(project) }
	}
	unlockStore, held, err := shared.TryLock(ctx, project)
	if err != nil {
		l.Logger.Debug("the reconciler cannot take its lock", "project", project.String(), "error", err)
	}
	if !held {
		l.held.Delete(project)
		return nil
	}
	return func() {
		unlockStore()
		l.held.Delete(project)
	}
}

// Lock waits for a project's lock. It fails only if ctx ends first.
func (l *Locks) Lock(ctx context.Context, project state.ProjectKey) (unlock func(), err error) {
	const retryAfter = 20 * time.Millisecond
	for ctx.Err() == nil {
		if unlock := l.TryLock(ctx, project); unlock != nil {
			return unlock, nil
		}
		_ = network.Sleep(ctx, retryAfter) // the loop's condition checks ctx
	}
	return nil, ctx.Err()
}
