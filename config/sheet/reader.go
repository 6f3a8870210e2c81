package sheet

import (
	"slices"
	"strings"
	"unicode"
)

// maxColumns is Excel's limit.
const maxColumns = 16_384

// maxTitleRows keeps a long sheet of one column, with a stray separator near its end, from being read as titles.
const maxTitleRows = 20

// reader splits text into rows. Unlike encoding/csv, it allows padding after a closing quote.
type reader struct {
	text       string
	rest       string // the end of text, not yet read
	line       int
	separators string
	withSpans  bool
}

type row struct {
	cells []string
	spans []Span // only if the reader is asked for them
	line  int    // on which it starts
	start int    // its offset in the text
}

var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func isLineBreak(c rune) bool { return c == '\n' || c == '\r' }

func countLineBreaks(text string) int {
	return strings.Count(text, "\n") + strings.Count(text, "\r") - strings.Count(text, "\r\n")
}

func (r *reader) offset() int { return len(r.text) - len(r.rest) }

// isPadding includes the invisible characters that pasting from a web page leaves behind.
func isPadding(c rune) bool { return unicode.IsSpace(c) || c == '\u200B' || c == '\uFEFF' }

// readSeparatorLine reads Excel's "sep=;", if the text starts with one.
func (r *reader) readSeparatorLine() bool {
	end := strings.IndexFunc(r.rest, isLineBreak)
	if end < 0 {
		end = len(r.rest)
	}
	line := strings.TrimPrefix(r.rest[:end], `"`)
	const prefix = "sep="
	if len(line) <= len(prefix) || !strings.EqualFold(line[:len(prefix)], prefix) {
		return false
	}
	separator := line[len(prefix):][:1]
	if !strings.ContainsAny(separator, separators+"|:") || strings.Trim(line[len(prefix):], separator+`" `) != "" {
		return false
	}
	r.rest = r.rest[end:]
	r.endCell()
	r.separators = separator
	return true
}

// headerLine returns the first line that is not empty, and the next ones while a quote is open.
func (r *reader) headerLine() (text string, line int) {
	text = strings.TrimLeftFunc(r.rest, func(c rune) bool {
		return isPadding(c) || strings.ContainsRune(separators, c)
	})
	start := strings.LastIndexFunc(r.rest[:len(r.rest)-len(text)], isLineBreak) + 1
	text = r.rest[start:]
	line = r.line + countLineBreaks(r.rest[:start])
	quoted := false
	for i, c := range text {
		if c == '"' {
			quoted = !quoted
		}
		if isLineBreak(c) && !quoted {
			return text[:i], line
		}
	}
	return text, line
}

// nextRow returns the next row that is not empty. At the end of the text, the row has no cells.
func (r *reader) nextRow() (row, error) {
	var cells []string
	var spans []Span
	for r.rest != "" {
		line, start := r.line, r.offset()
		cells, spans = cells[:0], spans[:0]
		for more := true; more; more = r.endCell() {
			cell, span, err := r.cell()
			if err != nil {
				return row{}, err
			}
			cells = append(cells, strings.TrimFunc(cell, isPadding))
			if r.withSpans {
				spans = append(spans, span)
			}
			if len(cells) > maxColumns {
				return row{}, errorf(line, "the limit for a row is 16,384 cells")
			}
		}
		if slices.ContainsFunc(cells, func(cell string) bool { return cell != "" }) {
			return row{cells, spans, line, start}, nil
		}
	}
	return row{}, nil
}

// skipTitles passes over the rows that have one filled cell. It reports whether there were any, with a wider row
// below them.
func (r *reader) skipTitles() bool {
	for skipped := range maxTitleRows + 1 {
		ahead := *r
		next, err := ahead.nextRow()
		if err != nil || next.cells == nil {
			return false
		}
		if len(slices.DeleteFunc(next.cells, func(cell string) bool { return cell == "" })) > 1 {
			return skipped > 0
		}
		*r = ahead
	}
	return false
}

func (r *reader) endsCell(c rune) bool {
	return isLineBreak(c) || strings.ContainsRune(r.separators, c)
}

func (r *reader) skipPadding() {
	r.rest = strings.TrimLeftFunc(r.rest, func(c rune) bool { return isPadding(c) && !r.endsCell(c) })
}

func (r *reader) cell() (string, Span, error) {
	r.skipPadding()
	if strings.HasPrefix(r.rest, `"`) {
		return r.quotedCell()
	}
	end := strings.IndexFunc(r.rest, r.endsCell)
	if end < 0 {
		end = len(r.rest)
	}
	cell := strings.TrimRightFunc(r.rest[:end], isPadding)
	span := Span{r.offset(), r.offset() + len(cell)}
	r.rest = r.rest[end:]
	return cell, span, nil
}

func (r *reader) quotedCell() (string, Span, error) {
	for end := 1; ; end += len(`""`) {
		length := strings.IndexByte(r.rest[end:], '"')
		if length < 0 {
			return "", Span{}, errorf(r.line,
				"a quote opens a cell here and is never closed. Close it, and double any quote inside")
		}
		end += length
		if strings.HasPrefix(r.rest[end:], `""`) {
			continue
		}
		cell := r.rest[1:end]
		span := Span{r.offset(), r.offset() + end + 1}
		r.rest = r.rest[end+1:]
		r.skipPadding()
		if r.rest != "" && !r.endsCell(rune(r.rest[0])) {
			return "", Span{}, errorf(r.line,
				"a quoted cell that starts here has text after its closing quote. Quote the whole cell, "+
					"and double any quote inside")
		}
		if breaks := countLineBreaks(cell); breaks > 0 {
			r.line += breaks
			cell = lineBreaks.Replace(cell)
		}
		return strings.ReplaceAll(cell, `""`, `"`), span, nil
	}
}

// endCell consumes the separator or line break after a cell, and reports whether the row continues.
func (r *reader) endCell() (more bool) {
	if r.rest == "" {
		return false
	}
	more = !isLineBreak(rune(r.rest[0]))
	if !more {
		r.line++
	}
	if strings.HasPrefix(r.rest, "\r\n") {
		r.rest = r.rest[1:]
	}
	r.rest = r.rest[1:]
	return more
}
