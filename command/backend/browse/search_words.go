package browse

import (
	"regexp"
	"slices"
	"strings"

	"terrantula/config/value"
	"terrantula/state"
)

var (
	// searchTerm matches KEY=VALUE, a phrase in quotes, or a word. Any other quote is an ordinary character, because
	// many names contain quotes.
	searchTerm = regexp.MustCompile(`([^ ="]+) ?= ?("[^"]*"|'[^']*'|[^ ]+)|"[^"]*"(?: |$)|'[^']*'(?: |$)|[^ ]+`)
	// expressionSign matches what only an expression is likely to have: an operator, or a call of a function.
	expressionSign = regexp.MustCompile(`==|!=|&&|\|\||[<>]|^ *!|\w\(`)

	// Phones and word processors put these in place of the quotes that were typed.
	doubleQuotes = strings.NewReplacer("“", `"`, "”", `"`, "„", `"`)
	singleQuotes = strings.NewReplacer("‘", "'", "’", "'")
)

// asExpression returns the text of a search as an expression, or "" if it is words.
func asExpression(text string) string {
	if !expressionSign.MatchString(text) {
		return ""
	} else if strings.Contains(text, `"`) { // any curly quotes are then meant as they are
		return text
	}
	return doubleQuotes.Replace(text)
}

// fold makes the texts equal that a search does not tell apart.
func fold(text string) string {
	if strings.Contains(text, "\xe2\x80") { // how every curly quote starts; this runs for each name of a fleet
		text = singleQuotes.Replace(doubleQuotes.Replace(text))
	}
	return strings.ToLower(text)
}

// term is one part of a search by words. All its texts are folded.
type term struct {
	text       string
	key, value string // set for KEY=VALUE
}

func parseTerms(text string) (terms []term) {
	text = strings.Join(strings.Fields(fold(value.Normalize(text))), " ")
	for _, match := range searchTerm.FindAllStringSubmatch(text, -1) {
		terms = append(terms, term{unquote(strings.TrimSpace(match[0])), match[1], unquote(match[2])})
	}
	return terms
}

func unquote(text string) string {
	if last := len(text) - 1; last > 0 && text[0] == text[last] && (text[0] == '"' || text[0] == '\'') {
		return text[1:last]
	}
	return text
}

func (t term) isPair() bool { return t.key != "" }

func (t term) isIn(text string) bool { return strings.Contains(fold(text), t.text) }

// hasTerm reports whether an entity matches a term.
func (s snapshot) hasTerm(entity *state.Entity, t term) bool {
	switch {
	case t.isIn(entity.Name):
		return true
	case t.isPair():
		return s.hasField(entity, t) ||
			hasValueAt(entity.Properties, strings.TrimPrefix(t.key, "properties."), t.value) ||
			hasValueAt(entity.Labels, strings.TrimPrefix(t.key, "labels."), t.value)
	}
	return fold(entity.State) == t.text || t.isInValue(entity.Properties) || t.isInValue(entity.Labels)
}

// hasField matches a pair against what every entity has.
func (s snapshot) hasField(entity *state.Entity, t term) bool {
	isValue := func(text string) bool { return fold(text) == t.value }
	switch t.key {
	case "name":
		return isValue(entity.Name)
	case "type":
		return isValue(entity.Type)
	case "state":
		return isValue(entity.State)
	case "cell":
		return slices.ContainsFunc(s.View.CellsOf([]*state.Entity{entity})[0], isValue)
	}
	return false
}

// isInValue reports whether the word is part of a text, or is a whole number or boolean, anywhere in v.
func (t term) isInValue(v value.Value) bool {
	switch v.Shape() {
	case value.NullShape:
		return false
	case value.ListShape:
		for _, element := range v.Elements() {
			if t.isInValue(element) {
				return true
			}
		}
		return false
	case value.ObjectShape:
		for _, member := range v.Members() {
			if t.isInValue(member) {
				return true
			}
		}
		return false
	case value.TextShape:
		return t.isIn(v.Scalar())
	}
	return v.String() == t.text
}

// hasValueAt reports whether the dotted path leads from v to the wanted value, or to a list that contains it.
func hasValueAt(v value.Value, path, val string) bool {
	switch v.Shape() {
	case value.ListShape:
		for _, element := range v.Elements() {
			if hasValueAt(element, path, val) {
				return true
			}
		}
		return false
	case value.ObjectShape:
		for key, member := range v.Members() {
			rest, isPrefix := strings.CutPrefix(path+".", fold(key)+".")
			if isPrefix && hasValueAt(member, strings.TrimSuffix(rest, "."), val) {
				return true
			}
		}
		return false
	case value.TextShape:
		return path == "" && fold(v.Scalar()) == val
	}
	return path == "" && v.String() == val
}
