package sheet

import (
	"math/big"
	"regexp"
	"slices"

	"terrantula/config/value"
)

// totalsLabel matches what spreadsheets and people call a row of totals, in some common languages.
var totalsLabel = regexp.MustCompile(
	`(?i)^(grand |sub)?(totals?|totale|totaal|totalt|sum|summe|summa|suma|somme|gesamt|ergebnis|итого|合計|合计):?$`)

// EndsWithTotals reports whether the last row is labelled as totals, and has the sum of a column. The label alone is
// not enough, since it may be somebody's name.
func (t Table) EndsWithTotals(notation value.Notation) bool {
	if len(t.Rows) < 2 || !slices.ContainsFunc(t.Rows[len(t.Rows)-1], totalsLabel.MatchString) {
		return false
	}
	number := func(cell string) *big.Rat { // zero for what is no number
		text := value.Text(cell).WithNotation(notation)
		converted, _ := value.Type{Base: value.NumberType}.Convert(text, value.Declared)
		return converted.Rat()
	}
	for column, cell := range t.Rows[len(t.Rows)-1] {
		sum := new(big.Rat)
		for _, row := range t.Rows[:len(t.Rows)-1] {
			sum.Add(sum, number(row[column]))
		}
		if sum.Sign() != 0 && sum.Cmp(number(cell)) == 0 {
			return true
		}
	}
	return false
}
