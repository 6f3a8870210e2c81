package tfstate

import (
	"bytes"
	"slices"
	"strconv"

	"golang.org/x/text/unicode/norm"

	"terrantula/config/value"
)

// copySearch finds the copies of secrets in one instance.
type copySearch struct {
	state *secretSet
	own   []digest // the instance's own secrets, sorted
}

// comparableForm returns the form in which secrets and their copies are compared. A secret that was read from a file
// often ends in a line break that its copies lack.
func comparableForm(text []byte) []byte { return norm.NFC.Bytes(bytes.TrimSpace(text)) }

// member adds the copies in an object's member to its marks, and returns them.
func (c copySearch) member(key []byte, n node, marks *Marks, in scope) *Marks {
	if c.state.isEmpty() && len(c.own) == 0 {
		return marks
	}
	marks = c.value(n, marks, scope{place: in.under(key), wrapped: in.wrapped, depth: in.depth + 1})
	if marks == nil {
		return nil
	}
	return in.widen(key, n, marks)
}

func (c copySearch) value(n node, marks *Marks, in scope) *Marks {
	if marks.isWhole() || in.depth > maxSearchDepth { // secretSearch has marked what is too deep
		return marks
	}
	n, in.wrapped = unwrap(n, in.wrapped)
	if n.kind() == '"' && c.isCopy(n.text(), in) || n.kind() == '0' && c.isCopy(n, in) {
		return &Marks{Whole: true}
	}
	for index, element := range n.elements() {
		step := strconv.Itoa(index)
		if child := c.value(element, marks.Child(step), in.element(index)); child != nil {
			marks = marks.with(step, child)
		}
	}
	for key, member := range n.members() {
		if c.isCopy(key, in) {
			return &Marks{Whole: true}
		}
		var child *Marks
		if marks != nil {
			child = marks.Child(value.Normalize(string(key)))
		}
		if child = c.member(key, member, child, in); child != nil {
			marks = marks.with(value.Normalize(string(key)), child)
		}
	}
	return marks
}

func (c copySearch) isCopy(text []byte, in scope) bool {
	if len(text) < minEqualCopy {
		return false
	}
	text = comparableForm(text)
	if len(c.own) > 0 && hasDigest(c.own, digestOf(text)) || c.state.isIn(text) {
		return true
	}
	// JSON may spell a secret with escapes, and a short secret counts only as a whole string.
	if len(c.own) == 0 && !slices.Contains(text, '\\') {
		return false
	}
	document, ok := embeddedJSON(text)
	return ok && c.value(document, nil, in.inText()) != nil
}
