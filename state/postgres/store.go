// Package postgres keeps a catalog in a PostgreSQL database, which any number of
// processes may share. docs/postgresql.md describes it.
package postgres

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/hashicorp/go-hclog"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/semaphore"

	"terrantula/config/kinds"
	"terrantula/state"
)

// Options configure a Store.
type Options struct {
	// LockTimeout is how long an Update waits for an Update in another process. 0 tries once. The wait for this
	// Store's other Updates is bounded only by the context.
	LockTimeout time.Duration
	// NewID gives a new catalog its id. If nil, the id is a random UUID.
	NewID func() string
	// TempDir is where a copy is staged. If empty, it is the system's choice.
	TempDir string
	// OnMigration is called once a write that changed the catalog's format has been committed. It must not use the
	// Store. It may be nil.
	OnMigration func(state.Migration)
	// Logger may be nil.
	Logger hclog.Logger
}

// Store is a state.Store in the schema "terrantula" of one database.
type Store struct {
	location   string // without credentials
	options    Options
	pool       *pgxpool.Pool
	migrations []string

	queues updateQueues
	// writers keeps half of the pool for readers.
	writers *semaphore.Weighted
	// isCurrent is set while the tables are believed to exist in this program's format. It saves looking for them
	// first, but every transaction still reads the version.
	isCurrent atomic.Bool
}

var _ state.Store = (*Store)(nil)

// New returns the store for a postgres:// or postgresql:// URL, and connects when it is
// first used. What the URL leaves out, the driver takes from PG* variables and ~/.pgpass.
func New(url string, options Options) (*Store, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	if options.NewID == nil {
		options.NewID = uuid.NewString
	}
	if options.Logger == nil {
		options.Logger = hclog.NewNullLogger()
	}
	s := &Store{
		location: kinds.PublicLocation(url), options: options, migrations: migrations,
		writers: semaphore.NewWeighted(max(1, int64(config.MaxConns)/2)),
	}
	if s.pool, err = pgxpool.NewWithConfig(context.Background(), config); err != nil {
		return nil, s.explain(err)
	}
	return s, nil
}

// View implements state.Store.
func (s *Store) View(ctx context.Context, project state.ProjectKey, read func(state.Reader) error) error {
	return s.transact(ctx, reading, project, func(r *reader) error { return read(r) })
}

// Update implements state.Store. It calls change again if the connection breaks before
// the commit. If it fails with state.ErrOutcomeUnknown, the writes may have been kept.
func (s *Store) Update(ctx context.Context, project state.ProjectKey, change func(state.Tx) error) error {
	done, err := s.queues.acquire(ctx, project)
	if err != nil {
		return err
	}
	defer done()
	if err := s.writers.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.writers.Release(1)
	return s.transact(ctx, writing, project, func(r *reader) error { return change(&writer{r, s.options.NewID}) })
}

// Projects implements state.Store.
func (s *Store) Projects(ctx context.Context) (found []*state.Project, err error) {
	err = s.withSnapshot(ctx, func(t *transaction) error {
		return t.eachProject(func(r *reader) error {
			project, err := r.Project()
			found = append(found, project)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return found, nil
}

// Shrink frees the space of deleted rows for reuse, and blocks nobody.
func (s *Store) Shrink(ctx context.Context) error {
	var existing string
	err := s.withSnapshot(ctx, func(t *transaction) error {
		const sql = "SELECT coalesce(string_agg('terrantula.' || quote_ident(tablename), ', '), '') " +
			"FROM pg_tables WHERE schemaname = 'terrantula'"
		return t.fail(t.conn.QueryRow(ctx, sql).Scan(&existing))
	})
	if err != nil || existing == "" {
		return err
	}
	_, err = s.pool.Exec(ctx, "VACUUM (ANALYZE) "+existing)
	return s.explain(err)
}

// Close waits for the transactions under way, and closes the connections.
func (s *Store) Close() error {
	s.pool.Close()
	return nil
}

// withSnapshot calls use with one snapshot of all projects.
func (s *Store) withSnapshot(ctx context.Context, use func(*transaction) error) error {
	return s.transact(ctx, reading, state.ProjectKey{}, func(r *reader) error { return use(r.transaction) })
}

// eachProject calls use with a reader of each project, in order.
func (t *transaction) eachProject(use func(*reader) error) error {
	if t.catalogID == "" {
		return nil
	}
	const sql = "SELECT org, name, project, record FROM projects ORDER BY org, name"
	rows, _ := t.conn.Query(t.ctx, sql) // rows holds the error
	readers, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (*reader, error) {
		r := &reader{transaction: t, key: state.ProjectKey{Org: scanText(rows, 0), Name: scanText(rows, 1)}}
		return r, row.Scan(nil, nil, &r.number, &r.record)
	})
	err = t.fail(err)
	for i := 0; err == nil && i < len(readers); i++ {
		err = use(readers[i])
	}
	return err
}
