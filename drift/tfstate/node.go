package tfstate

import (
	"bytes"
	"iter"

	"github.com/go-json-experiment/json/jsontext"
)

// node is the text of one JSON value, without surrounding white space. jsontext has already validated it, so it can be
// taken apart in place without checks or allocation. A nil node means that the value is absent, and reads as null.
type node []byte

// kind is as in jsontext: one of n, f, t, ", 0, { and [.
func (n node) kind() byte {
	switch {
	case len(n) == 0:
		return 'n'
	case n[0] == '-' || isDigit(n[0]):
		return '0'
	}
	return n[0]
}

func (n node) isOrNull(kind byte) bool { return n.kind() == kind || n.kind() == 'n' }

// isEmpty reports whether n is null, "", [] or {}.
func (n node) isEmpty() bool {
	switch n.kind() {
	case '"':
		return len(n) == 2
	case '[', '{':
		return skipSpace(n, 1) == len(n)-1
	}
	return n.kind() == 'n'
}

// text returns the content of a string, often in place, and nil for another kind.
func (n node) text() []byte {
	if n.kind() != '"' {
		return nil
	}
	if bytes.IndexByte(n, '\\') < 0 {
		return n[1 : len(n)-1]
	}
	// The only possible error is a lone surrogate, which AppendUnquote still writes, as U+FFFD.
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(n)), []byte(n))
	return text
}

// members yields an object's keys and values, and nothing for another kind.
func (n node) members() iter.Seq2[[]byte, node] {
	return func(yield func([]byte, node) bool) {
		if n.kind() != '{' {
			return
		}
		for at := skipSpace(n, 1); n[at] != '}'; {
			keyEnd := stringEnd(n, at)
			start := skipSeparator(n, keyEnd)
			end := valueEnd(n, start)
			if !yield(n[at:keyEnd].text(), n[start:end]) {
				return
			}
			at = skipSeparator(n, end)
		}
	}
}

// elements yields a list's elements, and nothing for another kind.
func (n node) elements() iter.Seq2[int, node] {
	return func(yield func(int, node) bool) {
		if n.kind() != '[' {
			return
		}
		for index, at := 0, skipSpace(n, 1); n[at] != ']'; index++ {
			end := valueEnd(n, at)
			if !yield(index, n[at:end]) {
				return
			}
			at = skipSeparator(n, end)
		}
	}
}

// get returns an object's member, or nil.
func (n node) get(name string) (found node) {
	for key, value := range n.members() {
		if string(key) == name {
			found = value
		}
	}
	return found
}

// appendKey starts a member of an object that is not closed yet.
func appendKey(object, key []byte) []byte {
	if object[len(object)-1] != '{' {
		object = append(object, ',')
	}
	object, _ = jsontext.AppendQuote(object, key) // the decoder has checked that it is UTF-8
	return append(object, ':')
}

// appendCompact appends n without white space.
func appendCompact(out []byte, n node) []byte {
	for at := 0; at < len(n); {
		end := at + 1
		if n[at] == '"' {
			end = stringEnd(n, at)
		}
		out = append(out, n[at:end]...)
		at = skipSpace(n, end)
	}
	return out
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r') }

func skipSpace(text []byte, at int) int {
	for at < len(text) && isSpace(text[at]) {
		at++
	}
	return at
}

func skipSeparator(text []byte, at int) int {
	for text[at] <= ' ' || text[at] == ',' || text[at] == ':' {
		at++
	}
	return at
}

// stringEnd returns the offset after the string that opens at start.
func stringEnd(text []byte, start int) int {
	for at := start + 1; ; at++ {
		at += bytes.IndexByte(text[at:], '"')
		before := at - 1
		for text[before] == '\\' {
			before--
		}
		if backslashes := at - 1 - before; backslashes%2 == 0 {
			return at + 1
		}
	}
}

// valueEnd returns the offset after the member or element that begins at start.
func valueEnd(text []byte, start int) int {
	switch text[start] {
	case '"':
		return stringEnd(text, start)
	case '{', '[':
		return containerEnd(text, start)
	}
	at := start
	for text[at] > ' ' && text[at] != ',' && text[at] != '}' && text[at] != ']' {
		at++
	}
	return at
}

var isStructural = [256]bool{'"': true, '{': true, '}': true, '[': true, ']': true}

func containerEnd(text []byte, at int) int {
	for depth := 0; ; {
		for !isStructural[text[at]] {
			at++
		}
		switch text[at] {
		case '"':
			at = stringEnd(text, at)
		case '{', '[':
			depth++
			at++
		default:
			at++
			depth--
			if depth == 0 {
				return at
			}
		}
	}
}
