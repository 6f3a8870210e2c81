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

// Write takes two round trips, unless the batch is large. The first takes out all that is
// deleted or replaced, so that two records may swap a unique key; the second puts in.
func (w *writer) Write(batch *state.Batch) error {
	if err := w.usable(); err != nil {
		return err
	}
	if err := batch.Validate(w.key, w.number != 0); err != nil || batch.IsEmpty() {
		return w.fail(err)
	}
	w.changed = true
	if err := w.takeProject(batch.Project); err != nil {
		return w.fail(err)
	}
	p := &pipeline{transaction: w.transaction, project: w.number}
	puts := []func(){
		environments.takeOut(p, state.Writes[state.Environment]{Put: batch.Environments}),
		definitions.takeOut(p, batch.Definitions),
		entities.takeOut(p, batch.Entities),
		relationships.takeOut(p, batch.Relationships),
		events.takeOut(p, batch.Events),
		terraformReads.takeOut(p, batch.TerraformReads),
		sightings.takeOut(p, batch.LastSeen),
		tokens.takeOut(p, batch.Tokens),
		secretValues.takeOut(p, batch.SecretValues),
		runs.takeOut(p, batch.Runs),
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

// takeProject notes the project's new record, if there is one. The first creates the project, and if need be the catalog.
func (w *writer) takeProject(project *state.Project) error {
	if project == nil {
		return nil
	}
	record, err := encode(project)
	if w.record = []byte(record); err != nil || w.number != 0 {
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
	if before := signed(batch.DropRevisionsBefore); before != 0 {
		p.queue("DELETE FROM revisions WHERE project = $1 AND revision < $2", nil, before)
		p.queue("DELETE FROM edits WHERE project = $1 AND revision < $2", nil, before)
	}
	if batch.Revision == nil {
		return
	}
	revisions.insert(p, slices.Values([]*state.Revision{batch.Revision}))
	edits.insert(p, func(yield func(*placedEdit) bool) {
		for i, edit := range batch.Edits {
			if !yield(&placedEdit{batch.Revision.Number, int64(i), *edit}) {
				return
			}
		}
	})
}

// takeOut queues the removal of the records that are deleted or replaced. It returns
// the function that, once that is flushed, queues the puts and the new counts.
func (t *table[R]) takeOut(p *pipeline, writes state.Writes[R]) (put func()) {
	if len(writes.Put)+len(writes.Delete) == 0 {
		return func() {}
	}
	differences := t.newCounts()
	removal := &bulk{pipeline: p, sql: t.deletion()}
	if len(t.tallies) > 0 {
		removal.sql += " RETURNING record"
		removal.scan = func(rows pgx.Rows) error {
			old, err := recordIn[R](rows)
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
		for i, tally := range t.tallies {
			tally.adjust(p, differences[i])
		}
	}
}

func (t *table[R]) insert(p *pipeline, records iter.Seq[*R]) {
	insertion, width := &bulk{pipeline: p, sql: t.insertion(column{"record", "text"})}, len(t.columns())
	for record := range records {
		encoded, err := encode(record)
		if p.abandon(err); p.err != nil {
			return
		}
		insertion.add(t.values(record), width, encoded)
	}
	insertion.end()
}

// counts holds the counts, or the changes to them, of each of a table's tallies.
type counts []map[row]int64

func (t *table[R]) newCounts() counts {
	made := make(counts, len(t.tallies))
	for i := range made {
		made[i] = map[row]int64{}
	}
	return made
}

func (t *table[R]) count(into counts, record *R, by int64) {
	for i, tally := range t.tallies {
		for _, key := range tally.keys(record) {
			if into[i][key] += by; into[i][key] == 0 {
				delete(into[i], key)
			}
		}
	}
}

func (t *tally[R]) adjust(p *pipeline, differences map[row]int64) {
	addition := &bulk{pipeline: p, sql: t.addition()}
	for key, difference := range differences {
		addition.add(key, len(t.identity), difference)
	}
	addition.end()
	zeros := &bulk{pipeline: p, sql: t.deletion() + " AND count = 0"}
	for key, difference := range differences {
		if difference < 0 {
			zeros.add(key, len(t.identity))
		}
	}
	zeros.end()
}
