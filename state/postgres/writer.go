package postgres

import (
	"iter"
	"slices"

	"github.com/jackc/pgx/v5"

	"terrantula/state"
)

// writer implements state.Tx.
type writer struct {
	*reader
	newID func() string
}

// Write takes two round trips, unless the batch is large. The first deletes every record that is deleted or replaced,
// so that two records may swap a unique key. The second inserts the new records.
func (w *writer) Write(batch *state.Batch) error {
	if err := w.usable(); err != nil {
		return err
	}
	if err := batch.Validate(w.key, w.number != 0); err != nil || batch.IsEmpty() {
		return w.fail(err)
	}
	w.changed = true
	if err := w.upgrade(); err != nil {
		return w.fail(err)
	}
	if err := w.setProject(batch.Project); err != nil {
		return w.fail(err)
	}
	p := &pipeline{transaction: w.transaction, project: w.number}
	puts := []func(){
		environments.queueDeletes(p, state.Writes[state.Environment]{Put: batch.Environments}),
		definitions.queueDeletes(p, batch.Definitions),
		entities.queueDeletes(p, batch.Entities),
		relationships.queueDeletes(p, batch.Relationships),
		events.queueDeletes(p, batch.Events),
		terraformReads.queueDeletes(p, batch.TerraformReads),
		lastSeen.queueDeletes(p, batch.LastSeen),
		tokens.queueDeletes(p, batch.Tokens),
		secretValues.queueDeletes(p, batch.SecretValues),
		runs.queueDeletes(p, batch.Runs),
		sourceHealth.queueDeletes(p, batch.SourceHealth),
		unmanaged.queueDeletes(p, batch.Unmanaged),
		notifications.queueDeletes(p, batch.Notifications),
		deletedEntities.queueDeletes(p, batch.DeletedEntities),
	}
	if err := p.flush(); err != nil {
		return w.fail(err)
	}
	for _, put := range puts {
		put()
	}
	if batch.Project != nil {
		p.queue("UPDATE projects SET record = $2 WHERE project = $1", nil, string(w.record))
	}
	writeHistory(p, batch)
	return w.fail(p.flush())
}

// setProject remembers the project's new record, if there is one. The first call creates the project, and also the
// catalog if there is none.
func (w *writer) setProject(project *state.Project) error {
	if project == nil {
		return nil
	}
	record, err := encode(project)
	w.record = []byte(record)
	if err != nil || w.number != 0 {
		return err
	}
	if w.catalogID == "" {
		if err := w.create(w.newID()); err != nil {
			return err
		}
	}
	const sql = "INSERT INTO projects (org, name, record) VALUES ($1, $2, $3) RETURNING project"
	return w.conn.QueryRow(w.ctx, sql, escape(w.key.Org), escape(w.key.Name), record).Scan(&w.number)
}

func writeHistory(p *pipeline, batch *state.Batch) {
	if before := toBigint(batch.DropRevisionsBefore); before != 0 {
		p.queue("DELETE FROM revisions WHERE project = $1 AND revision < $2", nil, before)
		p.queue("DELETE FROM edits WHERE project = $1 AND revision < $2", nil, before)
	}
	if batch.Revision == nil {
		return
	}
	revisions.insert(p, slices.Values([]*state.Revision{batch.Revision}))
	edits.insert(p, func(yield func(*storedEdit) bool) {
		for i, edit := range batch.Edits {
			if !yield(&storedEdit{batch.Revision.Number, int64(i), *edit}) {
				return
			}
		}
	})
}

// queueDeletes queues the deletion of the records that are deleted or replaced. It returns a function that queues the
// inserts and the new counts. Call that only after a flush, because the counts depend on the deleted records.
func (t *table[R]) queueDeletes(p *pipeline, writes state.Writes[R]) (put func()) {
	if len(writes.Put)+len(writes.Delete) == 0 {
		return func() {}
	}
	differences := t.newCounts()
	removal := &bulkStatement{pipeline: p, sql: t.deleteSQL()}
	if len(t.counters) > 0 {
		removal.sql += " RETURNING record"
		removal.scan = func(rows pgx.Rows) error {
			old, err := scanRecord[R](rows)
			if err == nil {
				t.count(differences, old, -1)
			}
			return err
		}
	}
	for _, record := range slices.Concat(writes.Delete, writes.Put) {
		removal.add(t.values(record), len(t.identity))
	}
	removal.end()
	return func() {
		t.insert(p, slices.Values(writes.Put))
		for _, record := range writes.Put {
			t.count(differences, record, +1)
		}
		for i, counter := range t.counters {
			counter.adjust(p, differences[i])
		}
	}
}

func (t *table[R]) insert(p *pipeline, records iter.Seq[*R]) {
	insertion := &bulkStatement{pipeline: p, sql: t.insertSQL(column{"record", "text"})}
	width := len(t.columns())
	for record := range records {
		encoded, err := encode(record)
		p.recordError(err)
		if p.err != nil {
			return
		}
		insertion.add(t.values(record), width, encoded)
	}
	insertion.end()
}

// counts holds the counts, or the changes to them, of each of a table's counter tables.
type counts []map[row]int64

func (t *table[R]) newCounts() counts {
	made := make(counts, len(t.counters))
	for i := range made {
		made[i] = map[row]int64{}
	}
	return made
}

func (t *table[R]) count(into counts, record *R, by int64) {
	for i, counter := range t.counters {
		for _, key := range counter.keys(record) {
			into[i][key] += by
			if into[i][key] == 0 {
				delete(into[i], key)
			}
		}
	}
}

func (t *counterTable[R]) adjust(p *pipeline, differences map[row]int64) {
	addition := &bulkStatement{pipeline: p, sql: t.addCountsSQL()}
	for key, difference := range differences {
		addition.add(key, len(t.identity), difference)
	}
	addition.end()
	zeros := &bulkStatement{pipeline: p, sql: t.deleteSQL() + " AND count = 0"}
	for key, difference := range differences {
		if difference < 0 {
			zeros.add(key, len(t.identity))
		}
	}
	zeros.end()
}
