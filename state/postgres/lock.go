package postgres

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/semaphore"

	"terrantula/state"
)

// formatLock is shared by Updates, and held alone to create or migrate the tables.
var formatLock = lockKey("format", state.ProjectKey{})

// lockKey numbers an advisory lock. All versions of the program must agree on it.
func lockKey(purpose string, project state.ProjectKey) int64 {
	sum := sha256.Sum256([]byte("terrantula\x00" + purpose + "\x00" + project.Org + "\x00" + project.Name))
	return int64(binary.BigEndian.Uint64(sum[:]))
}

// queueLocks begins a transaction with a statement that takes locks. It reads what
// is committed, since a snapshot would date from before the wait.
func (t *transaction) queueLocks(batch *pgx.Batch, sql string, keys ...any) {
	milliseconds := min(max(1, t.store.options.LockTimeout.Milliseconds()), math.MaxInt32) // 0 would mean forever
	batch.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
	batch.Queue(fmt.Sprint("SET LOCAL lock_timeout = ", milliseconds))
	batch.Queue(sql, keys...)
	batch.Queue("SET LOCAL lock_timeout TO DEFAULT")
}

func (t *transaction) explainWait(err error, locked string) error {
	if hasCode(err, lockNotAvailable) {
		return fmt.Errorf("%s is still %w after %s; try again, or allow a longer lock timeout", locked, ErrLocked, t.store.options.LockTimeout)
	}
	return err
}

// TryLock takes a project's sweep lock, unless anyone else holds it; Updates pay it no heed.
// It lasts until release or the end of its connection, which is its own and not the pool's.
// release is never nil, and may be called more than once.
func (s *Store) TryLock(ctx context.Context, project state.ProjectKey) (release func(), held bool, err error) {
	conn, err := pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig)
	if err != nil {
		return func() {}, false, s.explain(err)
	}
	release = sync.OnceFunc(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		// Closing frees the lock too, but only some time after it returns.
		_, _ = conn.Exec(ctx, "SELECT pg_advisory_unlock_all()")
		_ = conn.Close(ctx)
	})
	if err = setUpSession(ctx, conn); err == nil {
		err = conn.QueryRow(ctx, "SELECT pg_try_advisory_lock($1)", lockKey("sweep", project)).Scan(&held)
	}
	if !held {
		release()
	}
	return release, held, s.explain(err)
}

// turns queues this process's Updates by project, so that those that wait hold no connection.
type turns struct {
	mutex  sync.Mutex
	queues map[state.ProjectKey]*queue
}

type queue struct {
	turn   *semaphore.Weighted
	length int
}

func (t *turns) take(ctx context.Context, project state.ProjectKey) (done func(), err error) {
	q := t.join(project)
	if err := q.turn.Acquire(ctx, 1); err != nil {
		t.leave(project)
		return nil, err
	}
	return func() {
		q.turn.Release(1)
		t.leave(project)
	}, nil
}

func (t *turns) join(project state.ProjectKey) *queue {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.queues == nil {
		t.queues = map[state.ProjectKey]*queue{}
	}
	if t.queues[project] == nil {
		t.queues[project] = &queue{turn: semaphore.NewWeighted(1)}
	}
	t.queues[project].length++
	return t.queues[project]
}

func (t *turns) leave(project state.ProjectKey) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.queues[project].length--; t.queues[project].length == 0 {
		delete(t.queues, project)
	}
}
