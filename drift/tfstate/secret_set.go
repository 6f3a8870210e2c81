package tfstate

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"slices"
)

// The minimum lengths, in characters, at which a secret is recognised elsewhere. Shorter ones would match by chance.
const (
	minEqualCopy     = 8  // for a text of the same instance that equals the secret
	minContainedCopy = 12 // for a text anywhere in the state that contains it
)

// digest stands for a text. It never leaves the process.
type digest uint64

var digestSeed = maphash.MakeSeed()

func digestOf(text []byte) digest { return digest(maphash.Bytes(digestSeed, text)) }

func hasDigest(sorted []digest, d digest) bool {
	_, found := slices.BinarySearch(sorted, d)
	return found
}

// secretSet finds the secrets of a state inside other texts.
//
// Most of a state can be secret, so the set keeps a few hashes of each secret in place of its text. A search hashes
// the 12 bytes at each offset of a text, and a bit filter rejects nearly all offsets. At the others it tries each
// length that a secret with that start has: first by the last 8 bytes, in the same filter, and then by the digest.
type secretSet struct {
	entries []secretEntry

	// finish sets these, and leaves one entry for each start and length.
	digests []digest
	filter  []uint64
	shift   int
}

type secretEntry struct {
	start, ends uint64 // hashStart and hashEnds
	length      int
	digest      digest
}

const hashMultiplier = 0x9e3779b97f4a7c15

func hashStart(text []byte) uint64 {
	first, second := binary.LittleEndian.Uint64(text), binary.LittleEndian.Uint64(text[minContainedCopy-8:])
	return (bits.RotateLeft64(first*hashMultiplier, 32) ^ second) * hashMultiplier
}

func hashEnds(start uint64, text []byte) uint64 {
	return (start + uint64(len(text)) ^ binary.LittleEndian.Uint64(text[len(text)-8:])) * hashMultiplier
}

// add takes a secret of at least minContainedCopy bytes.
func (s *secretSet) add(secret []byte, d digest) {
	start := hashStart(secret)
	s.entries = append(s.entries, secretEntry{start, hashEnds(start, secret), len(secret), d})
}

// finish prepares the set for searching, without the secrets whose digests are among the sorted exceptions.
func (s *secretSet) finish(exceptions []digest) {
	s.entries = slices.DeleteFunc(s.entries, func(e secretEntry) bool { return hasDigest(exceptions, e.digest) })
	sizeBits := bits.Len(uint(len(s.entries))) + 8
	s.filter, s.shift = make([]uint64, 1<<(sizeBits-6)), 64-sizeBits
	for _, e := range s.entries {
		s.digests = append(s.digests, e.digest)
		for _, hash := range []uint64{e.start, e.ends} {
			s.filter[hash>>s.shift/64] |= 1 << (hash >> s.shift % 64)
		}
	}
	slices.Sort(s.digests)
	slices.SortFunc(s.entries, compareEntries)
	s.entries = slices.CompactFunc(s.entries, func(a, b secretEntry) bool { return compareEntries(a, b) == 0 })
}

func compareEntries(a, b secretEntry) int {
	return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.length, b.length))
}

func (s *secretSet) isEmpty() bool { return len(s.entries) == 0 }

func (s *secretSet) mayHave(hash uint64) bool {
	bit := hash >> s.shift
	return s.filter[bit/64]&(1<<(bit%64)) != 0
}

// isIn reports whether text contains a secret.
func (s *secretSet) isIn(text []byte) bool {
	for text = bytes.TrimSpace(text); len(text) >= minContainedCopy; text = text[1:] {
		if start := hashStart(text); s.mayHave(start) && s.isAtStart(start, text) {
			return true
		}
	}
	return false
}

func (s *secretSet) isAtStart(start uint64, text []byte) bool {
	first, _ := slices.BinarySearchFunc(s.entries, secretEntry{start: start}, compareEntries)
	for _, e := range s.entries[first:] {
		if e.start != start || e.length > len(text) {
			break
		}
		candidate := text[:e.length]
		if s.mayHave(hashEnds(start, candidate)) && hasDigest(s.digests, digestOf(candidate)) {
			return true
		}
	}
	return false
}
