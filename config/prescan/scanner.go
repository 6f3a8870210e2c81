package prescan

import (
	"bytes"
	"errors"

	"terrantula/config/value"
)

type frameKind uint8

const (
	inFile frameKind = iota
	inExpression
	inBlock
	inObject
	inObjectFor // a for expression in braces, in which a line break does not end the expression
	inParentheses
	inBrackets
	inQuotes
	inHeredoc
	inInterpolation
	inDirective
)

// frame is one construct that has been opened and not yet closed.
type frame struct {
	kind      frameKind
	depth     int
	operators int    // in the current expression and those around it
	pieces    int    // of a text
	marker    []byte // closes a heredoc
	started   bool   // a token has been seen in it
	midLine   bool   // a token has been seen on this line
	multiLine bool
	assigning bool // this line of a body has had its "="
}

func (f *frame) isBody() bool { return f.kind == inFile || f.kind == inBlock }

type scanner struct {
	source     []byte
	at         int
	frames     []frame
	current    Statement
	statements []Statement
	keyword    string // the latest keyword, so that consecutive blocks of one type share the string
	keywordAt  int
	tokens     int // in the current statement
	broken     bool
	exceeded   error
}

func (s *scanner) top() *frame { return &s.frames[len(s.frames)-1] }

func (s *scanner) parent() *frame { return &s.frames[len(s.frames)-2] }

func (s *scanner) peek(ahead int) byte {
	if s.at+ahead < len(s.source) {
		return s.source[s.at+ahead]
	}
	return 0
}

// lineEnd returns the offset after the next line break, or the end of the source.
func (s *scanner) lineEnd(from int) int {
	if i := bytes.IndexByte(s.source[from:], '\n'); i >= 0 {
		return from + i + 1
	}
	return len(s.source)
}

func (s *scanner) push(kind frameKind) {
	s.frames = append(s.frames, frame{kind: kind, depth: s.top().depth, operators: s.top().operators})
	if kind != inQuotes && kind != inHeredoc {
		s.nest(1)
	}
}

func (s *scanner) pop() { s.frames = s.frames[:len(s.frames)-1] }

func (s *scanner) closeIf(matches bool) {
	s.broken = !matches
	if !s.broken {
		s.pop()
	}
}

// token consumes one token outside templates.
func (s *scanner) token() {
	switch c := s.peek(0); {
	case c == ' ' || c == '\t' || c == '\r':
		s.at++
		return
	case c == '\n' || c == '#' || c == '/' && s.peek(1) == '/':
		s.at = s.lineEnd(s.at)
		s.lineBreak()
	case c == '/' && s.peek(1) == '*':
		s.blockComment()
	default:
		top := s.top()
		first, midLine := !top.started, top.midLine
		top.started, top.midLine = true, true
		switch {
		case isLetter(c):
			s.word(first, midLine)
		case isDigit(c):
			s.number()
		default:
			s.at++
			s.punctuation(c, midLine)
		}
	}
	s.tokens++
}

func (s *scanner) blockComment() {
	s.at += len("/*")
	if length := bytes.Index(s.source[s.at:], []byte("*/")); length >= 0 {
		s.at += length + len("*/")
	} else {
		s.broken = true
	}
}

func (s *scanner) lineBreak() {
	top := s.top()
	// Do not split before a stray byte order mark: at the start of a chunk, the parser would accept it as the
	// file's own.
	if top.kind == inFile && top.midLine && !bytes.HasPrefix(s.source[s.at:], byteOrderMark) {
		s.endStatement()
	}
	if top.isBody() || top.kind == inObject {
		s.endExpression()
	}
	top.midLine = false
	top.multiLine = true
	top.assigning = false
}

func (s *scanner) endExpression() {
	s.top().operators = 0
	if len(s.frames) > 1 {
		s.top().operators = s.parent().operators
	}
}

func (s *scanner) word(first, midLine bool) {
	start := s.at
	for c := s.peek(0); isLetter(c) || isDigit(c) || c == '-'; c = s.peek(0) {
		s.at++
	}
	switch word, top := s.source[start:s.at], s.top(); {
	case top.kind == inFile && !midLine:
		if string(word) != s.keyword {
			s.keyword = string(word)
		}
		s.current.Keyword, s.keywordAt = s.keyword, start
	case top.kind == inObject && first && string(word) == "for":
		top.kind = inObjectFor
	case top.kind == inDirective && first:
		s.directive(string(word))
	}
}

// number checks a literal's size, since converting a huge one takes minutes.
func (s *scanner) number() {
	start, hasExponent := s.at, false
	for {
		if c := s.peek(0); isDigit(c) || c == '.' {
			s.at++
		} else if c|' ' == 'e' && (isDigit(s.peek(1)) || (s.peek(1) == '+' || s.peek(1) == '-') && isDigit(s.peek(2))) {
			s.at, hasExponent = s.at+2, true
		} else {
			break
		}
	}
	if length := s.at - start; hasExponent || length > value.MaxDigits {
		_, err := value.Number(string(s.source[start:s.at]))
		if errors.Is(err, value.ErrNumberLimit) || length > value.MaxDigits+value.MaxExponent+len("0.") {
			s.exceeded = value.ErrNumberLimit
		}
	}
}

func (s *scanner) punctuation(c byte, midLine bool) {
	switch top := s.top(); c {
	case '"':
		s.push(inQuotes)
	case '(':
		s.push(inParentheses)
	case '[':
		s.countOperator() // an index nests the syntax tree as an operator does
		s.push(inBrackets)
	case '{':
		if top.isBody() && !top.assigning {
			s.push(inBlock)
		} else {
			s.push(inObject)
		}
	case ')':
		s.closeIf(top.kind == inParentheses)
	case ']':
		s.closeIf(top.kind == inBrackets)
	case '}':
		s.closeBrace(midLine)
	case ',':
		s.endExpression()
	case '=', '!', '<', '>', '&', '|':
		s.comparison(c)
	case '+', '-', '*', '/', '%', '?':
		s.countOperator()
	}
}

func (s *scanner) closeBrace(midLine bool) {
	switch top := s.top(); top.kind {
	case inBlock:
		// The parser skips a brace that shares its line with an argument, and would nest ever deeper.
		s.closeIf(!top.multiLine || !midLine)
	case inObject, inObjectFor, inInterpolation, inDirective:
		s.pop()
	default:
		s.broken = true
	}
}

// comparison consumes the tokens that may have a second character.
func (s *scanner) comparison(c byte) {
	switch next := s.peek(0); {
	case c == '<' && next == '<' && s.openHeredoc():
	case c == '=' && next != '=':
		s.top().assigning = true
	case next == '=' || next == c && (c == '&' || c == '|'):
		s.at++
		s.countOperator()
	default:
		s.countOperator()
	}
}

func isLetter(c byte) bool { return 'a' <= c|' ' && c|' ' <= 'z' || c == '_' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
