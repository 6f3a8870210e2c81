package tfstate

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// meaning is what the tables say of a name.
type meaning uint8

const (
	unknownName meaning = iota
	secretValue
	notSecret
	secretName
	encoding
	description
	bag
	mapBag
)

// place is where a key is.
type place struct {
	resourceType string
	parent       []byte // the nearest key above it
	isTop        bool   // it is a top-level attribute
}

func (p place) under(key []byte) place { return place{resourceType: p.resourceType, parent: key} }

// meaningOf returns what a key says about the secrecy of its value.
func (p place) meaningOf(key []byte) meaning {
	found, start := secrecyRules.find(p, key)
	if found != encoding {
		return found
	}
	for found == encoding {
		key = key[:start]
		found, start = secrecyRules.find(p, key)
	}
	if found == secretName || found == secretValue {
		return found
	}
	return unknownName
}

func (p place) isBag(key []byte, member node) bool {
	found, _ := bagRules.find(p, key)
	return found == bag || found == mapBag && member.kind() == '{'
}

var (
	secrecyRules = new(ruleIndex).add(secretValue, secretValues).add(notSecret, notSecrets).
			add(secretName, secretNames).add(encoding, encodings).add(description, descriptions)
	bagRules = new(ruleIndex).add(bag, bags).add(mapBag, mapBags)
)

// rule is a row, compiled.
type rule struct {
	meaning meaning
	types   []string
	name    namePattern
	parent  *namePattern
	topOnly bool
}

// ruleIndex finds rules quickly, because every key of a state is looked up.
type ruleIndex struct {
	byStart []*rule          // those whose name ends in "*", which come first
	byEnd   [1 << 10][]*rule // the others, by endOf
}

// endOf returns a number for the last two letters of a name that does not end in a separator.
func endOf(name []byte) int {
	end := int(name[len(name)-1] % 32) // the same for both cases of a letter
	for at := len(name) - 2; at >= 0; at-- {
		if !isSeparator(name[at]) {
			return end*32 + int(name[at]%32)
		}
	}
	return end * 32
}

func (index *ruleIndex) add(m meaning, rows []row) *ruleIndex {
	for _, row := range rows {
		parent, name := path.Split(row.name)
		r := &rule{meaning: m, types: strings.Fields(row.types), name: parseNamePattern(name), topOnly: parent == "/"}
		if len(parent) > 1 {
			r.parent = new(parseNamePattern(strings.TrimSuffix(parent, "/")))
		}
		if r.name.anyEnd {
			index.byStart = append(index.byStart, r)
			continue
		}
		first, last := endOf([]byte(r.name.letters)), endOf([]byte(r.name.letters))
		if len(r.name.letters) == 1 { // any letter may come before it
			last += 31
		}
		for end := first; end <= last; end++ {
			index.byEnd[end] = append(index.byEnd[end], r)
		}
	}
	return index
}

// find returns the meaning of the first rule that matches, and where in the key the match starts.
func (index *ruleIndex) find(p place, key []byte) (_ meaning, start int) {
	key = trimNumber(key)
	if len(key) == 0 {
		return unknownName, 0
	}
	for _, r := range index.byStart {
		if lower(key[0]) == r.name.letters[0] && r.name.starts(key) && r.holdsAt(p) {
			return r.meaning, 0
		}
	}
	for _, r := range index.byEnd[endOf(key)] {
		if start := r.name.find(key); start >= 0 && r.holdsAt(p) {
			return r.meaning, start
		}
	}
	return unknownName, 0
}

func (r *rule) holdsAt(p place) bool {
	if r.topOnly && !p.isTop || r.parent != nil && r.parent.find(trimNumber(p.parent)) < 0 {
		return false
	}
	return slices.ContainsFunc(r.types, func(pattern string) bool {
		matches, _ := path.Match(pattern, p.resourceType) // a test checks the patterns
		return matches || pattern == "*"
	})
}

// namePattern is the name of a row.
type namePattern struct {
	letters                     string // in lower case, without separators
	anyStart, wordStart, anyEnd bool
}

func parseNamePattern(text string) namePattern {
	return namePattern{
		letters:  strings.ReplaceAll(string(trimNumber([]byte(strings.Trim(text, "*")))), "_", ""),
		anyStart: strings.HasPrefix(text, "*"), wordStart: strings.HasPrefix(text, "*_"),
		anyEnd: strings.HasSuffix(text, "*"),
	}
}

// find returns the offset at which the pattern's letters start in a key, or -1 if the key does not match.
func (n *namePattern) find(key []byte) int {
	start := len(key)
	for left := len(n.letters); left > 0; {
		start--
		switch {
		case start < 0:
			return -1
		case lower(key[start]) == n.letters[left-1]:
			left--
		case !isSeparator(key[start]):
			return -1
		}
	}
	if n.wordStart && !startsWord(key, start) {
		return -1
	}
	if !n.anyStart && slices.ContainsFunc(key[:start], func(c byte) bool { return !isSeparator(c) }) {
		return -1
	}
	return start
}

// starts reports whether the pattern's letters are the first words of a key.
func (n *namePattern) starts(key []byte) bool {
	at := 0
	for matched := 0; matched < len(n.letters); at++ {
		switch {
		case at == len(key):
			return false
		case lower(key[at]) == n.letters[matched]:
			matched++
		case !isSeparator(key[at]):
			return false
		}
	}
	return at == len(key) || isSeparator(key[at]) || startsWord(key, at)
}

// startsWord reports whether a word starts at an offset, as "pass" does in db_pass and dbPass, but not in bypass.
func startsWord(key []byte, at int) bool {
	return at == 0 || !isLowerLetter(lower(key[at-1])) || isLowerLetter(key[at-1]) && !isLowerLetter(key[at])
}

// trimNumber removes the end of a key such as PASSWORD_2.
func trimNumber(key []byte) []byte {
	for len(key) > 0 && (isDigit(key[len(key)-1]) || isSeparator(key[len(key)-1])) {
		key = key[:len(key)-1]
	}
	return key
}

func isSeparator(c byte) bool { return c == '_' || c == '-' || c == '.' || c == ' ' }

func isLowerLetter(c byte) bool { return 'a' <= c && c <= 'z' }

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}

var referencePattern = sync.OnceValue(func() *regexp.Regexp {
	patterns := make([]string, len(references))
	for i, reference := range references {
		patterns[i] = reference.pattern
	}
	return regexp.MustCompile("^(?:" + strings.Join(patterns, "|") + ")$")
})
