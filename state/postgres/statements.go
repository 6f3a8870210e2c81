package postgres

import (
	"fmt"
	"slices"
	"strings"
)

// The statements that write take the project, and then one array for each column.

func (l layout) columns() []column { return slices.Concat(l.identity, l.others) }

func names(columns []column) string {
	listed := make([]string, len(columns))
	for i, c := range columns {
		listed[i] = c.name
	}
	return strings.Join(listed, ", ")
}

func unnest(columns []column) string {
	arrays := make([]string, len(columns))
	for i, c := range columns {
		arrays[i] = fmt.Sprintf("$%d::%s[]", i+2, c.sqlType)
	}
	return fmt.Sprintf("unnest(%s) AS given (%s)", strings.Join(arrays, ", "), names(columns))
}

// insertSQL returns a statement that inserts rows with the derived columns and then one more column.
func (l layout) insertSQL(last column) string {
	columns := append(l.columns(), last)
	return fmt.Sprintf("INSERT INTO %s (project, %s) SELECT $1, * FROM %s", l.name, names(columns), unnest(columns))
}

// addCountsSQL returns a statement that adds to the counts of a counter table.
func (l layout) addCountsSQL() string {
	return l.insertSQL(bigint("count")) +
		fmt.Sprintf(" ON CONFLICT (project, %s) DO UPDATE SET count = %s.count + excluded.count",
			names(l.identity), l.name)
}

// deleteSQL returns a statement that deletes rows by identity. It finds their physical addresses (ctid) first, because
// a join could be planned as a scan.
func (l layout) deleteSQL() string {
	matches := "project = $1"
	if l.idFirst {
		matches = inProject
	}
	for _, c := range l.identity {
		matches += fmt.Sprintf(" AND %s = given.%[1]s", c.name)
	}
	return fmt.Sprintf("DELETE FROM %s WHERE ctid = ANY (ARRAY (SELECT found.ctid FROM %s, "+
		"LATERAL (SELECT ctid FROM %[1]s WHERE %[3]s OFFSET 0) AS found))",
		l.name, unnest(l.identity), matches)
}
