// Package sheet reads CSV as spreadsheets save it. It accepts irregularities that are unambiguous, such as padding
// and empty rows, and rejects those that would need a guess.
package sheet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"terrantula/config/value"
	"terrantula/config/words"
)

// separators are those that are recognised without a "sep=" line.
const separators = ",;\t"

// Table is a sheet's contents. Each row has one cell for each column.
type Table struct {
	Columns []string
	Rows    [][]string
}

// Error is an error on one line of a sheet.
type Error struct {
	Line   int
	Reason string // and what to do about it
}

// Error gives the line and the reason.
func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Reason) }

func errorf(line int, format string, args ...any) error {
	return &Error{line, fmt.Sprintf(format, args...)}
}

// Parse reads a header line and the rows below it. Its errors are of type *Error.
func Parse(text string) (Table, error) {
	start := reader{rest: lineBreaks.Replace(strings.TrimPrefix(text, "\uFEFF")), line: 1}
	if start.readSeparatorLine() {
		return readTable(start)
	}
	candidates := rankSeparators(start)
	if len(candidates) == 0 {
		// Split on all of them, so that a title above a table is not mistaken for a header with one column.
		start.separators = separators
		return readTable(start)
	}
	var found []Table
	var firstErr error
	for _, separator := range candidates {
		start.separators = separator
		table, err := readTable(start)
		firstErr = cmp.Or(firstErr, err)
		if err == nil {
			found = append(found, table)
		}
	}
	switch {
	case len(found) == 0:
		return Table{}, firstErr
	case len(found) > 1 && len(found[0].Columns) == len(found[1].Columns):
		_, line := start.headerLine()
		return Table{}, errorf(line, `more than one separator fits. Name it on a first line, as in "sep=;"`)
	}
	return found[0], nil
}

var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// rankSeparators returns the separators that occur in the header outside quotes, the most frequent first.
func rankSeparators(r reader) []string {
	header, _ := r.headerLine()
	counts := map[string]int{}
	quoted := false
	previous := rune(0)
	for _, c := range header {
		isPadding := c == '\t' && (previous == ',' || previous == ';')
		if c == '"' {
			quoted = !quoted
		}
		if !quoted && !isPadding && strings.ContainsRune(separators, c) {
			counts[string(c)]++
		}
		previous = c
	}
	ranked := slices.DeleteFunc(strings.Split(separators, ""), func(s string) bool { return counts[s] == 0 })
	slices.SortStableFunc(ranked, func(a, b string) int { return counts[b] - counts[a] })
	return ranked
}

func readTable(r reader) (Table, error) {
	first, err := r.nextRow()
	if err != nil {
		return Table{}, err
	}
	if first.cells == nil {
		return Table{}, errorf(1, "there is no header. Start with a line of column names")
	}
	h := header{row: first}
	table := Table{}
	if table.Columns, err = h.names(); err != nil {
		return Table{}, err
	}
	for {
		next, err := r.nextRow()
		if err != nil || next.cells == nil {
			return table, err
		}
		cells, err := h.pick(next)
		if err != nil {
			return Table{}, err
		}
		if len(cells) > 1 && slices.Equal(cells, table.Columns) {
			return Table{}, errorf(next.line, "the header is repeated here. Delete the line")
		}
		table.Rows = append(table.Rows, cells)
	}
}

// header is the row of column names. The rows below it are validated against it.
type header struct {
	row
	named    int // the number of cells that are not blank
	width    int // the number of cells up to the last one that is not blank
	firstRow row
}

func (h *header) names() ([]string, error) {
	var names []string
	seen := map[string]int{}
	for i, cell := range h.cells {
		if cell == "" {
			continue
		}
		name := value.Normalize(cell)
		if earlier, repeated := seen[name]; repeated {
			return nil, errorf(h.line, "columns %d and %d are both named %s. Rename one", earlier+1, i+1,
				value.Brief(value.Text(name)))
		}
		seen[name] = i
		names = append(names, name)
		h.width = i + 1
	}
	h.named = len(names)
	return names, nil
}

// pick returns the cells of the named columns.
func (h *header) pick(r row) ([]string, error) {
	if len(r.cells) < h.width {
		return nil, h.wrongCellCount(r)
	}
	picked := make([]string, 0, h.named)
	for i, cell := range r.cells {
		switch {
		case i < h.width && h.cells[i] != "":
			picked = append(picked, cell)
		case cell == "":
		case h.named == 1:
			return nil, errorf(h.line, "this looks like a title, since it has one cell and line %d has more. "+
				"Delete the lines above the column names; if it is the header, quote the cells that hold a separator",
				r.line)
		case i < len(h.cells):
			return nil, errorf(h.line,
				"column %d has no name, but has a value on line %d. Name the column; if this line is a title, "+
					"delete it", i+1, r.line)
		default:
			return nil, h.wrongCellCount(r)
		}
	}
	if h.firstRow.cells == nil {
		h.firstRow = r
	}
	// Extra empty cells are harmless if every row has them. If only one row has them, a stray separator has
	// probably shifted its values.
	switch own, usual := max(len(r.cells), len(h.cells)), max(len(h.firstRow.cells), len(h.cells)); {
	case own > usual:
		return nil, h.wrongCellCount(r)
	case own < usual:
		return nil, h.wrongCellCount(h.firstRow)
	}
	return picked, nil
}

func (h *header) wrongCellCount(r row) error {
	return errorf(r.line, "the row has %s, but the header on line %d has %d. Give each row a cell for each column, "+
		"quote the cells that hold a separator, and delete any title or note", words.Count(len(r.cells), "cell"),
		h.line, len(h.cells))
}
