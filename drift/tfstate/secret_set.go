package tfstate

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Shorter secrets than these, in characters, would match by chance.
const (
	minEqualCopy     = 8
	minContainedCopy = 12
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

// seal must come between the last add and the first isCopy.
func (s *secretSet) seal() {
	slices.SortFunc(s.short, bytes.Compare)
	slices.SortFunc(s.long, bytes.Compare)
	// A secret that begins with another one adds nothing. Without those, the
	// only secret that a text can begin with is the last that sorts before it.
	kept := s.long[:0]
	for _, secret := range s.long {
		if len(kept) == 0 || !bytes.HasPrefix(secret, kept[len(kept)-1]) {
			kept = append(kept, secret)
		}
	}
	s.long = kept
}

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
