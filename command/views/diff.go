package views

import (
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff/lcs"

	"terrantula/config/value"
	"terrantula/config/words"
)

// mark is the symbol in front of a line of a diff.
type mark byte

const (
	added     mark = '+'
	removed   mark = '-'
	changed   mark = '~'
	unchanged mark = ' '
)

var markStyles = map[mark]style{added: green, removed: red, changed: yellow}

func markOf(before, after value.Value) mark {
	switch {
	case before.IsNull():
		return added
	case after.IsNull():
		return removed
	}
	return changed
}

// differ writes Terraform-style diffs.
type differ struct {
	*Text
	// marksFirst puts marks in the first column, where a Markdown diff fence looks for them.
	marksFirst bool
	// noMarks omits the marks and their margin, to show a value on its own.
	noMarks bool
	// collected, if set, takes the lines instead of the Text.
	collected *[]Line
}

const indentation = "                                                                "

func (d differ) line(depth int, m mark, parts ...string) {
	indent := indentation[:min(2+4*depth, len(indentation))]
	switch {
	case d.collected != nil:
		*d.collected = append(*d.collected,
			Line{Depth: depth, Mark: strings.TrimSpace(string(m)), Text: strings.Join(parts, "")})
		return
	case d.noMarks:
		d.write(indentation[:min(2*depth, len(indentation))])
	case d.marksFirst && m == changed:
		d.write("!", indent, " ")
	case d.marksFirst:
		d.write(string(m), indent, " ")
	case d.color:
		d.write(indent, d.paint(markStyles[m], string(m)), " ")
	default:
		d.write(indent, string(m), " ")
	}
	d.write(parts...)
	d.write("\n")
}

func (d differ) replacement(depth int, prefix, old, now, suffix string) {
	if d.collected != nil {
		*d.collected = append(*d.collected,
			Line{Depth: depth, Mark: string(changed), Text: prefix, Old: old, New: now, Suffix: suffix})
		return
	}
	d.line(depth, changed, prefix, old, d.paint(yellow, " -> "), now, suffix)
}

func (d differ) hidden(depth, count int, noun string) {
	if count > 0 {
		d.line(depth, unchanged, d.paint(faint, "# ("+words.Count(count, "unchanged "+noun)+" hidden)"))
	}
}

// block diffs two versions of a block. An absent version has null attributes. noun is the word for counting unchanged
// attributes; if it is "", they are omitted without a count.
func (d differ) block(depth int, header string, before, after block, noun string) {
	m := markOf(before.attributes, after.attributes)
	if before.attributes.Len()+after.attributes.Len()+len(before.blocks)+len(after.blocks) == 0 {
		d.line(depth, m, header, " {}")
		return
	}
	d.line(depth, m, header, " {")
	d.members(depth+1, before.attributes, after.attributes, noun)
	same := 0
	for _, old := range before.blocks {
		if after.find(old.id).id == "" {
			d.block(depth+1, old.header, old, block{}, "attribute")
		}
	}
	for _, nested := range after.blocks {
		if old := before.find(nested.id); old.equal(nested) {
			same++
		} else {
			d.block(depth+1, nested.header, old, nested, "attribute")
		}
	}
	if moved := reordered(before, after); len(moved) > 0 {
		d.line(depth+1, changed, "# (now in this order: ", strings.Join(moved, ", "), ")")
	}
	d.hidden(depth+1, same, "block")
	d.line(depth, unchanged, "}")
}

// members diffs two objects by key.
func (d differ) members(depth int, before, after value.Value, noun string) {
	if before.IsNull() {
		d.allMembers(depth, added, after)
		return
	}
	var keys []string
	same, width := 0, 0
	for _, key := range value.UnionKeys(before, after) {
		old, had := before.Lookup(key)
		if now, has := after.Lookup(key); had == has && old.Equal(now) {
			same++
			continue
		}
		keys = append(keys, key)
		width = max(width, utf8.RuneCountInString(formatKey(key)))
	}
	for _, key := range keys {
		prefix := assignment(key, width)
		old, had := before.Lookup(key)
		switch {
		case !had:
			d.wholeValue(depth, added, prefix, after.Get(key), "")
		case after.Get(key).IsNull():
			d.wholeValue(depth, removed, prefix, old, "")
		default:
			d.value(depth, prefix, old, after.Get(key), "", nounFor(key))
		}
	}
	if noun != "" {
		d.hidden(depth, same, noun)
	}
}

func nounFor(key string) string {
	switch key {
	case "properties":
		return "property"
	case "labels":
		return "label"
	}
	return "element"
}

func formatKey(key string) string {
	if words.IsIdentifier(key) {
		return key
	}
	return words.Quote(key)
}

// value diffs two values that differ.
func (d differ) value(depth int, prefix string, before, after value.Value, suffix, noun string) {
	shape := before.Shape()
	old, oldFits := inline(before)
	now, nowFits := inline(after)
	sameShape := shape == after.Shape()
	if sameShape && shape == value.TextShape && d.tryJSONDiff(depth, prefix, before, after, suffix) {
		return
	}
	switch {
	case sameShape && shape == value.ObjectShape:
		d.line(depth, changed, prefix, "{")
		d.members(depth+1, before, after, noun)
		d.line(depth, unchanged, "}", suffix)
	case sameShape && shape == value.ListShape:
		d.line(depth, changed, prefix, "[")
		d.elements(depth+1, before, after)
		d.line(depth, unchanged, "]", suffix)
	case sameShape && shape == value.TextShape && (!oldFits || !nowFits):
		d.line(depth, changed, prefix, "<<-EOT")
		d.lines(depth+1, linesOf(before), linesOf(after))
		d.line(depth, unchanged, "EOT", suffix)
	case oldFits && nowFits:
		d.replacement(depth, prefix, old, now, suffix)
	default:
		d.wholeValue(depth, removed, prefix, before, suffix)
		d.wholeValue(depth, added, prefix, after, suffix)
	}
}

// tryJSONDiff writes a structural diff of two strings if they contain different JSON of the same shape. It reports
// whether it did.
func (d differ) tryJSONDiff(depth int, prefix string, before, after value.Value, suffix string) bool {
	if !strings.ContainsAny(before.Scalar(), "{[") {
		return false
	}
	old, errOld := value.ParseJSON(before.Scalar())
	now, errNow := value.ParseJSON(after.Scalar())
	if errOld != nil || errNow != nil || old.Shape() < value.ListShape || old.Shape() != now.Shape() || old.Equal(now) {
		return false
	}
	d.value(depth, prefix+"jsonencode(", old, now, ")"+suffix, "element")
	return true
}

// wholeValue writes all of a value under one mark.
func (d differ) wholeValue(depth int, m mark, prefix string, val value.Value, suffix string) {
	if text, fits := inline(val); fits {
		d.line(depth, m, prefix, text, suffix)
		return
	}
	switch val.Shape() {
	case value.TextShape:
		d.line(depth, m, prefix, "<<-EOT")
		for _, line := range linesOf(val) {
			d.line(depth+1, m, line)
		}
		d.line(depth, unchanged, "EOT", suffix)
	case value.ListShape:
		d.line(depth, m, prefix, "[")
		for _, element := range val.Elements() {
			d.wholeValue(depth+1, m, "", element, ",")
		}
		d.line(depth, unchanged, "]", suffix)
	default:
		d.line(depth, m, prefix, "{")
		d.allMembers(depth+1, m, val)
		d.line(depth, unchanged, "}", suffix)
	}
}

func (d differ) allMembers(depth int, m mark, object value.Value) {
	width := 0
	for key := range object.Members() {
		width = max(width, utf8.RuneCountInString(formatKey(key)))
	}
	for key, member := range object.Members() {
		d.wholeValue(depth, m, assignment(key, width), member, "")
	}
}

// assignment formats `key = `, lined up with its neighbours unless one of them is very long.
func assignment(key string, width int) string {
	const maxWidth = 40
	key = formatKey(key)
	return key + indentation[:max(0, min(width, maxWidth)-utf8.RuneCountInString(key))] + " = "
}

// inline formats a value that reads well on one line: a scalar or a short list of them.
func inline(val value.Value) (text string, fits bool) {
	const maxList = 60
	switch val.Shape() {
	case value.TextShape:
		return words.Quote(val.Scalar()), !strings.Contains(strings.TrimSuffix(val.Scalar(), "\n"), "\n")
	case value.ObjectShape:
		return "{}", val.Len() == 0
	case value.ListShape:
		for i, element := range val.Elements() {
			part, fits := inline(element)
			if i > 0 {
				text += ", "
			}
			text += part
			if !fits || len(text) > maxList {
				return "", false
			}
		}
		return "[" + text + "]", true
	default:
		return val.String(), true
	}
}

func linesOf(text value.Value) []string {
	body, ended := strings.CutSuffix(text.Scalar(), "\n")
	lines := strings.Split(body, "\n")
	for i, line := range lines {
		lines[i] = words.Visible(line)
	}
	if !ended {
		lines = append(lines, `\ no line break at the end`)
	}
	return lines
}

// align walks two sequences by their longest common subsequence.
func align(before, after []string, same func(start, end int), differ func(lcs.Diff)) {
	next := 0
	for _, edit := range lcs.DiffLines(before, after) {
		same(next, edit.Start)
		differ(edit)
		next = edit.End
	}
	same(next, len(before))
}

// collapse shows the first and last of a run of unchanged lines where they are next to a change, and counts the rest.
func (d differ) collapse(depth, start, end, total int, noun string, show func(int)) {
	head, tail := min(start, 1), min(total-end, 1)
	if end-start <= head+tail+1 {
		head, tail = end-start, 0
	}
	for i := start; i < start+head; i++ {
		show(i)
	}
	d.hidden(depth, end-start-head-tail, noun)
	for i := end - tail; i < end; i++ {
		show(i)
	}
}

func (d differ) lines(depth int, before, after []string) {
	align(before, after, func(start, end int) {
		d.collapse(depth, start, end, len(before), "line", func(i int) { d.line(depth, unchanged, before[i]) })
	}, func(edit lcs.Diff) {
		for _, line := range before[edit.Start:edit.End] {
			d.line(depth, removed, line)
		}
		for _, line := range after[edit.ReplStart:edit.ReplEnd] {
			d.line(depth, added, line)
		}
	})
}

// hasParts reports whether a value is an object, takes several lines, or is text that holds a JSON object.
func hasParts(v value.Value) bool {
	_, fits := inline(v)
	return !fits || v.Shape() == value.ObjectShape || strings.HasPrefix(v.Scalar(), `{"`)
}

func (d differ) elements(depth int, before, after value.Value) {
	format := func(list value.Value) []string {
		texts := make([]string, list.Len())
		for i, element := range list.Elements() {
			texts[i] = element.String()
		}
		return texts
	}
	align(format(before), format(after), func(start, end int) {
		_, firstFits := inline(before.Index(start))
		_, secondFits := inline(before.Index(min(start+1, end-1)))
		_, lastFits := inline(before.Index(end - 1))
		if !firstFits || !secondFits || !lastFits { // only these can be shown
			d.hidden(depth, end-start, "element")
			return
		}
		d.collapse(depth, start, end, before.Len(), "element", func(i int) {
			d.wholeValue(depth, unchanged, "", before.Index(i), ",")
		})
	}, func(edit lcs.Diff) {
		i, j := edit.Start, edit.ReplStart
		// Short elements are removed and added whole. A larger one that replaces its like is shown as an edit of it.
		for ; i < edit.End && j < edit.ReplEnd; i, j = i+1, j+1 {
			old, now := before.Index(i), after.Index(j)
			if old.Shape() != now.Shape() || !hasParts(old) && !hasParts(now) {
				break
			}
			d.value(depth, "", old, now, ",", "element")
		}
		for ; i < edit.End; i++ {
			d.wholeValue(depth, removed, "", before.Index(i), ",")
		}
		for ; j < edit.ReplEnd; j++ {
			d.wholeValue(depth, added, "", after.Index(j), ",")
		}
	})
}
