// Package views renders plans, findings and records as text, JSON and Markdown.
// Text that came from a user is escaped for the format that it is written in.
package views

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/mitchellh/go-wordwrap"

	"terrantula/config/words"
)

// Text writes for a person at a terminal. It buffers until Flush, which reports any error in writing.
type Text struct {
	out   *bufio.Writer
	color bool
	width int
}

// NewText returns a Text that writes to out. Prose is wrapped at width; with 0
// it is not, so that a message in a log can be searched for.
func NewText(out io.Writer, color bool, width int) *Text {
	return &Text{bufio.NewWriterSize(out, 64<<10), color, width}
}

func (t *Text) wrap(text string) string {
	text = words.Visible(text)
	if t.width > 0 {
		return wordwrap.WrapString(text, uint(t.width))
	}
	return text
}

// Flush writes out what is buffered.
func (t *Text) Flush() error { return t.out.Flush() }

// Printf writes text. The caller escapes what it puts in.
func (t *Text) Printf(format string, args ...any) { fmt.Fprintf(t.out, format, args...) }

// Linef is Printf with a line break.
func (t *Text) Linef(format string, args ...any) {
	t.Printf(format, args...)
	t.write("\n")
}

// Write lets other writers share the buffer.
func (t *Text) Write(p []byte) (int, error) { return t.out.Write(p) }

func (t *Text) write(parts ...string) {
	for _, part := range parts {
		_, _ = t.out.WriteString(part) // Flush reports it
	}
}

type style string

const (
	plain  style = ""
	bold   style = "\x1b[1m"
	faint  style = "\x1b[2m"
	red    style = "\x1b[31m"
	green  style = "\x1b[32m"
	yellow style = "\x1b[33m"
)

func (t *Text) paint(s style, text string) string {
	if !t.color || s == plain {
		return text
	}
	return string(s) + text + "\x1b[0m"
}

// Table writes rows in columns under a header.
func (t *Text) Table(header []string, rows [][]string) {
	widths := make([]int, len(header))
	for _, row := range append([][]string{header}, rows...) {
		for i := range row {
			row[i] = words.Visible(row[i])
			widths[i] = max(widths[i], utf8.RuneCountInString(row[i]))
		}
	}
	join := func(row []string) string {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(pad(cell, widths[i]+2))
		}
		return strings.TrimRight(line.String(), " ")
	}
	t.write(t.paint(bold, join(header)), "\n")
	for _, row := range rows {
		t.write(join(row), "\n")
	}
}

// writeTable writes a table with a row for each entry. If there are no entries, it writes the message in none.
func writeTable[Entry any](t *Text, entries []Entry, none string, header []string, row func(Entry) []string) {
	if len(entries) == 0 {
		t.Linef("%s", none)
		return
	}
	rows := make([][]string, len(entries))
	for i, entry := range entries {
		rows[i] = row(entry)
	}
	t.Table(header, rows)
}

func pad(text string, width int) string {
	return text + strings.Repeat(" ", max(0, width-utf8.RuneCountInString(text)))
}

// JSON writes one indented JSON value. Nil lists come out as [].
func JSON(out io.Writer, value any) error {
	err := json.MarshalWrite(out, value, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true),
		json.Deterministic(true))
	if err == nil {
		_, err = io.WriteString(out, "\n")
	}
	return err
}
