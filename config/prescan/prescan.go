// Package prescan makes one cheap pass over HCL source before the real parser sees it. The parser is recursive,
// and a Go program cannot recover from a stack overflow, so the limits are checked here. The same pass finds where
// top-level blocks end, which lets a large file be parsed a piece at a time.
package prescan

import (
	"bytes"
	"errors"
	"fmt"

	"terrantula/config/value"
)

const (
	// maxOperators is the number of operators that one expression may chain.
	maxOperators = 1000
	// maxTokens is the limit for one top-level block. The parser takes about 400 bytes for each token.
	maxTokens     = 1_000_000
	maxBlockBytes = 4 << 20
	// maxTextPieces bounds the parser's joining of a text's pieces, which takes quadratic time.
	maxTextPieces = 20_000
)

// ErrBlockTooLarge is returned for a block whose source exceeds the limit.
var ErrBlockTooLarge = errors.New("the limit for one block is 4 MiB, and 1,000,000 words, signs and lines; split it, " +
	"or move its data to a file for csvdecode or jsondecode")

var errTextPieces = errors.New(
	"the limit for one text is 20,000 lines and $ or % signs; put it in a file, and read that with file")

// unclosedBytes is how much of an unclosed block is given to the parser, so that it can report the error.
const unclosedBytes = 1 << 20

var (
	errOperators  = fmt.Errorf("the limit for one expression is %d chained operators", maxOperators)
	byteOrderMark = []byte("\uFEFF")
)

// Statement is a top-level block or argument, with the comments and blank lines
// before it. Each starts at the start of a line, where the one before it ends.
type Statement struct {
	Start, End int    // byte offsets
	Line       int    // of Start
	Keyword    string // its first word, if any
}

// Outline is the top level of a file.
type Outline struct {
	Statements []Statement
	// Broken means that the last statement has a syntax error after which the nesting is unknown. The statement
	// ends at the error, and the rest of the file must not be parsed.
	Broken bool
}

// LimitError is a limit that the source exceeds.
type LimitError struct {
	Line int
	Err  error
}

// Error names the limit.
func (e *LimitError) Error() string { return e.Err.Error() }

// File outlines a file of valid UTF-8. Past a limit, the outline holds the
// statements before the offending one.
func File(source []byte) (Outline, *LimitError) {
	s := scanner{source: source, frames: []frame{{kind: inFile}}, current: Statement{Line: 1}}
	if err := s.run(); err != nil {
		return Outline{Statements: s.statements}, err
	}
	if !s.broken && len(s.frames) > 1 {
		s.broken = true
		s.at = s.lineEnd(min(s.current.Start+unclosedBytes, len(source)))
		if s.at-s.current.Start < 2*unclosedBytes { // the rest of the file was counted as well
			s.tokens = 0
		}
	}
	if s.at > s.current.Start {
		s.endStatement()
	}
	if s.exceeded != nil {
		return Outline{Statements: s.statements}, s.limitError()
	}
	return Outline{Statements: s.statements, Broken: s.broken}, nil
}

// Expression checks a lone expression, and returns the part of it that is safe
// to parse: all of it, unless that part already has a syntax error.
func Expression(source []byte) ([]byte, *LimitError) {
	s := scanner{source: source, frames: []frame{{kind: inExpression}}}
	err := s.run()
	return source[:s.at], err
}

func (s *scanner) run() *LimitError {
	for s.at < len(s.source) && !s.broken && s.exceeded == nil {
		switch s.top().kind {
		case inQuotes:
			s.quoted()
		case inHeredoc:
			s.heredocLine()
		default:
			s.token()
		}
	}
	return s.limitError()
}

func (s *scanner) limitError() *LimitError {
	if s.exceeded == nil {
		return nil
	}
	return &LimitError{Line: 1 + bytes.Count(s.source[:s.at], []byte("\n")), Err: s.exceeded}
}

func (s *scanner) endStatement() {
	if start := max(s.current.Start, s.keywordAt); s.tokens > maxTokens || s.at-start > maxBlockBytes {
		s.at, s.exceeded = start, ErrBlockTooLarge
		return
	}
	s.tokens = 0
	s.current.End = s.at
	s.statements = append(s.statements, s.current)
	s.current = Statement{Start: s.at, Line: s.current.Line + bytes.Count(s.source[s.current.Start:s.at], []byte("\n"))}
}

func (s *scanner) nest(levels int) {
	s.top().depth += levels
	if s.top().depth > value.MaxDepth {
		s.exceeded = value.ErrTooDeep
	}
}

// countTextPiece counts a point at which the parser splits a string or heredoc.
func (s *scanner) countTextPiece() {
	s.tokens++
	s.top().pieces++
	if s.top().pieces > maxTextPieces {
		s.exceeded = errTextPieces
	}
}

func (s *scanner) countOperator() {
	s.top().operators++
	if s.top().operators > maxOperators {
		s.exceeded = errOperators
	}
}
