package edit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"terrantula/config/sheet"
	"terrantula/config/value"
	"terrantula/config/words"
)

var (
	errNoRow       = errors.New("no row has that first cell")
	errSeveralRows = errors.New("more than one row has that first cell")
	errTakenKey    = errors.New("another row has the same first cell")
	errNoKey       = errors.New("a row's first cell cannot be empty")
	errSheetPath   = errors.New(`in a CSV, /KEY is a row and /KEY/COLUMN a cell, and a row is appended to "/"`)
)

// sheetDraft is a sheet that operations are changing.
type sheetDraft struct {
	*sheetLayout
	rows    [][]string       // those of the file, and then the new ones; nil for one that is removed
	touched map[int]bool     // by index; only these rows are copies
	byKey   map[string][]int // the indexes of the rows with each first cell
}

func (l *sheetLayout) edit(source []byte, from value.Value, operations []Operation) (value.Value, []Splice, error) {
	d := &sheetDraft{l, slices.Clone(l.Rows), map[int]bool{}, make(map[string][]int, len(l.Rows))}
	for i, row := range l.Rows {
		key := value.Normalize(row[0])
		d.byKey[key] = append(d.byKey[key], i)
	}
	for _, o := range operations {
		if err := d.apply(o.Verb, o.steps(), o.Value.Normalized()); err != nil {
			return from, nil, o.refused(err)
		}
	}
	var rows []value.Value
	var splices []Splice
	for i, row := range d.rows {
		if !d.touched[i] {
			rows = append(rows, from.Index(i))
			continue
		} else if row != nil {
			rows = append(rows, rowValue(l.Columns, row))
		}
		splices = append(splices, d.splices(source, i)...)
	}
	return value.List(rows...), splices, nil
}

func (d *sheetDraft) apply(verb Verb, steps []string, to value.Value) error {
	isWholeSheet := len(steps) == 0 || len(steps) == 1 && steps[0] == ""
	switch {
	case len(steps) > 2, isWholeSheet != (verb == Append):
		return errSheetPath
	case verb != Remove && len(steps) < 2 && to.Shape() != value.ObjectShape:
		return fmt.Errorf("a row is an object with a value for each column, not %s", to.Shape())
	case verb == Append:
		row, err := d.addRow(to.Get(d.Columns[0]))
		if err != nil {
			return err
		}
		return d.setRow(row, to)
	}
	row, err := d.findRow(steps[0])
	if errors.Is(err, errNoRow) && verb == Set {
		row, err = d.addRow(value.Text(steps[0]))
	}
	switch {
	case err != nil:
		return err
	case len(steps) == 2:
		return d.setCell(row, steps[1], to)
	case verb == Set:
		return d.setRow(row, to)
	}
	d.rows[row] = nil
	delete(d.byKey, steps[0])
	return nil
}

// findRow returns the index of a row that may then be changed.
func (d *sheetDraft) findRow(key string) (int, error) {
	found := d.byKey[key]
	if len(found) == 0 {
		return 0, errNoRow
	} else if len(found) > 1 {
		return 0, errSeveralRows
	}
	d.rows[found[0]], d.touched[found[0]] = slices.Clone(d.rows[found[0]]), true
	return found[0], nil
}

func (d *sheetDraft) addRow(key value.Value) (int, error) {
	row := len(d.rows)
	d.rows, d.touched[row] = append(d.rows, make([]string, len(d.Columns))), true
	return row, d.setCell(row, d.Columns[0], key)
}

// setRow empties the cells that it has no value for, except the first.
func (d *sheetDraft) setRow(row int, to value.Value) error {
	for _, column := range d.Columns[1:] {
		if to.Get(column).IsNull() {
			d.rows[row][slices.Index(d.Columns, column)] = ""
		}
	}
	for column, cell := range to.Members() {
		if err := d.setCell(row, column, cell); err != nil {
			return err
		}
	}
	return nil
}

func (d *sheetDraft) setCell(row int, column string, to value.Value) error {
	i := slices.Index(d.Columns, column)
	if i < 0 {
		return fmt.Errorf("the file has no column %s", words.Quote(column))
	}
	old := value.Normalize(d.rows[row][i])
	cell, err := d.cellFor(to, old)
	switch {
	case err != nil:
		return err
	case i == 0 && cell == "":
		return errNoKey
	case cell == old:
		return nil
	case i == 0 && d.byKey[cell] != nil:
		return errTakenKey
	case i == 0:
		if row < len(d.Rows) || old != "" {
			delete(d.byKey, old)
		}
		d.byKey[cell] = []int{row}
	}
	d.rows[row][i] = cell
	return nil
}

func (d *sheetDraft) splices(source []byte, row int) (splices []Splice) {
	switch {
	case row >= len(d.Rows) && d.rows[row] == nil:
		return nil
	case row >= len(d.Rows):
		return []Splice{d.newRow(source, d.rows[row])}
	case d.rows[row] == nil:
		return []Splice{{start: d.Starts[row], end: d.rowEnd(source, row)}}
	}
	for i, cell := range d.rows[row] {
		if span := d.Spans[row][i]; cell != d.Rows[row][i] {
			splices = append(splices, Splice{span.Start, span.End, d.quote(cell, span)})
		}
	}
	return splices
}

// rowEnd returns the offset after a row's line break.
func (l *sheetLayout) rowEnd(source []byte, row int) int {
	end := l.Spans[row][len(l.Columns)-1].End
	if length := strings.IndexAny(l.text[end:], "\r\n"); length >= 0 {
		return end + length + len(lineBreakOf(source[end:]))
	}
	return len(source)
}

// newRow writes a row below the last one, with the same separators, padding, quotes and unnamed columns.
func (l *sheetLayout) newRow(source []byte, cells []string) Splice {
	var line strings.Builder
	last := len(l.Rows) - 1
	if last < 0 {
		for _, cell := range cells {
			line.WriteString(l.Separators[:1] + l.quote(cell, sheet.Span{}))
		}
		return Splice{len(source), len(source), line.String()[1:] + lineBreakOf(source)}
	}
	next, end := l.Starts[last], l.rowEnd(source, last)
	for i, span := range l.Spans[last] {
		line.WriteString(l.text[next:span.Start] + l.quote(cells[i], span))
		next = span.End
	}
	return Splice{end, end, line.String() + string(source[next:end])}
}
