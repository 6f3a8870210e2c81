package postgres

import (
	_ "embed" // for the migrations
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
)

//go:embed schema_1.sql
var schema1 string

// migrations are applied in order, starting from an empty schema. The format's version is the number of migrations
// that have been applied.
var migrations = []string{schema1}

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

// lockFormat begins a transaction that excludes all other writers, and returns the version that it finds.
func (t *transaction) lockFormat() (version int, err error) {
	batch := &pgx.Batch{}
	t.queueLocks(batch, "SELECT pg_advisory_xact_lock($1)", formatLock)
	if err := t.conn.SendBatch(t.ctx, batch).Close(); err != nil {
		return 0, t.explainWait(err, "it")
	}
	return t.readVersion()
}

// upgrade brings the catalog, if one exists, to this program's format, in a transaction of its own.
func (t *transaction) upgrade() (exists bool, err error) {
	version, err := t.readVersion()
	if err != nil || version == 0 || version == len(t.store.migrations) {
		return version > 0, err
	}
	version, err = t.lockFormat()
	if err != nil {
		return false, err
	}
	if version == 0 {
		return false, errFormatChanged
	}
	t.store.options.Logger.Info("migrating the catalog", "location", t.store.location,
		"from", version, "to", len(t.store.migrations))
	if err := t.migrate(version); err != nil {
		return false, err
	}
	return true, t.end("COMMIT")
}

// beginCreation begins a transaction that may call create.
func (t *transaction) beginCreation() error {
	version, err := t.lockFormat()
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
	_, err := t.conn.Exec(t.ctx, "UPDATE catalog SET version = $1", len(t.store.migrations))
	return err
}
