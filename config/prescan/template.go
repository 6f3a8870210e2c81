package prescan

import (
	"bytes"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// quoted consumes quoted text, up to its end or its next ${ or %{.
func (s *scanner) quoted() {
	for s.at < len(s.source) {
		switch s.source[s.at] {
		case '"':
			s.at++
			s.pop()
			return
		case '\n':
			s.at++
			s.broken = true
			return
		case '\\':
			s.at++
			if s.at < len(s.source) && s.peek(0) != '\n' {
				s.at++
			}
		case '$', '%':
			if s.openSequence() {
				return
			}
		default:
			s.at++
		}
	}
}

// openSequence consumes a $ or %, and reports whether it opened a sequence.
func (s *scanner) openSequence() bool {
	s.countTextPiece()
	switch sign := s.peek(0); {
	case s.peek(1) == sign && s.peek(2) == '{':
		s.at += len("$${")
	case s.peek(1) == '{':
		s.at += len("${")
		if s.peek(0) == '~' {
			s.at++
		}
		if sign == '$' {
			s.push(inInterpolation)
		} else {
			s.push(inDirective)
		}
		return true
	default:
		s.at++
	}
	return false
}

// directive follows the nesting of %{ if } and %{ for } in the template around them.
func (s *scanner) directive(keyword string) {
	switch template, around := s.parent(), &s.frames[len(s.frames)-3]; keyword {
	case "if", "for":
		template.depth++
	case "endif", "endfor":
		template.depth = max(template.depth-1, around.depth)
	}
}

// openHeredoc is called at the second "<", and reports whether a heredoc starts here.
func (s *scanner) openHeredoc() bool {
	rest := bytes.TrimPrefix(s.source[s.at+1:], []byte("-"))
	length := bytes.IndexFunc(rest, func(r rune) bool {
		return r < utf8.RuneSelf && !isLetter(byte(r)) && !isDigit(byte(r)) && r != '-'
	})
	if length <= 0 {
		return false
	}
	marker := rest[:length]
	after := bytes.TrimPrefix(rest[length:], []byte("\r"))
	if !bytes.HasPrefix(after, []byte("\n")) || bytes.HasPrefix(marker, byteOrderMark) ||
		!hclsyntax.ValidIdentifier(string(marker)) {
		return false
	}
	s.at = s.lineEnd(s.at)
	s.push(inHeredoc)
	s.top().marker = marker
	return true
}

// heredocLine consumes a heredoc's line, up to its end or its next ${ or %{.
func (s *scanner) heredocLine() {
	start := s.at
	s.countTextPiece()
	for s.at < len(s.source) {
		switch s.source[s.at] {
		case '\n':
			if top := s.top(); !top.midLine && bytes.Equal(bytes.TrimSpace(s.source[start:s.at]), top.marker) {
				s.pop() // the line break belongs to the enclosing construct
			} else {
				top.midLine = false
				s.at++
			}
			return
		case '$', '%':
			s.top().midLine = true
			if s.openSequence() {
				return
			}
		default:
			s.at++
		}
	}
}
