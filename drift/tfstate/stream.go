package tfstate

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// stream reads the outer levels of a state token by token, because they may be too large to hold in memory.
type stream struct{ *jsontext.Decoder }

// structuralKeys may not be repeated in an object, because the first value has already been used by the time the
// second is read.
var structuralKeys = []string{
	"version", "format_version", "resources", "instances", "module", "mode", "type", "name",
	"values", "root_module", "child_modules", "address",
}

// eachMember reads an object, or null. The callback must read the member's value.
func (s stream) eachMember(what string, read func(key string) error) error {
	var seen uint // a bit for each of structuralKeys
	return s.each('{', '}', what, "an object", func() error {
		token, err := s.ReadToken()
		if err != nil {
			return err
		}
		key := token.String()
		if at := slices.Index(structuralKeys, key); at >= 0 {
			if seen&(1<<at) != 0 {
				return s.malformed(what + ` has "` + key + `" twice`)
			}
			seen |= 1 << at
		}
		return read(key)
	})
}

// eachElement reads a list, or null. The callback must read the element.
func (s stream) eachElement(what string, read func() error) error {
	return s.each('[', ']', what, "a list", read)
}

func (s stream) each(begin, end jsontext.Kind, what, shape string, read func() error) error {
	token, err := s.ReadToken()
	switch {
	case err != nil || token.Kind() == 'n':
		return err
	case token.Kind() != begin:
		return s.malformed(what + " is not " + shape)
	}
	for s.PeekKind() != end {
		if err := read(); err != nil {
			return err
		}
	}
	_, err = s.ReadToken()
	return err
}

// readNode returns the next value, which is valid until the next read.
func (s stream) readNode() (node, error) {
	value, err := s.ReadValue()
	return node(value), err
}

func (s stream) readCopy() (node, error) {
	value, err := s.readNode()
	return bytes.Clone(value), err
}

// readText returns the value of the key, which must be text or null.
func (s stream) readText(key string) (string, error) {
	value, err := s.readNode()
	if err == nil && !value.isOrNull('"') {
		err = s.malformed(`"` + key + `" is not text`)
	}
	return string(value.text()), err
}

// expectEnd checks that only white space is left. It bypasses the decoder, which would keep all of that white space in
// memory.
func (s stream) expectEnd(rest io.Reader) error {
	_, err := io.Copy(whiteSpaceOnly{s.InputOffset()}, io.MultiReader(bytes.NewReader(s.UnreadBuffer()), rest))
	return err
}

type whiteSpaceOnly struct{ stateEnd int64 }

func (w whiteSpaceOnly) Write(text []byte) (int, error) {
	switch at := skipSpace(text, 0); {
	case at == len(text):
		return len(text), nil
	case text[at] == '{':
		return 0, fmt.Errorf("there are several JSON documents, of which the first ends at byte %d; "+
			"put each state in a file of its own", w.stateEnd)
	}
	return 0, fmt.Errorf("more text follows the state, which ends at byte %d", w.stateEnd)
}

func (s stream) malformed(problem string) error {
	return malformedError{s.InputOffset(), problem}
}

// malformedError is for valid JSON that has the wrong structure.
type malformedError struct {
	offset  int64
	problem string
}

func (e malformedError) Error() string {
	return fmt.Sprintf("the state is malformed before byte %d: %s", e.offset, e.problem)
}

// explainSyntax rewords the decoder's errors, because they quote keys and characters of the state.
func explainSyntax(err error) error {
	if input, ok := errors.AsType[inputError](err); ok {
		return input.error
	}
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errCutOff
	case errors.Is(err, io.EOF):
		return errEmpty
	case !isSyntax:
		return err
	}
	return fmt.Errorf("the state is not valid JSON at byte %d", syntax.ByteOffset)
}
