package sheet

import "regexp"

// formulaStart includes the full-width signs, which spreadsheets in some locales take for the usual ones, and the
// white space that some of them skip.
var formulaStart = regexp.MustCompile(`^(?:[\t\r\n]|\s*[=+\-@＝＋－＠])`)

// IsFormula reports whether a spreadsheet might run a cell with this text as a formula.
func IsFormula(text string) bool { return formulaStart.MatchString(text) }
