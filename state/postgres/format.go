package postgres

import (
	_ "embed" // for the migrations
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"terrantula/state"
)

//go:embed schema_1.sql
var schema1 string

//go:embed schema_2.sql
var schema2 string

// migrations are applied in order, starting from an empty schema. The format's version is the number of migrations
// that have been applied.
var migrations = []string{schema1, schema2}

// readVersion returns the format's version, or 0 if there is no catalog. It refuses one that is too new.
func (t *transaction) readVersion() (version int, err error) {
	const sql = "SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = 'terrantula' AND tablename = 'catalog')"
	var exists bool
	err = t.conn.QueryRow(t.ctx, sql).Scan(&exists)
	if err != nil || !exists {
		return 0, err
	}
	err = t.conn.QueryRow(t.ctx, "SELECT version FROM terrantula.catalog").Scan(&version)
	switch {
	case errors.Is(err, pgx.ErrNoRows) || hasCode(err, undefinedColumn) || err == nil && version < 1:
		return 0, damaged("its format version cannot be read")
	case err != nil:
		return 0, err
	case version > len(t.store.migrations):
		return 0, fmt.Errorf("it has format version %d, which is newer than this program's version %d; "+
			"upgrade Terrantula to use it", version, len(t.store.migrations))
	}
	return version, nil
}

// has reports whether the catalog's format has a table. One that it lacks reads as empty.
func (t *transaction) has(l layout) bool { return t.version >= l.addedIn }

// upgrade brings a catalog of an earlier format to this program's. The change is kept only if the transaction commits.
// A write to such a catalog has begun with the format lock held exclusively.
//
// Processes that are already running need no other signal. Every transaction of every release reads the version, and a
// writer does so while it holds the format lock.
func (t *transaction) upgrade() error {
	from, to := t.version, len(t.store.migrations)
	if t.catalogID == "" || from == to {
		return nil
	}
	if err := t.migrate(from); err != nil {
		return fmt.Errorf("a write must first migrate it from format %d to %d, which failed and changed nothing: %w",
			from, to, err)
	}
	t.migration = &state.Migration{From: from, To: to}
	return nil
}

// beginCreation begins a transaction that may call create.
func (t *transaction) beginCreation() error {
	batch := &pgx.Batch{}
	t.queueLocks(batch, lockWholeCatalog, formatLock)
	if err := t.conn.SendBatch(t.ctx, batch).Close(); err != nil {
		return t.explainWait(err, "it")
	}
	version, err := t.readVersion()
	if err == nil && version != 0 {
		return errFormatChanged
	}
	return err
}

// create makes the tables, which are kept only if the transaction commits.
func (t *transaction) create(catalogID string) error {
	// IF NOT EXISTS would need the right to create a schema even where there is one.
	const createSchema = `DO $$ BEGIN IF to_regnamespace('terrantula') IS NULL ` +
		`THEN CREATE SCHEMA terrantula; END IF; END $$`
	if _, err := t.conn.Exec(t.ctx, createSchema); err != nil {
		return err
	}
	if err := t.migrate(0); err != nil {
		return err
	}
	t.catalogID = catalogID
	const insert = "INSERT INTO catalog (version, id) VALUES ($1, $2)"
	_, err := t.conn.Exec(t.ctx, insert, len(t.store.migrations), catalogID)
	return err
}

func (t *transaction) migrate(from int) error {
	for _, migration := range t.store.migrations[from:] {
		if _, err := t.conn.Exec(t.ctx, migration); err != nil {
			return err
		}
	}
	t.version = len(t.store.migrations)
	_, err := t.conn.Exec(t.ctx, "UPDATE catalog SET version = $1", t.version)
	return err
}
