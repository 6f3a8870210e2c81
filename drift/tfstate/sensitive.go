package tfstate

import (
	"bytes"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"terrantula/config/value"
)

// maxSearchDepth allows for a string of embedded JSON inside the most deeply nested value. Anything deeper counts as
// sensitive.
const maxSearchDepth = 2 * value.MaxDepth

// scope is what is known about a value from the path that leads to it.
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

// findSecrets collects the secrets of all attributes, once. An attribute that was not asked for may hold a secret that
// another attribute copies.
func (i *Instance) findSecrets() {
	if i.searched {
		return
	}
	i.searched = true
	top := scope{declared: i.content.declaredMarks(), wrapped: i.content.format == rawFormat}
	for at := range i.fields {
		if f := &i.fields[at]; !f.value.isEmpty() {
			f.scope = i.scopeOf(top, f.name)
			f.hasSecret = search{secrets: &i.secrets, collecting: true}.value(f.value, f.scope) != nil
		}
	}
	i.secrets.sort()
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

// search applies the rules for sensitive values to undecoded JSON. It runs in two passes: over the whole instance to
// collect the secrets, and then over one attribute to mark the secrets and their copies.
type search struct {
	secrets    *secretSet
	collecting bool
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
	case in.declared != nil && (in.declared.isWhole() || !in.declared.appliesTo(n)):
		in.declared = nil
		in.secrecy = wholeIsSecret
	}
	whole := in.secrecy == wholeIsSecret
	if whole && !s.collecting {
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
				checkedPair = true
				isPair = isSecretPair(n)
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
		// Marking only the member's value would leave the secret key visible.
		return &Marks{Whole: true}
	}
	return marks
}

// text reports whether text is sensitive. The secret argument says that its key or a mark already makes it so.
func (s search) text(text []byte, secret bool, depth int) bool {
	for _, password := range urlPasswords(text) {
		secret = s.scalar(password, true)
	}
	if document, ok := embeddedJSON(text); ok && s.value(document, scope{depth: depth + 1}) != nil {
		secret = true
	}
	return s.scalar(text, secret || hasPrivateKey(text))
}

// scalar reports whether text is sensitive. The first pass adds secrets to the set, and the second also recognises
// copies of them.
func (s search) scalar(text []byte, secret bool) bool {
	if !s.collecting {
		return secret || s.secrets.isCopy(text)
	}
	if secret {
		s.secrets.add(text)
	}
	return secret
}

// embeddedJSON returns text as a node if it is a valid JSON object, list or string.
func embeddedJSON(text []byte) (node, bool) {
	text = text[skipSpace(text, 0):]
	if len(text) == 0 || text[0] != '{' && text[0] != '[' && text[0] != '"' {
		return nil, false
	}
	text = bytes.TrimSpace(text)
	return text, jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}
