package sheet

import (
	"slices"
	"strings"
	"unicode"
)

// maxColumns is Excel's limit.
const maxColumns = 16_384

// reader splits text into rows. Unlike encoding/csv, it allows padding after a closing quote.
type reader struct {
	rest       string // its line breaks are all "\n"
	line       int
	separators string
}

type row struct {
	cells []string
	line  int // on which it starts
}

// isPadding includes the invisible characters that pasting from a web page leaves behind.
func isPadding(c rune) bool { return unicode.IsSpace(c) || c == '\u200B' || c == '\uFEFF' }

// readSeparatorLine reads Excel's "sep=;", if the text starts with one.
func (r *reader) readSeparatorLine() bool {
	line, rest, _ := strings.Cut(r.rest, "\n")
	line = strings.TrimPrefix(line, `"`)
	const prefix = "sep="
	if len(line) <= len(prefix) || !strings.EqualFold(line[:len(prefix)], prefix) {
		return false
	}
	separator := line[len(prefix):][:1]
	if !strings.ContainsAny(separator, separators+"|:") || strings.Trim(line[len(prefix):], separator+`" `) != "" {
		return false
	}
	r.rest = rest
	r.line++
	r.separators = separator
	return true
}

// headerLine returns the first line that is not empty, and the next ones while a quote is open.
func (r *reader) headerLine() (text string, line int) {
	text = strings.TrimLeftFunc(r.rest, func(c rune) bool {
		return isPadding(c) || strings.ContainsRune(separators, c)
	})
	start := strings.LastIndexByte(r.rest[:len(r.rest)-len(text)], '\n') + 1
	text = r.rest[start:]
	line = r.line + strings.Count(r.rest[:start], "\n")
	quoted := false
	for i, c := range text {
		if c == '"' {
			quoted = !quoted
		}
		if c == '\n' && !quoted {
			return text[:i], line
		}
	}
	return text, line
}

// nextRow returns the next row that is not empty. At the end of the text, the row has no cells.
func (r *reader) nextRow() (row, error) {
	var cells []string
	for r.rest != "" {
		line := r.line
		cells = cells[:0]
		for more := true; more; more = r.endCell() {
			cell, err := r.cell()
			if err != nil {
				return row{}, err
			}
			cells = append(cells, strings.TrimFunc(cell, isPadding))
			if len(cells) > maxColumns {
				return row{}, errorf(line, "the limit for a row is 16,384 cells")
			}
		}
		if slices.ContainsFunc(cells, func(cell string) bool { return cell != "" }) {
			return row{cells, line}, nil
		}
	}
	return row{}, nil
}

func (r *reader) endsCell(c rune) bool { return c == '\n' || strings.ContainsRune(r.separators, c) }

func (r *reader) skipPadding() {
	r.rest = strings.TrimLeftFunc(r.rest, func(c rune) bool { return isPadding(c) && !r.endsCell(c) })
}

func (r *reader) cell() (string, error) {
	r.skipPadding()
	if strings.HasPrefix(r.rest, `"`) {
		return r.quotedCell()
	}
	end := strings.IndexFunc(r.rest, r.endsCell)
	if end < 0 {
		end = len(r.rest)
	}
	cell := r.rest[:end]
	r.rest = r.rest[end:]
	return cell, nil
}

func (r *reader) quotedCell() (string, error) {
	for end := 1; ; end += len(`""`) {
		length := strings.IndexByte(r.rest[end:], '"')
		if length < 0 {
			return "", errorf(r.line,
				"a quote opens a cell here and is never closed. Close it, and double any quote inside")
		}
		end += length
		if strings.HasPrefix(r.rest[end:], `""`) {
			continue
		}
		cell := r.rest[1:end]
		r.rest = r.rest[end+1:]
		r.skipPadding()
		if r.rest != "" && !r.endsCell(rune(r.rest[0])) {
			return "", errorf(r.line,
				"a quoted cell that starts here has text after its closing quote. Quote the whole cell, "+
					"and double any quote inside")
		}
		r.line += strings.Count(cell, "\n")
		return strings.ReplaceAll(cell, `""`, `"`), nil
	}
}

// endCell consumes the separator or line break after a cell, and reports whether the row continues.
func (r *reader) endCell() (more bool) {
	if r.rest == "" {
		return false
	}
	more = r.rest[0] != '\n'
	if !more {
		r.line++
	}
	r.rest = r.rest[1:]
	return more
}
