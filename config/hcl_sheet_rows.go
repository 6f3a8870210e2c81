package config

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"terrantula/config/kinds"
	"terrantula/config/value"
)

// sheetRows returns the rows of a CSV that an item and its values come from.
func (t *translator) sheetRows(wire value.Value) (rows kinds.SheetRows) {
	sheets := t.scope.evaluator.Sheets
	if t.bytesUsed == 0 && t.forEach == nil || sheets.IsEmpty() {
		return nil
	}
	var own kinds.SheetRow
	if t.forEach != nil {
		var found bool
		if own, found = t.scope.rowOfEach(t.names.Variables[eachRoot]); found {
			rows = append(rows, own)
		}
	}
	wire.ReplaceTexts(func(steps []string, text value.Value) value.Value {
		if row, found := sheets.RowOf(text.Scalar()); found && row != own {
			row.Path = value.Pointer(steps...)
			rows = append(rows, row)
		}
		return text
	})
	return rows
}

func (s *scope) rowOfEach(each cty.Value) (kinds.SheetRow, bool) {
	if row, found := s.evaluator.Sheets.RowIn(each.GetAttr("key")); found {
		return row, true
	}
	return s.evaluator.Sheets.RowIn(each.GetAttr("value"))
}

// rowInLoop names the row that the innermost loop over a sheet had reached when an error occurred, or returns "".
func (s *scope) rowInLoop(diagnostic *hcl.Diagnostic) string {
	for names := diagnostic.EvalContext; names != nil && names.Parent() != nil; names = names.Parent() {
		for _, name := range slices.Sorted(maps.Keys(names.Variables)) {
			if row, found := s.evaluator.Sheets.RowIn(names.Variables[name]); found && name != eachRoot {
				return row.Sentence()
			}
		}
	}
	return ""
}

func fromTotals(address kinds.Address, row kinds.SheetRow) kinds.Finding {
	return kinds.Warningf(kinds.CodeTotalsRow, "Item made from a row of totals",
		`%s comes from a row that adds up those above it. Delete the row, or leave it out with an "if" in the "for".%s`,
		address, row.Sentence()).About(address)
}
