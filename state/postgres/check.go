package postgres

import (
	"context"
	"fmt"
	"maps"

	"github.com/jackc/pgx/v5"
)

type checkable interface {
	check(t *transaction, projects map[int32]bool) error
}

// Check reads one snapshot of every table, and compares the derived columns and the counts with the records.
func (s *Store) Check(ctx context.Context) error {
	return s.withSnapshot(ctx, func(t *transaction) error {
		known := map[int32]bool{}
		err := t.eachProject(func(r *reader) error {
			known[r.number] = true
			return nil
		})
		for i := 0; err == nil && t.catalogID != "" && i < len(tables); i++ {
			err = t.fail(tables[i].check(t, known))
		}
		return err
	})
}

func (t *table[R]) check(tx *transaction, projects map[int32]bool) error {
	counted := map[int32]counts{}
	for project := range projects {
		counted[project] = t.newCounts()
	}
	err := t.scan(tx, projects, "record", func(project int32, stored row, encoded any) error {
		record, err := decode[R](fmt.Append(nil, encoded))
		if err != nil {
			return err
		}
		if derived := t.values(record); derived != stored {
			return damaged("a row of %s has the columns %s, but its record has %s",
				t.name, t.describe(stored), t.describe(derived))
		}
		t.count(counted[project], record, +1)
		return nil
	})
	for i := 0; err == nil && i < len(t.counters); i++ {
		wanted := map[int32]map[row]int64{}
		for project, counts := range counted {
			wanted[project] = counts[i]
		}
		err = t.counters[i].check(tx, projects, wanted)
	}
	return err
}

// check compares the stored counts with wanted, from which it deletes the entries that it finds.
func (t *counterTable[R]) check(tx *transaction, projects map[int32]bool, wanted map[int32]map[row]int64) error {
	err := t.scan(tx, projects, "count", func(project int32, key row, count any) error {
		if want := wanted[project][key]; count != want || want == 0 {
			return damaged("%s counts %d for %s, but there are %d", t.name, count, t.describe(key), want)
		}
		delete(wanted[project], key)
		return nil
	})
	if err != nil {
		return err
	}
	for uncounted := range maps.Values(wanted) {
		for key := range uncounted {
			return damaged("%s lacks %s", t.name, t.describe(key))
		}
	}
	return nil
}

// scan visits every row of a table, passing its derived columns and the value of the column named last.
func (l layout) scan(
	t *transaction, projects map[int32]bool, last string, visit func(project int32, derived row, last any) error,
) error {
	if !t.has(l) {
		return nil
	}
	sql := fmt.Sprintf("SELECT %s, project, %s FROM %s", names(l.columns()), last, l.name)
	rows, _ := t.conn.Query(t.ctx, sql) // rows holds the error
	return eachRow(rows, func(rows pgx.Rows) error {
		values, err := rows.Values()
		if err != nil {
			return err
		}
		var derived row
		width := copy(derived[:], values[:len(values)-2])
		for i, value := range derived {
			if text, ok := value.(string); ok {
				derived[i] = unescape(text)
			}
		}
		project, _ := values[width].(int32)
		if !projects[project] {
			return damaged("the row %s of %s belongs to no project", l.describe(derived), l.name)
		}
		return visit(project, derived, values[width+1])
	})
}

func (l layout) describe(values row) string {
	return fmt.Sprintf("%.200q", fmt.Sprint(values[:len(l.columns())]))
}
