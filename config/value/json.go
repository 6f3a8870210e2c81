package value

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"terrantula/config/words"
)

// envelopeDepth is the extra nesting that records and API responses may add around a value. Allowing for it
// ensures that a value that was accepted at MaxDepth can be read back.
const envelopeDepth = 10

// ParseJSON reads exactly one JSON document.
func ParseJSON(text string) (Value, error) {
	decoder := jsontext.NewDecoder(strings.NewReader(text))
	value, err := readJSON(decoder, MaxDepth)
	if errors.Is(err, io.EOF) {
		return Value{}, io.ErrUnexpectedEOF
	} else if err != nil {
		return Value{}, err
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return Value{}, errors.New("more text follows the JSON document")
	}
	return value, nil
}

// ParseStoredJSON reads a document that we wrote ourselves.
func ParseStoredJSON(text []byte) (Value, error) {
	var value Value
	// Stored documents have no duplicate names, and checking for them takes time.
	err := json.Unmarshal(text, &value, jsontext.AllowDuplicateNames(true))
	return value, err
}

func readJSON(decoder *jsontext.Decoder, depthLeft int) (Value, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return Value{}, err
	}
	switch token.Kind() {
	case 't', 'f':
		return Bool(token.Bool()), nil
	case '"':
		return Text(token.String()), nil
	case '0':
		return Number(token.String())
	case '[':
		members, err := readMembers(decoder, ']', depthLeft)
		return collection(ListShape, members), err
	case '{':
		members, err := readMembers(decoder, '}', depthLeft)
		return Object(members...), err
	default:
		return Value{}, nil
	}
}

func readMembers(decoder *jsontext.Decoder, end jsontext.Kind, depthLeft int) ([]Member, error) {
	if depthLeft == 0 {
		return nil, ErrTooDeep
	}
	// Gathering on the stack and copying once leaves no spare capacity on the heap.
	var gathered [16]Member
	members := gathered[:0]
	for decoder.PeekKind() != end {
		var member Member
		if end == '}' {
			key, err := decoder.ReadToken()
			if err != nil {
				return nil, err
			}
			member.Key = key.String()
		}
		var err error
		if member.Value, err = readJSON(decoder, depthLeft-1); err != nil {
			return nil, err
		}
		members = append(members, member)
	}
	_, err := decoder.ReadToken()
	return slices.Clone(members), err
}

// UnmarshalJSONFrom reads a Value inside a record.
func (v *Value) UnmarshalJSONFrom(decoder *jsontext.Decoder) (err error) {
	*v, err = readJSON(decoder, MaxDepth+envelopeDepth)
	return err
}

// MarshalJSON writes v as compact JSON.
func (v Value) MarshalJSON() ([]byte, error) {
	return v.AppendJSON(make([]byte, 0, v.Size()+v.Size()/4)), nil
}

// String returns v as compact JSON.
func (v Value) String() string { return string(v.AppendJSON(nil)) }

// Brief returns v as JSON for a message, clipped if it is long.
func Brief(v Value) string { return words.Clip(words.Visible(v.String()), 80) }

// AppendJSON appends v as compact JSON. Equal values give equal bytes.
func (v Value) AppendJSON(out []byte) []byte {
	switch v.Shape() {
	case NullShape:
		return append(out, "null"...)
	case TextShape:
		return appendQuoted(out, v.scalar)
	case ListShape:
		return append(v.appendMembers(append(out, '[')), ']')
	case ObjectShape:
		return append(v.appendMembers(append(out, '{')), '}')
	default:
		return append(out, v.scalar...)
	}
}

func (v Value) appendMembers(out []byte) []byte {
	for i := range v.members() {
		if i > 0 {
			out = append(out, ',')
		}
		if v.Shape() == ObjectShape {
			out = append(appendQuoted(out, v.members()[i].Key), ':')
		}
		out = v.members()[i].Value.AppendJSON(out)
	}
	return out
}

func appendQuoted(out []byte, text string) []byte {
	// The only error is invalid UTF-8, which is still written, as U+FFFD.
	out, _ = jsontext.AppendQuote(out, text)
	return out
}
