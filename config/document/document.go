// Package document reads YAML and JSON into values with their positions. It streams, so that a long file never
// exists as one syntax tree.
package document

import (
	"bytes"
	"context"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"terrantula/config/kinds"
	"terrantula/config/value"
)

// Format is a syntax for documents.
type Format string

// The formats.
const (
	YAML Format = "yaml"
	JSON Format = "json"
)

// Position is a place in a text. Lines and columns count from 1, columns in characters.
type Position struct{ Line, Column int }

// Document is a top-level value of a text, or an element of a top-level list.
//
// A request's lists may be as long as the file, so each of their elements is delivered as a Document of its own.
// The request itself is delivered after them, with those lists empty.
type Document struct {
	Position
	Value value.Value
	List  string // "items", "deletions" or "moves" for an element of one
	// Problem is the first error in a document that does parse, such as a repeated key. If it is set, Value is
	// only good for deciding what kind of document this is.
	Problem *Error
	// Warning describes something that is valid but probably a mistake.
	Warning *Error
	// Tree computes the positions of the document's parts. It must not be called after the visit function returns.
	// Holding on to it keeps the document's syntax tree in memory.
	Tree func() *Node
}

func isRequestList(key string) bool { return key == "items" || key == "deletions" || key == "moves" }

// Read visits the documents of a UTF-8 text in order, on the calling goroutine.
// The error is the context's, or an *Error that makes the whole text unusable.
func Read(ctx context.Context, text []byte, format Format, visit func(Document)) error {
	if format.of(text) == JSON {
		return readJSON(ctx, text, visit)
	}
	return readYAML(ctx, text, pieceBytes, visit)
}

// of returns the format to parse text with. YAML that is also valid JSON is parsed as JSON, which can be streamed.
func (f Format) of(text []byte) Format {
	text = bytes.TrimSpace(text)
	if f == YAML && len(text) > 0 && (text[0] == '{' || text[0] == '[') &&
		jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)) {
		return JSON
	}
	return f
}

// Error is an error at a position. It never quotes a value, because the value may be a secret.
type Error struct {
	Position
	Code  kinds.Code
	Cause string // includes the remedy, and has no final full stop
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

func errorAt(at Position, code kinds.Code, cause string, args ...any) *Error {
	return &Error{Position: at, Code: code, Cause: fmt.Sprintf(cause, args...)}
}

func tooDeep(at Position) *Error {
	return errorAt(at, kinds.CodeLimit, "%v. Flatten the value", value.ErrTooDeep)
}

func tooLarge(at Position) *Error {
	return errorAt(at, kinds.CodeLimit,
		"the limit for one item is 1 MiB, with any aliases expanded. Keep large documents elsewhere and store a link")
}

func numberTooLarge(at Position) *Error {
	return errorAt(at, kinds.CodeLimit, "%v. If this is text, quote it", value.ErrNumberLimit)
}

func repeatedKey(key string, first, again Position) *Error {
	return errorAt(again, kinds.CodeDuplicate,
		"the key %s is already set on line %d. Remove one of them, or start a new document between them",
		value.Brief(value.Text(key)), first.Line)
}

// findRepeat returns the indexes of the first two members that have the same key.
func findRepeat(members []value.Member) (first, again int, found bool) {
	seen := make(map[string]int, len(members))
	for i, member := range members {
		key := value.Normalize(member.Key)
		if first, found := seen[key]; found {
			return first, i, true
		}
		seen[key] = i
	}
	return 0, 0, false
}
