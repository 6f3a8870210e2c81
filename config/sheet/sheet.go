// Package sheet reads CSV as spreadsheets save it. It accepts irregularities that are unambiguous, such as padding
// and empty rows, and rejects those that would need a guess.
package sheet

import (
	"fmt"
	"slices"
	"strings"

	"terrantula/config/value"
	"terrantula/config/words"
)

// separators are those that are recognised without a "sep=" line.
const separators = ",;\t"

// Table is a sheet's contents. Each row has one cell for each column.
// A cell is a part of the text that was parsed, not a copy, unless it has a doubled quote or a carriage return.
type Table struct {
	Columns []string
	Rows    [][]string
	Lines   []int    // on which each row starts
	Starts  []int    // the offset in the text at which each row starts
	Spans   [][]Span // of each cell in Rows; only ParseWithSpans gives them
	// Separators holds the character that ends a cell. In a sheet of one column, it holds all that could.
	Separators string
}

// Span is the range of bytes that a cell takes in the text, with its quotes and without the padding around it.
type Span struct{ Start, End int }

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

// Parse reads a header line and the rows below it. It skips titles above the header. Its errors are of type *Error.
func Parse(text string) (Table, error) { return parse(reader{text: text}) }

// ParseWithSpans is Parse, and also says where each cell is.
func ParseWithSpans(text string) (Table, error) { return parse(reader{text: text, withSpans: true}) }

func parse(start reader) (Table, error) {
	start.rest, start.line = strings.TrimPrefix(start.text, "\uFEFF"), 1
	possible := separators
	var candidates []string
	if start.readSeparatorLine() {
		possible, candidates = start.separators, []string{start.separators}
	} else if candidates = rankSeparators(start); len(candidates) == 0 {
		// Split on all of them, so that a title above a table is not mistaken for a header with one column.
		candidates = []string{separators}
	}
	table, err := readBest(readersFor(start, candidates))
	if err == nil {
		return table, nil
	}
	// A first line that has several columns, and a row that fits them, is no title.
	if len(table.Columns) > 1 && len(table.Rows) > 0 {
		return Table{}, err
	}
	below, belowErr := readBest(belowTitles(start, possible))
	switch {
	case belowErr == nil && len(below.Rows) > 0:
		return below, nil
	case belowErr != nil && (len(table.Columns) == 1 || len(below.Rows) > 0):
		return Table{}, belowErr
	}
	return Table{}, err
}

func readersFor(start reader, candidates []string) []reader {
	readers := make([]reader, len(candidates))
	for i, separator := range candidates {
		readers[i] = start
		readers[i].separators = separator
	}
	return readers
}

// belowTitles returns a reader for each separator under which the text starts with titles. It keeps only those that
// find the highest header, since the others would skip rows of the table.
func belowTitles(start reader, possible string) []reader {
	var readers []reader
	for _, r := range readersFor(start, strings.Split(possible, "")) {
		if r.skipTitles() {
			readers = append(readers, r)
		}
	}
	if len(readers) < 2 {
		return readers
	}
	highest := slices.MinFunc(readers, func(a, b reader) int { return a.line - b.line })
	return readersFor(highest, rankSeparators(highest))
}

// readBest returns the table of the first reader that finds no fault. If all do, it returns the first one's error,
// and what it had read by then.
func readBest(readers []reader) (Table, error) {
	var found []Table
	var partial Table
	var firstErr error
	for _, r := range readers {
		table, err := readTable(r)
		if err == nil {
			found = append(found, table)
		} else if firstErr == nil {
			partial, firstErr = table, err
		}
	}
	switch {
	case len(found) == 0:
		return partial, firstErr
	case len(found) > 1 && len(found[0].Columns) == len(found[1].Columns):
		_, line := readers[0].headerLine()
		return found[0], errorf(line, `more than one separator fits. Name it on a first line, as in "sep=;"`)
	}
	return found[0], nil
}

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
	table := Table{Separators: r.separators}
	if table.Columns, err = h.names(); err != nil {
		return Table{}, err
	}
	for {
		next, err := r.nextRow()
		if err != nil || next.cells == nil {
			return table, err
		}
		if err := h.check(next); err != nil {
			return table, err
		}
		cells := pick(&h, next.cells)
		if len(cells) > 1 && slices.Equal(cells, table.Columns) {
			return table, errorf(next.line, "the header is repeated here. Delete the line")
		}
		table.Rows = append(table.Rows, cells)
		table.Lines = append(table.Lines, next.line)
		table.Starts = append(table.Starts, next.start)
		if r.withSpans {
			table.Spans = append(table.Spans, pick(&h, next.spans))
		}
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
func pick[Cell any](h *header, cells []Cell) []Cell {
	picked := make([]Cell, 0, h.named)
	for i, name := range h.cells[:h.width] {
		if name != "" {
			picked = append(picked, cells[i])
		}
	}
	return picked
}

func (h *header) check(r row) error {
	if len(r.cells) < h.width {
		return h.wrongCellCount(r)
	}
	for i, cell := range r.cells {
		switch {
		case cell == "" || i < h.width && h.cells[i] != "":
		case h.named == 1:
			return errorf(h.line, "this has one cell and line %d has more. If it is the header, quote the cells "+
				"that hold a separator; if it is a title, delete it",
				r.line)
		case i < len(h.cells):
			return errorf(h.line,
				"column %d has no name, but has a value on line %d. Name the column; if this line is a title, "+
					"delete it", i+1, r.line)
		default:
			return h.wrongCellCount(r)
		}
	}
	if h.firstRow.cells == nil {
		h.firstRow = r
	}
	// Extra empty cells are harmless if every row has them. If only one row has them, a stray separator has
	// probably shifted its values.
	switch own, usual := max(len(r.cells), len(h.cells)), max(len(h.firstRow.cells), len(h.cells)); {
	case own > usual:
		return h.wrongCellCount(r)
	case own < usual:
		return h.wrongCellCount(h.firstRow)
	}
	return nil
}

func (h *header) wrongCellCount(r row) error {
	return errorf(r.line, "the row has %s, but the header on line %d has %d. Give each row a cell for each column, "+
		"quote the cells that hold a separator, and delete any title or note", words.Count(len(r.cells), "cell"),
		h.line, len(h.cells))
}
