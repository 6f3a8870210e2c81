package edit

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"terrantula/config/document"
	"terrantula/config/sheet"
	"terrantula/config/value"
)

var (
	errNoCell  = errors.New("only a single cell of a CSV can be set")
	errFormula = errors.New("a spreadsheet would run the new value as a formula")
	errPadded  = errors.New("a cell cannot hold a carriage return, or white space at either end")

	signedNumber = regexp.MustCompile(`^[+-]\d+(?:[.,]\d+)?$`)
	pointDecimal = regexp.MustCompile(`^-?\d+\.\d+$`)
	// Where a comma may be the decimal mark, a point before three digits may separate thousands.
	likeThousands = regexp.MustCompile(`\.\d{3}$`)
)

// boolSpellings lists the ways in which sheets write false and true.
var boolSpellings = [][]string{
	{"FALSE", "TRUE"}, {"False", "True"}, {"no", "yes"}, {"No", "Yes"}, {"NO", "YES"},
	{"off", "on"}, {"Off", "On"}, {"OFF", "ON"}, {"0", "1"},
}

// sheetLayout is the layout of a CSV.
type sheetLayout struct {
	sheet.Table
	text        string
	decimalMark string
}

func openSheet(text, decimalMark string) (value.Value, layout, error) {
	table, err := sheet.ParseWithSpans(text)
	rows := make([]value.Value, len(table.Rows))
	for i, row := range table.Rows {
		rows[i] = rowValue(table.Columns, row)
	}
	return value.List(rows...), &sheetLayout{table, text, decimalMark}, err
}

func rowValue(columns, row []string) value.Value {
	cells := make([]value.Member, len(row))
	for i, cell := range row {
		cells[i] = value.Member{Key: columns[i], Value: value.Text(cell)}
	}
	return value.Object(cells...)
}

func (l *sheetLayout) set(steps []string, from, to value.Value) (Change, error) {
	if len(steps) != 2 {
		return Change{}, errNoCell
	}
	row, _ := strconv.Atoi(steps[0]) // the cell exists
	span := l.Spans[row][slices.Index(l.Columns, steps[1])]
	cell, err := l.cellFor(to, from.Scalar())
	change := Change{Position: l.positionOf(row, span), value: value.Text(cell)}
	if err == nil && cell != from.Scalar() {
		change.splices = []Splice{{span.Start, span.End, l.quote(cell, span)}}
	}
	return change, err
}

// cellFor returns the text of a cell that takes a value in place of old.
func (l *sheetLayout) cellFor(to value.Value, old string) (string, error) {
	cell := l.spell(to, old)
	switch {
	case to.Shape() >= value.ListShape:
		return cell, fmt.Errorf("a cell cannot hold %s", to.Shape())
	case cell == old:
	case strings.TrimSpace(cell) != cell || strings.Contains(cell, "\r"):
		return cell, errPadded
	case sheet.IsFormula(cell) && !signedNumber.MatchString(cell):
		return cell, errFormula
	}
	return cell, nil
}

// quote adds quotes if a cell needs them, or if the cell at like has them.
func (l *sheetLayout) quote(cell string, like sheet.Span) string {
	if strings.HasPrefix(l.text[like.Start:like.End], `"`) || strings.ContainsAny(cell, l.Separators+"\"\n") {
		return `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
	}
	return cell
}

// spell returns the text for a scalar, in the manner of the cell that it replaces. Null is an empty cell.
func (l *sheetLayout) spell(v value.Value, old string) string {
	text := v.Scalar()
	switch v.Shape() {
	case value.NumberShape:
		keepsPoint := pointDecimal.MatchString(old) && !likeThousands.MatchString(text)
		if l.decimalMark == "," || l.decimalMark == "" && l.Separators == ";" && !keepsPoint {
			if l.decimalMark == "" && likeThousands.MatchString(text) {
				text += "0" // 1,125 would be in doubt
			}
			return strings.Replace(text, ".", ",", 1)
		}
	case value.BoolShape:
		i := slices.IndexFunc(boolSpellings, func(pair []string) bool { return slices.Contains(pair, old) })
		if i >= 0 && v.IsTrue() {
			return boolSpellings[i][1]
		} else if i >= 0 {
			return boolSpellings[i][0]
		}
	}
	return text
}

// positionOf returns the line on which a cell's row starts, and the cell's column on its own line.
func (l *sheetLayout) positionOf(row int, cell sheet.Span) document.Position {
	lineStart := strings.LastIndexAny(l.text[:cell.Start], "\r\n") + 1
	return document.Position{Line: l.Lines[row], Column: 1 + utf8.RuneCountInString(l.text[lineStart:cell.Start])}
}
