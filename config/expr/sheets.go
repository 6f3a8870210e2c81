package expr

import (
	"cmp"
	"errors"
	"slices"
	"sort"
	"strings"
	"sync"
	"unsafe"

	"github.com/zclconf/go-cty/cty"

	"terrantula/config/kinds"
	"terrantula/config/sheet"
	"terrantula/config/value"
)

// Sheets remembers the CSV texts that a blueprint has decoded, in order to tell which row a text comes from, and how
// that sheet writes numbers.
//
// cty's marks could carry this, but they spread from a key to its whole collection, and cost memory for each cell.
// Instead, each sheet is parsed from a private copy of its text, of which its cells are substrings. Go strings share
// their bytes however they are passed on, so the address of a string's bytes says whether it is from a sheet, and from
// which row. Equal text from anywhere else has another address. So has text that a function has built anew, which is
// then read like any other text. Addresses are only compared, and never followed.
type Sheets struct {
	// PathOf returns the path of a file that holds the text, or "".
	PathOf func(text string) string

	mutex     sync.RWMutex
	bySource  map[sheetSource]*decodedSheet
	byAddress []*decodedSheet
	totals    map[kinds.SheetRow]bool
}

type sheetSource struct {
	text     string
	notation value.Notation // as named in the call
}

type decodedSheet struct {
	text, path    string
	notation      value.Notation
	lines, starts []int // of each row
}

func addressOf(text string) uintptr { return uintptr(unsafe.Pointer(unsafe.StringData(text))) }

var errNoNotation = errors.New("a decimal mark has no effect in an expression that is kept as written; " +
	"decode the text in a local, or remove the mark")

// parseSheet parses text, and remembers it if the evaluator is a blueprint's.
func (v *Evaluator) parseSheet(text string, notation value.Notation) (sheet.Table, error) {
	s := v.Sheets
	if s == nil && notation != "" {
		return sheet.Table{}, errNoNotation
	} else if s == nil {
		return sheet.Parse(text)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if known := s.bySource[sheetSource{text, notation}]; known != nil {
		return sheet.Parse(known.text)
	}
	text = strings.Clone(text)
	table, err := sheet.Parse(text)
	if err != nil {
		return table, err
	}
	decoded := &decodedSheet{text, s.PathOf(text), cmp.Or(notation, usualNotation(table)), table.Lines, table.Starts}
	if s.bySource == nil {
		s.bySource, s.totals = map[sheetSource]*decodedSheet{}, map[kinds.SheetRow]bool{}
	}
	if decoded.path != "" && table.EndsWithTotals(decoded.notation) {
		s.totals[kinds.SheetRow{File: decoded.path, Line: table.Lines[len(table.Lines)-1]}] = true
	}
	s.bySource[sheetSource{text, notation}] = decoded
	s.byAddress = slices.Insert(s.byAddress, s.countUpTo(addressOf(text)), decoded)
	return table, v.keep(len(text))
}

// usualNotation follows spreadsheets, which separate cells by ";" where the comma is the decimal mark.
func usualNotation(table sheet.Table) value.Notation {
	if table.Separators == ";" {
		return value.EitherMark
	}
	return value.PlainDecimals
}

func notationOf(mark cty.Value) (value.Notation, error) {
	switch mark.AsString() {
	case ".":
		return value.PointDecimals, nil
	case ",":
		return value.CommaDecimals, nil
	}
	return "", errors.New(`the decimal mark must be "," or "."; the separator of cells is found from the header`)
}

func (s *Sheets) countUpTo(address uintptr) int {
	return sort.Search(len(s.byAddress), func(i int) bool { return addressOf(s.byAddress[i].text) > address })
}

// IsEmpty reports whether no sheet has been decoded.
func (s *Sheets) IsEmpty() bool {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	return len(s.byAddress) == 0
}

// IsTotals reports whether a row only adds up those above it.
func (s *Sheets) IsTotals(row kinds.SheetRow) bool {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	return s.totals[row]
}

// RowOf returns the row of which text is a cell, or a part of one.
func (s *Sheets) RowOf(text string) (row kinds.SheetRow, found bool) {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	i := s.countUpTo(addressOf(text)) - 1
	if text == "" || i < 0 {
		return row, false
	}
	in := s.byAddress[i]
	offset := addressOf(text) - addressOf(in.text)
	if offset >= uintptr(len(in.text)) {
		return row, false
	}
	index := sort.SearchInts(in.starts, int(offset)+1) - 1
	if index < 0 { // a column's name
		return row, false
	}
	row = kinds.SheetRow{File: in.path, Line: in.lines[index]}
	if in.notation.Affects(text) {
		row.Notation = in.notation
	}
	return row, true
}

// RowIn returns the row that a loop's element stands for: that of a text, or of an object's first text that has one.
func (s *Sheets) RowIn(element cty.Value) (row kinds.SheetRow, found bool) {
	switch ty := element.Type(); {
	case !element.IsKnown() || element.IsNull() || element.IsMarked():
	case ty == cty.String:
		row, found = s.RowOf(element.AsString())
	case isKeyed(ty):
		for _, member := range element.Elements() {
			if member.Type() == cty.String && !found {
				row, found = s.RowIn(member)
			}
		}
	}
	row.Notation = ""
	return row, found
}
