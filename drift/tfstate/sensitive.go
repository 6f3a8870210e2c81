package tfstate

import (
	"bytes"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"terrantula/config/value"
)

// maxSearchDepth leaves room for JSON text at the bottom of the deepest value.
// Whatever lies below it counts as sensitive.
const maxSearchDepth = 2 * value.MaxDepth

// scope is what the way to a value says about it.
type scope struct {
	declared *Marks // what the state marks here
	secrecy  secrecy
	wrapped  bool // dynamic values are still in their wrappers
	depth    int
}

func (s scope) member(key []byte) scope {
	if s.declared != nil {
		s.declared = s.declared.Child(value.Normalize(string(key)))
	}
	s.secrecy = max(s.secrecy, secrecyOfKey(key))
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

// marksOf returns what is sensitive in one attribute.
func (i *Instance) marksOf(f *field) *Marks {
	i.findSecrets()
	if !f.hasSecret && i.secrets.isEmpty() {
		return nil
	}
	return search{secrets: &i.secrets}.value(f.value, f.scope)
}

// findSecrets goes through every attribute once, because any of them may hold
// the original of a copy.
func (i *Instance) findSecrets() {
	if i.searched {
		return
	}
	i.searched = true
	top := scope{declared: i.content.declaredMarks(), wrapped: i.content.format == rawFormat}
	for at := range i.fields {
		if f := &i.fields[at]; !f.value.isEmpty() {
			f.scope = i.scopeOf(top, f.name)
			f.hasSecret = search{secrets: &i.secrets, gathering: true}.value(f.value, f.scope) != nil
		}
	}
	i.secrets.seal()
}

func (i *Instance) scopeOf(top scope, name []byte) scope {
	var nested []byte
	if i.content.format == flatFormat {
		name, nested, _ = bytes.Cut(name, []byte("."))
	}
	found := top.member(name)
	if isSecretAttribute(i.resource.typeName, name) {
		found.secrecy = wholeIsSecret
	}
	for len(nested) > 0 {
		name, nested, _ = bytes.Cut(nested, []byte("."))
		found = found.member(name)
	}
	return found
}

// search applies the rules for sensitive values to undecoded JSON. It first
// runs over an instance to gather the secrets, and then over an attribute to
// mark them and their copies.
type search struct {
	secrets   *secretSet
	gathering bool
}

func (s search) value(n node, in scope) *Marks {
	if in.wrapped && n.kind() == '{' {
		if inner, ok := unwrapDynamic(n); ok {
			n, in.wrapped = inner, false
		}
	}
	switch {
	case n.isEmpty():
		return nil
	case in.depth > maxSearchDepth:
		return &Marks{Whole: true}
	case in.declared != nil && (in.declared.isWhole() || !in.declared.fits(n)):
		in.declared, in.secrecy = nil, wholeIsSecret
	}
	whole := in.secrecy == wholeIsSecret
	if whole && !s.gathering {
		return &Marks{Whole: true}
	}
	var marks *Marks
	switch n.kind() {
	case '{':
		marks = s.object(n, in)
	case '[':
		marks = s.list(n, in)
	case '"':
		whole = s.text(n.text(), in.secrecy != notSecret, in.depth)
	case '0':
		whole = s.scalar(n, whole)
	}
	if whole {
		return &Marks{Whole: true}
	}
	return marks
}

func (s search) list(n node, in scope) (marks *Marks) {
	for index, element := range n.elements() {
		if child := s.value(element, in.element(index)); child != nil {
			marks = marks.with(strconv.Itoa(index), child)
		}
	}
	return marks
}

func (s search) object(n node, in scope) (marks *Marks) {
	var hasSecretKey, checkedPair, isPair bool
	for key, member := range n.members() {
		hasSecretKey = s.text(key, false, in.depth) || hasSecretKey
		inMember := in.member(key)
		if equalFold(key, "value") {
			if !checkedPair {
				checkedPair, isPair = true, isSecretPair(n)
			}
			if isPair {
				inMember.secrecy = max(inMember.secrecy, textIsSecret)
			}
		}
		if child := s.value(member, inMember); child != nil {
			marks = marks.with(value.Normalize(string(key)), child)
		}
	}
	if hasSecretKey {
		// A mark on the member alone would leave the key in sight.
		return &Marks{Whole: true}
	}
	return marks
}

// text reports whether text is sensitive, given whether its place makes it so.
func (s search) text(text []byte, secret bool, depth int) bool {
	for _, password := range urlPasswords(text) {
		secret = s.scalar(password, true)
	}
	if document, ok := embeddedJSON(text); ok && s.value(document, scope{depth: depth + 1}) != nil {
		secret = true
	}
	return s.scalar(text, secret || hasPrivateKey(text))
}

// scalar notes a secret, or tells whether something else is a copy of one.
func (s search) scalar(text []byte, secret bool) bool {
	if !s.gathering {
		return secret || s.secrets.isCopy(text)
	}
	if secret {
		s.secrets.add(text)
	}
	return secret
}

// embeddedJSON returns the object, list or string that text spells, if it does.
func embeddedJSON(text []byte) (node, bool) {
	text = text[skipSpace(text, 0):]
	if len(text) == 0 || text[0] != '{' && text[0] != '[' && text[0] != '"' {
		return nil, false
	}
	text = bytes.TrimSpace(text)
	return text, jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}
