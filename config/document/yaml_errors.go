package document

import (
	"bytes"
	"context"
	"errors"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"terrantula/config/kinds"
)

// maxSearchBytes is the size of the largest piece that is parsed repeatedly to find the line of an error.
const maxSearchBytes = 1 << 20

var parserMessage = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

// explain turns the parser's error into an Error at the right line.
//
// The parser reports the line where the enclosing block starts, which may be far from the mistake. So explain does
// a binary search for the shortest prefix of the piece that fails with the same error, and reports its last line.
func (p parsedPiece) explain(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if errors.Is(p.err, errTooManyNodes) {
		return errorAt(Position{p.line, 1}, kinds.CodeLimit,
			`%v. Write a list with "-", or documents divided by "---"`, p.err)
	}
	starts := startsOf(yamlLines(p.text))
	count := max(1, sort.SearchInts(starts, p.consumed))
	lineAt := func(i int) []byte { return p.text[starts[i]:starts[min(i+1, len(starts)-1)]] }
	at := func(i int) Position { return Position{p.line + i, indentOf(lineAt(i)) + 1} }
	named, message := p.parseError(p.err, count)
	if strings.Contains(message, "max depth") {
		return tooDeep(at(named))
	}
	found := named
	inBrackets := strings.Contains(message, "expected ','")
	if p.consumed <= maxSearchBytes {
		found = sort.Search(count, func(i int) bool {
			err := p.parseUpTo(starts[i]+len(lineAt(i)), inBrackets)
			return err != nil && err.Error() == p.err.Error()
		})
		err := p.parseUpTo(starts[min(found, count-1)], false)
		if err != nil && strings.Contains(err.Error(), "end of stream") {
			found, message = p.parseError(err, count) // a quote was left open, and a later one closed it
			inBrackets = false
		}
	}
	if inBrackets {
		opened := min(named+1, count-1) // this kind of error counts lines from 0
		if found == count || found != opened && indentOf(lineAt(found)) <= indentOf(lineAt(opened)) {
			found = opened
		}
	}
	found = min(found, count-1)
	if found > 0 && bytes.Contains(lineAt(found-1), []byte(":\u00a0")) {
		// The previous line parses as plain text, so the parser only fails on the line after it.
		found--
	}
	return errorAt(at(found), kinds.CodeSyntax, "%s", yamlCause(lineAt(found), message))
}

// parseError returns the index within the piece of the line that an error names, and the error's message.
func (p parsedPiece) parseError(err error, count int) (index int, message string) {
	parts := parserMessage.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	index = min(line+p.lineShift()-p.line, count-1)
	if strings.Contains(parts[2], "expected ','") {
		return max(index, -1), parts[2]
	}
	return max(index, 0), parts[2]
}

// parseUpTo parses the piece up to an offset. With addComma it appends a comma, so that a prefix that merely ends
// inside brackets does not fail as if a comma were missing.
func (p parsedPiece) parseUpTo(end int, addComma bool) error {
	source := []io.Reader{strings.NewReader(p.prelude), bytes.NewReader(p.text[:end])}
	if addComma {
		source = append(source, strings.NewReader("\n,"))
	}
	_, err := parseDocuments(io.MultiReader(source...))
	return err
}

func indentOf(line []byte) int { return len(line) - len(bytes.TrimLeft(line, " \t")) }

// yamlCause explains the common mistakes, given the line at fault and the parser's message. For any other
// mistake it returns that message.
func yamlCause(line []byte, message string) string {
	says := func(words string) bool { return strings.Contains(message, words) }
	switch {
	case bytes.Contains(line[:indentOf(line)], []byte("\t")):
		return "YAML does not allow a tab in indentation. Indent with spaces"
	case bytes.HasPrefix(line, []byte(markdownFence)):
		return fenceCause
	case says("end of stream"):
		return "a quote opens on this line and is not closed"
	case bytes.ContainsAny(line, curlyQuotes):
		return `this line has curly (smart) quotes, which YAML does not treat as quotes. Use straight ones (")`
	case bytes.Contains(line, []byte("\u00a0")):
		return "this line has a no-break space, which YAML does not treat as a space. Use plain spaces"
	case says("expected ','"):
		return "a comma or a closing bracket is missing, on this line or just before. " +
			"Quote text that starts with a bracket"
	case says("mapping values"):
		return "a key cannot start here. Check the indentation and the colon of the line above, " +
			`and quote text that contains ": "`
	case says("expected ':'"):
		return `this line is not "key: value". Put a colon and a space after the key`
	case says("expected key") || says("'-' indicator"):
		return "this does not fit the lines above. " +
			"Check its indentation, and that nothing follows a closing quote or bracket"
	}
	return "this is not valid YAML: " + message
}
