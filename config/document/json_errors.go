package document

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"terrantula/config/kinds"
)

const (
	jsonSpace   = " \t\r\n"
	curlyQuotes = "“”„‘’"

	markdownFence = "```"
	fenceCause    = "this is a Markdown code fence, copied along with the text. Remove it, and the one that closes it"
)

var notJSONNumber = regexp.MustCompile(`^-?(?:NaN|Infinity)\b`)

// explainJSON turns the decoder's error into an Error with a line and column. The decoder's own text gives a byte
// offset, and may quote the input.
func explainJSON(text []byte, err error) *Error {
	offset := len(text)
	message := ""
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok && syntax.Err != nil {
		offset = min(int(syntax.ByteOffset), len(text))
		message = syntax.Err.Error()
	}
	at := startOfText.movedTo(text, offset).Position
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF):
		at = startOfText.movedTo(text, len(bytes.TrimRight(text, jsonSpace))).Position
		return errorAt(at, kinds.CodeSyntax,
			"the JSON ends before its quotes and brackets are closed. Check that the file is complete")
	case strings.Contains(message, "max depth"):
		return tooDeep(at)
	}
	before := bytes.TrimRight(text[:offset], jsonSpace)
	rest := text[offset:]
	if bytes.HasSuffix(before, []byte(",")) && startsWithAny(rest, "]}") {
		at = startOfText.movedTo(text, len(before)-1).Position
		rest = text[len(before)-1:]
	}
	return errorAt(at, kinds.CodeSyntax, "%s", jsonCause(rest, message))
}

// explainJSONTail returns the error for text that follows a complete JSON value.
func explainJSONTail(text []byte, end int) *Error {
	rest := bytes.TrimLeft(text[end:], jsonSpace)
	cause := "more text follows the end of the JSON. Put several documents in one list: [{...}, {...}]"
	if !startsWithAny(rest, `{[,"`) {
		cause = jsonCause(rest, "more text follows its end")
	}
	return errorAt(startOfText.movedTo(text, len(text)-len(rest)).Position, kinds.CodeSyntax, "%s", cause)
}

// quotedInput matches the character or escape that the decoder's message quotes from the input. It is removed,
// because it may be part of a secret. What the decoder expected comes later, in parentheses, and is kept.
var quotedInput = regexp.MustCompile("^([^'\"`(]*) (?:'(?:\\\\.|[^'])*'|\"(?:\\\\.|[^\"])*\"|`[^`]*`)")

// jsonCause explains the common mistakes, given the text from the error on and the decoder's message. For any
// other mistake it returns that message.
func jsonCause(rest []byte, message string) string {
	first, _ := utf8.DecodeRune(rest)
	switch {
	case first < ' ' && strings.Contains(message, "in string"):
		return `JSON text cannot hold a line break, a tab or another control character. Close the quote, ` +
			`or write \n or \t`
	case first == ',' && startsWithAny(bytes.TrimLeft(rest[1:], jsonSpace), "]}"):
		return "JSON allows no trailing comma before a closing bracket. Remove it"
	case first == '/' || first == '#':
		return "JSON has no comments. Remove this one, or write the file as YAML"
	case strings.ContainsRune(curlyQuotes, first):
		return `this is a curly (smart) quote, as word processors write them. Use straight double quotes (")`
	case bytes.HasPrefix(rest, []byte(markdownFence)):
		return fenceCause
	case notJSONNumber.Match(rest):
		return "JSON has no NaN or infinity. Write a finite number, or null"
	case first == '\'':
		return `JSON has no single quotes. Use double quotes (")`
	case first > unicode.MaxASCII && (unicode.IsSpace(first) || !unicode.IsGraphic(first)):
		return "there is an invisible character here, such as a no-break space. Use plain spaces"
	case strings.Contains(message, "expecting ','") && strings.ContainsRune(`"{[`, first):
		return "a comma or a closing bracket is missing before this"
	}
	return "this is not valid JSON: " + quotedInput.ReplaceAllString(message, "$1")
}

func startsWithAny(text []byte, characters string) bool {
	return len(text) > 0 && strings.IndexByte(characters, text[0]) >= 0
}
