package bolt

import (
	"encoding/binary"
	"encoding/hex"
	"strings"
	"time"
)

// key is a tuple of texts, each ended by NUL, so that keys sort as their tuples
// do and the start of a tuple is a prefix of its key. Keys join with +.
type key string

// Names hold no NUL, but a lineage or a name to look up may. The escapes keep the order.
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

// ascending spells n so that smaller numbers sort first.
func ascending(n uint64) string { return hex.EncodeToString(binary.BigEndian.AppendUint64(nil, n)) }

// descending spells n so that larger numbers sort first.
func descending(n uint64) string { return ascending(^n) }

// instant numbers the microseconds in order, those before 1970 too.
func instant(t time.Time) uint64 { return uint64(t.UnixMicro()) ^ 1<<63 }

// span is the keys that have a prefix and do not sort before from.
type span struct{ prefix, from key }

func under(parts ...string) span { return span{prefix: keyOf(parts...)} }

// startingWith is like under, but its last part is only the start of one.
func startingWith(parts ...string) span {
	whole := keyOf(parts...)
	return span{prefix: whole[:len(whole)-1]}
}

func (s span) start() key { return max(s.prefix, s.from) }

func (s span) reaches(k key) bool { return strings.HasPrefix(string(k), string(s.prefix)) }
