package postgres

import (
	"fmt"
	"iter"
	"slices"

	"github.com/jackc/pgx/v5"

	"terrantula/state"
)

// After a bulk load, PostgreSQL's statistics are missing or wrong, and its query planner assumes that any index that
// starts with the project finds one row. So each query is written so that only one index can serve it.
//
// Three things ensure that. The transaction's settings disable sequential scans and sorts. A lookup is a subquery with
// OFFSET 0, which keeps it from being rewritten as a join. And a column that another index starts with is tested with
// IS NOT DISTINCT FROM, which cannot use an index.
//
// In every query, $1 is the project.
const (
	inProject = "project IS NOT DISTINCT FROM $1"
	inEnv     = inProject + " AND env IS NOT DISTINCT FROM $2"
	ownedBy   = "owner <> '' AND project::text || '/' || env || '/' || owner = " +
		"$1::integer::text || '/' || $2::text || '/' || $3::text"
)

// forEachKey returns a query that runs the subquery for each key of an array. The first column is the key's position.
func forEachKey(array, subquery string) string {
	return "SELECT position, found.* FROM unnest(" + array + "::text[]) " +
		"WITH ORDINALITY AS asked (key, position), LATERAL (" + subquery + " OFFSET 0) AS found"
}

// newestFirst returns a query for a page of events or runs. Its arguments are the
// environment, the greatest recency, the cursor's recency and id, and the limit.
func newestFirst(table string, onlyLive bool) string {
	const order = " ORDER BY recency, id LIMIT $6"
	page := func(liveness string) string {
		return "(SELECT recency, id, record FROM " + table + " WHERE " + liveness +
			" AND project = $1 AND env = $2 AND recency <= $3 AND (recency, id) > ($4, $5)" + order + ")"
	}
	if onlyLive {
		return "SELECT record FROM " + page("live") + " AS page" + order
	}
	return "SELECT record FROM (" + page("live") + " UNION ALL " + page("NOT live") + ") AS pages" + order
}

// query calls scan for each row. A project that does not exist has no rows.
func (r *reader) query(sql string, arguments []any, scan func(pgx.Rows) error) error {
	if err := r.usable(); err != nil || r.number == 0 {
		return err
	}
	arguments = escapeArguments(append([]any{r.number}, arguments...))
	rows, _ := r.conn.Query(r.ctx, sql, arguments...) // rows holds the error
	return r.fail(eachRow(rows, scan))
}

func eachRow(rows pgx.Rows, scan func(pgx.Rows) error) error {
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// scanRecord decodes a row's last column.
func scanRecord[R any](rows pgx.Rows) (*R, error) {
	columns := rows.RawValues()
	return decode[R](columns[len(columns)-1])
}

// queryAll returns the records that a query finds.
func queryAll[R any](r *reader, sql string, arguments ...any) (records []*R, err error) {
	err = r.query(sql, arguments, func(rows pgx.Rows) error {
		record, err := scanRecord[R](rows)
		records = append(records, record)
		return err
	})
	if err != nil {
		return nil, err
	}
	return records, nil
}

// queryOne returns the record that a query finds, or nil.
func queryOne[R any](r *reader, sql string, arguments ...any) (*R, error) {
	records, err := queryAll[R](r, sql, arguments...)
	if len(records) == 0 {
		return nil, err
	}
	return records[0], nil
}

// recordsByPosition returns a record or nil for each key, given the number of keys. The query must return each key's
// position, from 1, and its record.
func recordsByPosition[R any](r *reader, keys int, sql string, arguments ...any) ([]*R, error) {
	records := make([]*R, keys)
	if keys == 0 {
		return records, r.usable()
	}
	var position int
	err := r.query(sql, arguments, func(rows pgx.Rows) (err error) {
		if err := rows.Scan(&position, nil); err != nil {
			return err
		}
		records[position-1], err = scanRecord[R](rows)
		return err
	})
	if err != nil {
		return nil, err
	}
	return records, nil
}

// recordsForIDs returns, in order, the records that a subquery finds for any of the ids.
func recordsForIDs[R any](
	r *reader, ids []string, order func(a, b *R) int, subquery string, arguments ...any,
) ([]*R, error) {
	if len(ids) == 0 {
		return nil, r.usable()
	}
	arguments = append(arguments, slices.Compact(slices.Sorted(slices.Values(ids))))
	records, err := queryAll[R](r, forEachKey(fmt.Sprint("$", len(arguments)+1), subquery), arguments...)
	slices.SortFunc(records, order)
	return records, err
}

// allInEnv returns an environment's records from a table whose identity starts with the environment, in that order.
func allInEnv[R any](r *reader, t *table[R], env string) ([]*R, error) {
	if !r.has(t.layout) {
		return nil, r.usable()
	}
	sql := "SELECT record FROM " + t.name + " WHERE project = $1 AND env = $2 ORDER BY " + names(t.identity)
	return queryAll[R](r, sql, env)
}

// byEntityKey returns a record or nil for each key, from a table that is indexed by environment, type and name.
func byEntityKey[R any](r *reader, t *table[R], env string, keys []state.EntityKey) ([]*R, error) {
	if !r.has(t.layout) {
		return make([]*R, len(keys)), r.usable()
	}
	types, entityNames := make([]string, len(keys)), make([]string, len(keys))
	for i, key := range keys {
		types[i], entityNames[i] = key.Type, key.Name
	}
	return recordsByPosition[R](r, len(keys), `
		SELECT position, record FROM unnest($3::text[], $4::text[]) WITH ORDINALITY AS asked (type, name, position),
		LATERAL (SELECT record FROM `+t.name+`
			WHERE project = $1 AND env = $2 AND type = asked.type AND name = asked.name OFFSET 0) AS found`,
		env, types, entityNames)
}

// byPrefix returns up to limit events or runs whose id starts with prefix.
func byPrefix[R any](r *reader, t *table[R], env, prefix string, limit int) ([]*R, error) {
	return queryAll[R](r, "SELECT record FROM "+t.name+" WHERE "+inEnv+" AND id >= $3 AND id < $4 ORDER BY id LIMIT $5",
		env, prefix, prefix+"\U0010FFFF", max(limit, 0))
}

// paged yields the records of a query whose last argument is a limit. argumentsAfter returns the other arguments for
// the page that follows a record, and gets nil for the first page. Pages grow in size, so that a loop that stops early
// costs little. No query is open while the loop's body runs.
func paged[R any](r *reader, sql string, argumentsAfter func(last *R) []any) iter.Seq2[*R, error] {
	const firstPage, maxPage = 128, 4096
	return func(yield func(*R, error) bool) {
		arguments := argumentsAfter(nil)
		for size := firstPage; ; size = min(4*size, maxPage) {
			records, err := queryAll[R](r, sql, append(arguments, size)...)
			if err != nil {
				yield(nil, err)
				return
			}
			if len(records) == size {
				arguments = argumentsAfter(records[size-1]) // now, since the loop may change the record
			}
			for _, record := range records {
				if !yield(record, nil) {
					return
				}
			}
			if len(records) < size {
				return
			}
		}
	}
}
