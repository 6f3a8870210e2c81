package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"terrantula/state"
)

type access int

const (
	reading access = iota
	writing
)

const (
	// maxAttempts allows for a dead connection, and for another process creating the tables.
	maxAttempts = 3
	// endTimeout bounds a commit or rollback, which the caller's context does not interrupt.
	endTimeout = time.Minute
)

// applySettings leaves PostgreSQL's query planner only one plan for each query (see queries.go). It also makes the
// server notice within a minute that a client's machine is gone, so that its locks are released.
//
// The settings end with the transaction, because a pooler may then hand the session to another client. A batch is
// parsed before any of it runs, so the statements that are sent along with this one must name their tables' schema.
const applySettings = `SELECT set_config('search_path', 'terrantula', true),
	set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
	set_config('enable_sort', 'off', true), set_config('enable_incremental_sort', 'off', true),
	set_config('plan_cache_mode', 'force_custom_plan', true), set_config('jit', 'off', true),
	set_config('max_parallel_workers_per_gather', '0', true), set_config('tcp_keepalives_idle', '30', true),
	set_config('tcp_keepalives_interval', '10', true), set_config('tcp_keepalives_count', '3', true)`

// transaction is one attempt, on one connection.
type transaction struct {
	ctx       context.Context
	store     *Store
	conn      *pgx.Conn
	catalogID string           // "" if there are no tables
	version   int              // of the format; 0 if there are no tables
	migration *state.Migration // set if this transaction has changed the format
	changed   bool
	// failure, once set, fails every later call. A caller that ignores a half-done Write therefore cannot commit.
	failure error
}

func (t *transaction) usable() error { return cmp.Or(t.failure, t.ctx.Err()) }

// fail ends the transaction with err, unless that is nil.
func (t *transaction) fail(err error) error {
	if err == nil {
		return nil
	}
	if t.conn.IsClosed() {
		err = state.Unavailable(err)
	}
	t.failure = cmp.Or(t.ctx.Err(), t.store.explain(err))
	return t.failure
}

// transact calls use in a transaction, and retries while that is safe and may help.
func (s *Store) transact(ctx context.Context, mode access, project state.ProjectKey, use func(*reader) error) error {
	for attempts := 1; ; attempts++ {
		retry, err := s.attempt(ctx, mode, project, use)
		if !retry || attempts == maxAttempts || ctx.Err() != nil {
			return err
		}
		s.options.Logger.Debug("starting the transaction again", "cause", err)
	}
}

func (s *Store) attempt(
	ctx context.Context, mode access, project state.ProjectKey, use func(*reader) error,
) (retry bool, err error) {
	pooled, err := s.pool.Acquire(ctx)
	if err != nil {
		return false, cmp.Or(ctx.Err(), s.explain(err))
	}
	defer pooled.Release()
	t := &transaction{ctx: ctx, store: s, conn: pooled.Conn()}
	defer t.rollBack()

	r := &reader{transaction: t, key: project}
	if err := r.begin(mode); err != nil {
		return errors.Is(err, errFormatChanged) || t.connectionLost(), t.fail(err)
	}
	if err := cmp.Or(use(r), t.failure); err != nil || mode == reading {
		// Only a write is retried, because a View's callback may have had side effects.
		return t.connectionLost() && mode == writing, err
	}
	if err := ctx.Err(); err != nil || !t.changed {
		return false, err
	}
	err = t.end("COMMIT")
	if t.connectionLost() && pgconn.SafeToRetry(err) {
		return true, s.explain(state.Unavailable(err))
	}
	if err != nil && t.conn.IsClosed() {
		err = fmt.Errorf("the connection broke during the commit (%s): %w", err.Error(), state.ErrOutcomeUnknown)
	}
	if err == nil && t.migration != nil && s.options.OnMigration != nil {
		s.options.OnMigration(*t.migration)
	}
	return false, s.explain(err)
}

// connectionLost reports whether the server or the network ended the connection. If so, the pool's other connections
// are probably dead too, and it closes them.
func (t *transaction) connectionLost() bool {
	if !t.conn.IsClosed() || t.ctx.Err() != nil {
		return false
	}
	t.store.pool.Reset()
	return true
}

// begin opens the transaction, takes its locks and finds the project, usually in one round trip.
func (r *reader) begin(mode access) error {
	current := len(r.store.migrations)
	expected := current
	if !r.store.isCurrent.Load() {
		var err error
		expected, err = r.readVersion()
		switch {
		case err != nil:
			return err
		case expected == 0 && mode == writing:
			return r.beginCreation()
		case expected == 0:
			return nil
		}
	}
	batch, locked := &pgx.Batch{}, "project "+r.key.String()
	switch {
	case mode == reading:
		batch.Queue("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
		batch.Queue(applySettings)
	case expected < current:
		// It may have to migrate. Two writers that both traded a shared lock for an exclusive one would deadlock.
		r.queueLocks(batch, lockWholeCatalog, formatLock)
		locked = "it"
	default:
		r.queueLocks(batch, lockOneProject, formatLock, lockKey("update", r.key))
	}
	batch.Queue("SELECT version, id FROM terrantula.catalog").QueryRow(func(row pgx.Row) error {
		return row.Scan(&r.version, &r.catalogID)
	})
	const findProject = "SELECT project, record FROM terrantula.projects WHERE org = $1 AND name = $2"
	batch.Queue(findProject, escape(r.key.Org), escape(r.key.Name)).Query(func(rows pgx.Rows) error {
		return eachRow(rows, func(rows pgx.Rows) error { return rows.Scan(&r.number, &r.record) })
	})
	err := r.conn.SendBatch(r.ctx, batch).Close()
	tablesMissing := hasCode(err, undefinedTable, undefinedColumn) || errors.Is(err, pgx.ErrNoRows)
	// Another process may have migrated it meanwhile. If that was to this program's format, the locks are still enough.
	isUnexpected := err == nil && r.version != expected && r.version != current
	if tablesMissing || isUnexpected {
		r.store.isCurrent.Store(false)
		return errFormatChanged
	}
	if err == nil {
		r.store.isCurrent.Store(r.version == current)
	}
	return r.explainWait(err, locked)
}

func (t *transaction) end(command string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.ctx), endTimeout)
	defer cancel()
	_, err := t.conn.Exec(ctx, command)
	return err
}

// rollBack discards what was not committed. If that fails, the pool closes the connection.
func (t *transaction) rollBack() {
	const idle = 'I'
	t.failure = errEnded
	if !t.conn.IsClosed() && t.conn.PgConn().TxStatus() != idle {
		_ = t.end("ROLLBACK")
	}
}
