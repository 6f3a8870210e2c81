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

// transaction is one attempt, on one connection.
type transaction struct {
	ctx       context.Context
	store     *Store
	conn      *pgx.Conn
	catalogID string // "" if there are no tables
	changed   bool
	// failure ends the transaction, so that a caller that ignores a half-done Write still cannot commit.
	failure error
}

func (t *transaction) usable() error { return cmp.Or(t.failure, t.ctx.Err()) }

// fail ends the transaction with err, unless that is nil.
func (t *transaction) fail(err error) error {
	if err == nil {
		return nil
	}
	t.failure = cmp.Or(t.ctx.Err(), t.store.explain(err))
	return t.failure
}

// transact calls use in a transaction, and starts again while that is safe and may help.
func (s *Store) transact(ctx context.Context, mode access, project state.ProjectKey, use func(*reader) error) error {
	for attempts := 1; ; attempts++ {
		again, err := s.attempt(ctx, mode, project, use)
		if !again || attempts == maxAttempts || ctx.Err() != nil {
			return err
		}
		s.options.Logger.Debug("starting the transaction again", "cause", err)
	}
}

func (s *Store) attempt(ctx context.Context, mode access, project state.ProjectKey, use func(*reader) error) (again bool, err error) {
	pooled, err := s.pool.Acquire(ctx)
	if err != nil {
		return false, cmp.Or(ctx.Err(), s.explain(err))
	}
	defer pooled.Release()
	t := &transaction{ctx: ctx, store: s, conn: pooled.Conn()}
	defer t.rollBack()

	r := &reader{transaction: t, key: project}
	if err := r.begin(mode); err != nil {
		return errors.Is(err, errFormatChanged) || t.isCutOff(), t.fail(err)
	}
	if err := cmp.Or(use(r), t.failure); err != nil || mode == reading {
		// What a View's callback has done cannot be taken back.
		return t.isCutOff() && mode == writing, err
	}
	if err := ctx.Err(); err != nil || !t.changed {
		return false, err
	}
	err = t.end("COMMIT")
	if cutOff := t.isCutOff(); cutOff && pgconn.SafeToRetry(err) {
		return true, s.explain(err)
	} else if err != nil && t.conn.IsClosed() {
		err = fmt.Errorf("%w; look at the history before trying again: %w", ErrOutcomeUnknown, err)
	}
	return false, s.explain(err)
}

// isCutOff reports whether the server or the network ended the connection. The
// pool's others have then most likely gone the same way, and are dropped.
func (t *transaction) isCutOff() bool {
	if !t.conn.IsClosed() || t.ctx.Err() != nil {
		return false
	}
	t.store.pool.Reset()
	return true
}

// begin opens the transaction, takes its locks and finds the project, as a rule in one round trip.
func (r *reader) begin(mode access) error {
	if !r.store.current.Load() {
		if exists, err := r.upgrade(); err != nil {
			return err
		} else if !exists && mode == writing {
			return r.beginCreation()
		} else if !exists {
			return nil
		}
		r.store.current.Store(true)
	}
	batch := &pgx.Batch{}
	if mode == writing {
		r.queueLocks(batch, "SELECT pg_advisory_xact_lock_shared($1), pg_advisory_xact_lock($2)", formatLock, lockKey("update", r.key))
	} else {
		batch.Queue("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
	}
	var version int
	batch.Queue("SELECT version, id FROM catalog").QueryRow(func(row pgx.Row) error { return row.Scan(&version, &r.catalogID) })
	batch.Queue("SELECT project, record FROM projects WHERE org = $1 AND name = $2", escape(r.key.Org), escape(r.key.Name)).Query(func(rows pgx.Rows) error {
		return eachRow(rows, func(rows pgx.Rows) error { return rows.Scan(&r.number, &r.record) })
	})
	err := r.conn.SendBatch(r.ctx, batch).Close()
	if hasCode(err, undefinedTable, undefinedColumn) || errors.Is(err, pgx.ErrNoRows) || err == nil && version != len(r.store.migrations) {
		r.store.current.Store(false)
		return errFormatChanged
	}
	return r.explainWait(err, "project "+r.key.String())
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
	if t.failure = errEnded; !t.conn.IsClosed() && t.conn.PgConn().TxStatus() != idle {
		_ = t.end("ROLLBACK")
	}
}
