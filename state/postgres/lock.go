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

// formatLock is taken in shared mode by Updates, and exclusively to create or migrate the tables.
var formatLock = lockKey("format", state.ProjectKey{})

// The statements that take a writer's locks. $1 is formatLock, and $2 is the project's lock.
const (
	lockWholeCatalog = "SELECT pg_advisory_xact_lock($1)"
	lockOneProject   = "SELECT pg_advisory_xact_lock_shared($1), pg_advisory_xact_lock($2)"
)

// lockKey returns the key of an advisory lock. All versions of the program must compute the same key.
func lockKey(purpose string, project state.ProjectKey) int64 {
	sum := sha256.Sum256([]byte("terrantula\x00" + purpose + "\x00" + project.Org + "\x00" + project.Name))
	return int64(binary.BigEndian.Uint64(sum[:]))
}

// queueLocks queues the start of a transaction and a statement that takes locks. The isolation level is READ
// COMMITTED, because a snapshot would be taken before the wait and miss the previous lock holder's writes.
func (t *transaction) queueLocks(batch *pgx.Batch, sql string, keys ...any) {
	milliseconds := min(max(1, t.store.options.LockTimeout.Milliseconds()), math.MaxInt32) // 0 would mean forever
	batch.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
	batch.Queue(applySettings)
	batch.Queue(fmt.Sprint("SET LOCAL lock_timeout = ", milliseconds))
	batch.Queue(sql, keys...)
	batch.Queue("SET LOCAL lock_timeout TO DEFAULT")
}

func (t *transaction) explainWait(err error, locked string) error {
	if hasCode(err, lockNotAvailable) {
		return state.Unavailable(fmt.Errorf("%s is still %w after %s; try again, or allow a longer lock timeout",
			locked, ErrLocked, t.store.options.LockTimeout))
	}
	return err
}

// TryLock takes a project's sweep lock, unless anyone else holds it. Updates ignore this lock. It is held on a
// dedicated connection outside the pool, until release is called or that connection ends. release is never nil, and
// may be called more than once.
//
// The lock belongs to a transaction that stays open, since only that keeps a pooler from reusing the session.
func (s *Store) TryLock(ctx context.Context, project state.ProjectKey) (release func(), held bool, err error) {
	conn, err := pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig)
	if err != nil {
		return func() {}, false, s.explain(err)
	}
	release = sync.OnceFunc(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		// Closing frees the lock too, but only some time after it returns.
		_, _ = conn.Exec(ctx, "ROLLBACK")
		_ = conn.Close(ctx)
	})
	batch := &pgx.Batch{}
	batch.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
	batch.Queue(applySettings)
	batch.Queue("SELECT set_config(name, '0', true) FROM pg_settings WHERE name = 'transaction_timeout'") // since 17
	batch.Queue("SELECT pg_try_advisory_xact_lock($1)", lockKey("sweep", project)).
		QueryRow(func(row pgx.Row) error { return row.Scan(&held) })
	// This comes last because a final SELECT would keep its snapshot, and so hold up VACUUM.
	batch.Queue("SET LOCAL idle_in_transaction_session_timeout = 0")
	err = conn.SendBatch(ctx, batch).Close()
	if err != nil || !held {
		release()
		return release, false, s.explain(err)
	}
	return release, true, nil
}

// updateQueues queues this process's Updates by project, so that a waiting Update does not hold a connection.
type updateQueues struct {
	mutex  sync.Mutex
	queues map[state.ProjectKey]*queue
}

type queue struct {
	lock   *semaphore.Weighted
	length int
}

func (t *updateQueues) acquire(ctx context.Context, project state.ProjectKey) (done func(), err error) {
	q := t.join(project)
	if err := q.lock.Acquire(ctx, 1); err != nil {
		t.leave(project)
		return nil, err
	}
	return func() {
		q.lock.Release(1)
		t.leave(project)
	}, nil
}

func (t *updateQueues) join(project state.ProjectKey) *queue {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.queues == nil {
		t.queues = map[state.ProjectKey]*queue{}
	}
	if t.queues[project] == nil {
		t.queues[project] = &queue{lock: semaphore.NewWeighted(1)}
	}
	t.queues[project].length++
	return t.queues[project]
}

func (t *updateQueues) leave(project state.ProjectKey) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.queues[project].length--
	if t.queues[project].length == 0 {
		delete(t.queues, project)
	}
}
