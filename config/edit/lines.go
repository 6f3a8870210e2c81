package edit

import (
	"bytes"
	"regexp"
	"strings"
)

// indentBefore returns the white space before an offset, and whether the line has nothing else before it.
func indentBefore(source []byte, offset int) (indent string, startsLine bool) {
	before := bytes.TrimRight(source[:offset], " \t")
	return string(source[len(before):offset]), len(before) == 0 || before[len(before)-1] == '\n'
}

var indentedLine = regexp.MustCompile(`\n([ \t]+)[^\s#/]`)

// firstIndent returns the indentation of the first indented line near the start, which is taken for one level.
func firstIndent(source []byte) string {
	if match := indentedLine.FindSubmatch(source[:min(len(source), 4096)]); match != nil {
		return string(match[1])
	}
	return ""
}

// lineBreakOf returns the first line break of a text, or "\n".
func lineBreakOf(text []byte) string {
	switch i := bytes.IndexAny(text, "\r\n"); {
	case i < 0 || text[i] == '\n':
		return "\n"
	case bytes.HasPrefix(text[i:], []byte("\r\n")):
		return "\r\n"
	}
	return "\r"
}

// joinLines ends each of the children with a line break.
func joinLines(children []string, commas, finalComma bool) string {
	var lines strings.Builder
	for i, child := range children {
		lines.WriteString(child)
		if commas && (finalComma || i < len(children)-1) {
			lines.WriteString(",")
		}
		lines.WriteString("\n")
	}
	return lines.String()
}

// indentLines indents each line of a text, and ends it with lineBreak.
func indentLines(text, indent, lineBreak string) string {
	var lines strings.Builder
	for line := range strings.Lines(text) {
		lines.WriteString(indent + strings.TrimSuffix(line, "\n") + lineBreak)
	}
	return lines.String()
}
