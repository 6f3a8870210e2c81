package tfstate

import (
	"bytes"
	"strconv"

	"terrantula/config/value"
)

// maxSearchDepth allows for a string of embedded JSON inside the most deeply nested value. Anything deeper counts as
// sensitive.
const maxSearchDepth = 2 * value.MaxDepth

// secrecy says how much of a value is secret, judging by the path that leads to it.
type secrecy uint8

const (
	undecided    secrecy = iota
	exempt               // it is in or under one of notSecrets
	textIsSecret         // numbers, bools and references are not
	allButBoolIsSecret
	allIsSecret
)

// scope is what is known about a value from the path that leads to it.
type scope struct {
	place
	declared *Marks // what the state marks here
	secrecy  secrecy
	wrapped  bool // dynamic values are still in their wrappers
	depth    int
}

func (s scope) member(key []byte, isText bool) scope {
	if s.declared != nil {
		s.declared = s.declared.Child(value.Normalize(string(key)))
	}
	if s.secrecy < allButBoolIsSecret {
		switch found := s.meaningOf(key); {
		case found == secretValue:
			s.secrecy = allButBoolIsSecret
		case found == notSecret:
			s.secrecy = exempt
		case found == secretName && s.secrecy == undecided:
			s.secrecy = textIsSecret
		case found == description && isText:
			s.secrecy = undecided
		}
	}
	s.place = s.under(key)
	s.depth++
	return s
}

func (s scope) element(index int) scope {
	if s.declared != nil {
		s.declared = s.declared.Child(strconv.Itoa(index))
	}
	s.depth++
	return s
}

// inText returns the scope of a document that a text holds. Its own keys say which of its parts are the secrets.
func (s scope) inText() scope { return scope{place: s.under(nil), depth: s.depth + 1} }

// hides reports whether the path alone makes a text secret.
func (s scope) hides(text []byte) bool {
	return len(text) > 0 && (s.secrecy > textIsSecret || s.secrecy == textIsSecret && !referencePattern().Match(text))
}

// secretSearch applies the state's marks and the tables to undecoded JSON. It does not look for copies.
type secretSearch struct {
	found func(secret []byte)
}

// attributes returns what is sensitive in an instance, by attribute.
func (s secretSearch) attributes(i *Instance) (marks *Marks) {
	top := i.topScope()
	top.declared = i.content.declaredMarks().withEchoes(i.Type)
	i.split()
	for _, f := range i.fields {
		if f.value.isEmpty() {
			continue
		}
		in, name := top, f.name
		for i.content.format == flatFormat && bytes.IndexByte(name, '.') >= 0 {
			var step []byte
			step, name, _ = bytes.Cut(name, []byte("."))
			in = in.member(step, false)
		}
		if child := s.value(f.value, in.member(name, f.value.kind() == '"')); child != nil {
			marks = marks.with(string(f.name), top.widen(f.name, f.value, child))
		}
	}
	return marks
}

// widen returns the marks of a member that holds a secret. They cover all of it if it is a bag.
func (p place) widen(key []byte, member node, marks *Marks) *Marks {
	if !marks.Whole && p.isBag(key, member) {
		return &Marks{Whole: true}
	}
	return marks
}

func (s secretSearch) value(n node, in scope) *Marks {
	n, in.wrapped = unwrap(n, in.wrapped)
	switch {
	case n.isEmpty():
		return nil
	case in.depth > maxSearchDepth:
		return &Marks{Whole: true}
	case in.declared != nil && (in.declared.isWhole() || !in.declared.appliesTo(n)):
		in.declared = nil
		in.secrecy = allIsSecret
	}
	whole := in.secrecy >= allButBoolIsSecret
	var marks *Marks
	switch n.kind() {
	case '{':
		marks = s.object(n, in)
	case '[':
		marks = s.list(n, in)
	case '"':
		whole = s.text(n.text(), in)
	case '0':
		s.note(n, whole)
	default:
		whole = in.secrecy == allIsSecret
	}
	if whole {
		return &Marks{Whole: true}
	}
	return marks
}

func (s secretSearch) list(n node, in scope) (marks *Marks) {
	var previous node
	for index, element := range n.elements() {
		inElement := in.element(index)
		if bytes.HasPrefix(previous, []byte(`"-`)) && takesSecret(previous.text(), element.text(), in.inText()) {
			inElement.secrecy = max(inElement.secrecy, textIsSecret)
		}
		if child := s.value(element, inElement); child != nil {
			marks = marks.with(strconv.Itoa(index), child)
		}
		previous = element
	}
	return marks
}

func (s secretSearch) object(n node, in scope) (marks *Marks) {
	var hasSecretKey bool
	var siblings *siblingFacts // read only for the few keys whose meaning depends on them
	for key, member := range n.members() {
		if !isPlainName(key) && s.text(key, in.inText()) {
			hasSecretKey = true
		}
		if member.isEmpty() {
			continue
		}
		inMember := in.member(key, member.kind() == '"')
		if dependsOnSiblings(key) {
			if siblings == nil {
				siblings = siblingsIn(n, in.place)
			}
			inMember.secrecy = max(inMember.secrecy, siblings.secrecyOf(key))
		}
		if child := s.value(member, inMember); child != nil {
			marks = marks.with(value.Normalize(string(key)), in.widen(key, member, child))
		}
	}
	if hasSecretKey {
		// Marking only the member's value would leave the secret key visible.
		return &Marks{Whole: true}
	}
	return marks
}

// text reports whether text is a secret or holds one.
func (s secretSearch) text(text []byte, in scope) bool {
	var holdsSecret bool
	if document, ok := embeddedJSON(text); ok {
		holdsSecret = s.value(document, in.inText()) != nil
	} else if bytes.IndexByte(text, ':') >= 0 || bytes.IndexByte(text, '=') >= 0 {
		for _, part := range secretsInText(text, in.inText()) {
			holdsSecret = s.note(part, true)
		}
	}
	for _, part := range append(flagSecrets(text, in), formSecrets(text)...) {
		holdsSecret = s.note(part, true)
	}
	return s.note(text, holdsSecret || in.hides(text) || hasPrivateKey(text))
}

// note passes on text if it is a secret, and returns isSecret.
func (s secretSearch) note(text []byte, isSecret bool) bool {
	if isSecret {
		s.found(text)
	}
	return isSecret
}
