package bolt

import (
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

// heldFile is a catalog that stays open and locked between transactions.
type heldFile struct {
	// open has no transaction in progress. It is replaced only while Store.queue is held exclusively.
	open       *file
	serverFile *os.File // nil if it could not be written

	// writer is acquired before bbolt's own write mutex, because a wait for that mutex cannot be cancelled.
	writer *semaphore.Weighted
	// panicErr is set once bbolt has panicked while it held its mutexes, which it then never releases. beginMutex lets
	// only one goroutine call Begin at a time, so that the others see panicErr and do not block on those mutexes.
	panicErr   atomic.Pointer[error]
	beginMutex sync.Mutex
}

// Hold locks the catalog, which must exist, and keeps it open until Close. Transactions then skip opening and
// validating the file, and readers run concurrently with the one writer. A commit that outgrows the memory map does
// wait for readers, so a callback still must not start another transaction.
//
// holder is the server's address, which other processes give in their LockedError.
func (s *Store) Hold(ctx context.Context, holder string) error {
	began := time.Now()
	if err := s.queue.Acquire(ctx, int64(writing)); err != nil {
		return err
	}
	defer s.queue.Release(int64(writing))
	if s.held.Load() != nil {
		return fmt.Errorf("the catalog %s is held already", s.name)
	}
	f, err := s.openIdle(ctx, began)
	if err != nil {
		return err
	}
	serverFile, err := writeServerFile(s.path, holder)
	if err != nil {
		s.options.Logger.Warn("other processes will not be told which server has the catalog", "error", err)
	}
	s.held.Store(&heldFile{open: f, serverFile: serverFile, writer: semaphore.NewWeighted(1)})
	return nil
}

// Close implements state.Store. It ends a Hold, once the transactions under way
// have finished. Without one, nothing is open.
func (s *Store) Close() error {
	if s.held.Load() == nil {
		return nil
	}
	if err := s.queue.Acquire(context.Background(), int64(writing)); err != nil {
		return err
	}
	defer s.queue.Release(int64(writing))
	h := s.held.Swap(nil)
	if h == nil {
		return nil
	}
	// Remove it before the lock is released, after which another server may write its own.
	removeServerFile(h.serverFile)
	if h.panicErr.Load() != nil {
		release(h.open.handle)
	} else {
		h.open.close()
	}
	return nil
}

// openIdle opens the catalog for writing, with no transaction under way.
func (s *Store) openIdle(ctx context.Context, began time.Time) (*file, error) {
	f, err := s.open(ctx, writing, began)
	if err != nil {
		return nil, err
	} else if f == nil {
		return nil, s.noCatalogError()
	}
	_ = f.tx.Rollback() // fails only if it has ended
	return f, nil
}

// withHeldFile calls use with a transaction of its own in h.
func (s *Store) withHeldFile(ctx context.Context, h *heldFile, mode access, use func(*file) error) error {
	if mode == writing {
		if err := h.writer.Acquire(ctx, 1); err != nil {
			return err
		}
		defer h.writer.Release(1)
		if isReplaced(s.path, h.open.handle) { // a write would be lost with the old file
			return fmt.Errorf("the catalog %s was moved, replaced or removed while it was served; "+
				"put it back, or start the server again", s.name)
		}
	}
	f := *h.open
	var beginErr error
	h.beginMutex.Lock()
	err := h.guard(s.name, func() { f.tx, beginErr = f.db.Begin(mode == writing) })
	h.beginMutex.Unlock()
	if err != nil {
		return err
	} else if beginErr != nil {
		return failedTo("open", s.name, beginErr)
	}
	defer func() { _ = h.guard(s.name, func() { _ = f.tx.Rollback() }) }()
	return use(&f)
}

// guard runs a step that takes bbolt's mutexes. If an earlier step panicked and never released them, it returns that
// step's error instead.
func (h *heldFile) guard(name string, step func()) error {
	if cause := h.panicErr.Load(); cause != nil {
		return *cause
	}
	err := guard(name, func() error {
		step()
		return nil
	})
	if err != nil {
		h.panicErr.Store(&err)
	}
	return err
}
