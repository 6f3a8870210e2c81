package bolt

import (
	"encoding/binary"
	"encoding/hex"
	"strings"
	"time"
)

// key is a tuple of strings, each terminated by NUL. Keys therefore sort as their tuples do, the key of a tuple's
// first parts is a prefix of its whole key, and keys can be concatenated with +.
type key string

// Stored names contain no NUL, but a lineage or a name that is looked up may. The escapes preserve the sort order.
var (
	escaper   = strings.NewReplacer("\x00", "\x01\x01", "\x01", "\x01\x02")
	unescaper = strings.NewReplacer("\x01\x01", "\x00", "\x01\x02", "\x01")
)

func keyOf(parts ...string) key {
	joined := make([]byte, 0, 128)
	for _, part := range parts {
		joined = append(append(joined, escaper.Replace(part)...), 0)
	}
	return key(joined)
}

// parts is the inverse of keyOf.
func (k key) parts() []string {
	parts := strings.Split(strings.TrimSuffix(string(k), "\x00"), "\x00")
	for i, part := range parts {
		if strings.Contains(part, "\x01") {
			parts[i] = unescaper.Replace(part)
		}
	}
	return parts
}

// next returns the first key that sorts after k.
func (k key) next() key { return k + "\x00" }

// ascending encodes n so that smaller numbers sort first.
func ascending(n uint64) string { return hex.EncodeToString(binary.BigEndian.AppendUint64(nil, n)) }

// descending encodes n so that larger numbers sort first.
func descending(n uint64) string { return ascending(^n) }

// sortableTime converts a time to an unsigned count of microseconds that sorts in time order, even before 1970.
func sortableTime(t time.Time) uint64 { return uint64(t.UnixMicro()) ^ 1<<63 }

// keyRange is the set of keys that start with prefix and do not sort before from.
type keyRange struct{ prefix, from key }

// under returns the range of the keys whose first parts are the given ones.
func under(parts ...string) keyRange { return keyRange{prefix: keyOf(parts...)} }

// startingWith is like under, but the last part only has to be a prefix of the key's part.
func startingWith(parts ...string) keyRange {
	whole := keyOf(parts...)
	return keyRange{prefix: whole[:len(whole)-1]}
}

func (s keyRange) start() key { return max(s.prefix, s.from) }

func (s keyRange) matchesPrefix(k key) bool { return strings.HasPrefix(string(k), string(s.prefix)) }
