package config

import (
	"bytes"
	"regexp"
	"strings"

	"terrantula/config/words"
)

// These patterns match raw text, because the lines that are shown are often the ones that do not parse.
var (
	secretStart  = regexp.MustCompile(`(?im)(?:^|[{}/])[ \t]*"?(?:secrets?|notify)"?[ \t]*(?:["{]|[\w-]+[ \t]*\{)`)
	secretHeader = regexp.MustCompile(`^\s*\w+\s+"[^"]*"\s*\{\s*\}?\s*$`)
	credentials  = regexp.MustCompile(
		`(?i)://.*[@?]|\bnotify\b.*://|\b(?:token|password|authorization)"?\s*[=:]\s*(?:"[^{"]*(?:"|$)|[^"\s])`)
)

// lineIndex finds a file's lines, and those that must not be shown.
type lineIndex struct {
	starts     []int
	secretFrom map[int]int // by statement, the offset from which it may hold a secret
}

// line returns a line of the file. It reports false if the line does not exist or is not safe to show.
func (f *hclFile) line(number int) (string, bool) {
	if f.lines == nil {
		f.lines = &lineIndex{starts: []int{0}, secretFrom: map[int]int{}}
		for line := range bytes.Lines(f.source) {
			f.lines.starts = append(f.lines.starts, f.lines.starts[len(f.lines.starts)-1]+len(line))
		}
	}
	if number < 1 || number >= len(f.lines.starts) {
		return "", false
	}
	start, end := f.lines.starts[number-1], f.lines.starts[number]
	line := bytes.TrimRight(f.source[start:end], "\r\n")
	if f.secretFrom(number, end) < end && !secretHeader.Match(line) || credentials.Match(line) {
		return "", false
	}
	return string(line), true
}

// secretFrom returns the offset from which the statement around a line may hold
// a secret's value or a notify's URL: the end of the file if it holds none.
func (f *hclFile) secretFrom(number, lineEnd int) int {
	i := f.statementAt(number)
	start := 0
	end := len(f.source)
	keyword := ""
	if i >= 0 {
		statement := f.Statements[i]
		start = statement.Start
		keyword = strings.ToLower(statement.Keyword)
		// Past a syntax error or a limit, the rest of the file counts as one statement.
		if isCut := i == len(f.Statements)-1 && f.Broken; !isCut && lineEnd <= statement.End {
			end = statement.End
		} else if !isCut {
			i++
			start = statement.End
			keyword = ""
		}
	}
	from, known := f.lines.secretFrom[i]
	if !known {
		from = len(f.source)
		if keyword == "secret" || keyword == "value" || words.Closest(keyword, topLevelNames) == "secret" {
			from = start
		} else if match := secretStart.FindIndex(f.source[start:end]); match != nil {
			from = start + match[0]
		}
		f.lines.secretFrom[i] = from
	}
	return from
}
