package postgres

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"terrantula/state"
)

// PostgreSQL's text type cannot hold NUL, but a name that is looked up may. The escapes preserve the sort order.
var (
	escaper   = strings.NewReplacer("\x00", "\x01\x01", "\x01", "\x01\x02")
	unescaper = strings.NewReplacer("\x01\x01", "\x00", "\x01\x02", "\x01")
)

// notUTF8 stands for bytes that PostgreSQL would refuse. No stored text holds it.
const notUTF8 = "\x01\x03"

// escape returns a text as a column holds it.
func escape(text string) string { return strings.ToValidUTF8(escaper.Replace(text), notUTF8) }

func unescape(text string) string {
	if !strings.Contains(text, "\x01") {
		return text
	}
	return unescaper.Replace(text)
}

// escapeArguments returns a statement's arguments with every text escaped.
func escapeArguments(arguments []any) []any {
	escaped := make([]any, len(arguments))
	for i, argument := range arguments {
		switch argument := argument.(type) {
		case string:
			escaped[i] = escape(argument)
		case []string:
			texts := make([]string, len(argument))
			for j, text := range argument {
				texts[j] = escape(text)
			}
			escaped[i] = texts
		default:
			escaped[i] = argument
		}
	}
	return escaped
}

// digest returns a short hash that replaces a text in an index, whose rows are limited to 2,704 bytes.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// recency converts a time to a number so that later times sort first.
func recency(t time.Time) int64 { return -t.UnixMicro() }

// toBigint converts a revision's number to a bigint. A number that does not fit is clamped, since it is above every
// revision anyway.
func toBigint(number uint64) int64 { return int64(min(number, math.MaxInt64)) }

func encode(record any) (string, error) {
	encoded, err := json.Marshal(record, state.Encoding)
	return string(encoded), err
}

func decode[R any](encoded []byte) (*R, error) {
	record := new(R)
	if err := json.Unmarshal(encoded, record, state.Encoding); err != nil {
		return nil, damaged("a %T cannot be read (%.200s)", *record, err)
	}
	return record, nil
}

func damaged(format string, arguments ...any) error {
	return fmt.Errorf("it is damaged: %s; restore it from a backup", fmt.Sprintf(format, arguments...))
}
