package document

import (
	"bytes"
	"iter"
	"unicode/utf8"
)

// LineBreaks holds every character that can end a line.
const LineBreaks = "\n\r\u0085\u2028\u2029"

// LineStarts returns the offset of each line, followed by the text's length. It counts lines as Read does.
func LineStarts(text []byte, format Format) []int {
	if format.of(text) == JSON {
		return startsOf(bytes.Lines(text))
	}
	return startsOf(yamlLines(text))
}

func startsOf(lines iter.Seq[[]byte]) []int {
	starts := []int{0}
	for line := range lines {
		starts = append(starts, starts[len(starts)-1]+len(line))
	}
	return starts
}

// yamlLines yields each line with its line break. It recognizes all the breaks that the YAML parser does.
func yamlLines(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for len(text) > 0 {
			end := yamlLineEnd(text)
			if !yield(text[:end]) {
				return
			}
			text = text[end:]
		}
	}
}

func yamlLineEnd(text []byte) int {
	for i, b := range text {
		switch b {
		case '\n':
			return i + 1
		case '\r':
			if !bytes.HasPrefix(text[i+1:], []byte("\n")) {
				return i + 1
			}
		case 0xC2, 0xE2:
			if r, size := utf8.DecodeRune(text[i:]); r == '\u0085' || r == '\u2028' || r == '\u2029' {
				return i + size
			}
		}
	}
	return len(text)
}

// cursor is a byte offset with its line and column. Advancing a cursor scans only the bytes in between, so reading
// takes linear time even if the whole file is on one line.
type cursor struct {
	Position
	offset int
}

var startOfText = cursor{Position: Position{Line: 1, Column: 1}}

// movedTo returns the cursor at a later offset of a JSON text.
func (c cursor) movedTo(text []byte, offset int) cursor {
	passed := text[c.offset:offset]
	if last := bytes.LastIndexByte(passed, '\n'); last >= 0 {
		c.Position = Position{Line: c.Line + bytes.Count(passed, []byte("\n")), Column: 1}
		passed = passed[last+1:]
	}
	c.Column += utf8.RuneCount(passed)
	c.offset = offset
	return c
}
