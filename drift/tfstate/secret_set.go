package tfstate

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// The minimum lengths, in characters, at which a secret is recognised in other attributes. Shorter ones would match by
// chance.
const (
	minEqualCopy     = 8  // for a text that equals the secret
	minContainedCopy = 12 // for a text that contains it
)

// secretSet holds the secrets of one instance, to recognise their copies. A
// marked attribute can hold thousands, so they are searched in sorted order.
type secretSet struct {
	short, long [][]byte
	startsLong  [256]bool
}

// emptied returns an empty set that reuses the memory of s.
func (s *secretSet) emptied() secretSet { return secretSet{short: s.short[:0], long: s.long[:0]} }

func (s *secretSet) isEmpty() bool { return len(s.short) == 0 && len(s.long) == 0 }

func (s *secretSet) add(secret []byte) {
	secret = norm.NFC.Bytes(secret)
	switch length := utf8.RuneCount(secret); {
	case length >= minContainedCopy:
		s.long = append(s.long, secret)
		s.startsLong[secret[0]] = true
	case length >= minEqualCopy:
		s.short = append(s.short, secret)
	}
}

// sort prepares the set for searching. Call it after the last add and before the first isCopy.
func (s *secretSet) sort() {
	slices.SortFunc(s.short, bytes.Compare)
	slices.SortFunc(s.long, bytes.Compare)
	// Drop each secret that has another secret as its prefix, since the shorter one matches wherever it does. After
	// that, only one secret can be a prefix of a given text: the last one that sorts before the text.
	kept := s.long[:0]
	for _, secret := range s.long {
		if len(kept) == 0 || !bytes.HasPrefix(secret, kept[len(kept)-1]) {
			kept = append(kept, secret)
		}
	}
	s.long = kept
}

// isCopy reports whether text equals a short secret or contains a long one.
func (s *secretSet) isCopy(text []byte) bool {
	if len(text) < minEqualCopy {
		return false
	}
	text = norm.NFC.Bytes(text)
	if _, found := slices.BinarySearchFunc(s.short, text, bytes.Compare); found {
		return true
	}
	for ; len(text) >= minContainedCopy; text = text[1:] {
		if !s.startsLong[text[0]] {
			continue
		}
		at, found := slices.BinarySearchFunc(s.long, text, bytes.Compare)
		if found || at > 0 && bytes.HasPrefix(text, s.long[at-1]) {
			return true
		}
	}
	return false
}
