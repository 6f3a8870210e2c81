package value

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"unsafe"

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
	value, err := jsonReader{decoder: decoder}.read(MaxDepth)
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

// ParseStoredJSONInPlace is like ParseStoredJSON, but the result's keys and texts are parts of text, not copies. That
// saves a third of its memory, and is meant for a text that stays in memory anyway. Nothing may modify text afterwards.
func ParseStoredJSONInPlace(text []byte) (Value, error) {
	// A decoder reads a bytes.Buffer without copying it.
	decoder := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(decoder)
	decoder.Reset(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true))
	defer decoder.Reset(strings.NewReader("")) // the pool must not keep text in memory
	return jsonReader{decoder, unsafe.String(unsafe.SliceData(text), len(text))}.read(MaxDepth + envelopeDepth)
}

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// jsonReader builds values from a decoder's tokens.
type jsonReader struct {
	decoder *jsontext.Decoder
	source  string // if set, the decoder's whole input, with which strings then share their memory
}

// readString reads a key or a text.
func (r jsonReader) readString() (string, error) {
	if r.source == "" {
		token, err := r.decoder.ReadToken()
		if err != nil {
			return "", err
		}
		return token.String(), nil
	}
	quoted, err := r.decoder.ReadValue()
	if err != nil {
		return "", err
	}
	if slices.Contains(quoted, '\\') {
		unquoted, err := jsontext.AppendUnquote(nil, quoted)
		return string(unquoted), err
	}
	end := int(r.decoder.InputOffset())
	return r.source[end-len(quoted)+1 : end-1], nil
}

func (r jsonReader) read(depthLeft int) (Value, error) {
	if r.source != "" && r.decoder.PeekKind() == '"' {
		text, err := r.readString()
		return Text(text), err
	}
	token, err := r.decoder.ReadToken()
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
		members, err := r.readMembers(']', depthLeft)
		return collection(ListShape, members), err
	case '{':
		members, err := r.readMembers('}', depthLeft)
		return Object(members...), err
	default:
		return Value{}, nil
	}
}

func (r jsonReader) readMembers(end jsontext.Kind, depthLeft int) ([]Member, error) {
	if depthLeft == 0 {
		return nil, ErrTooDeep
	}
	// Gathering on the stack and copying once leaves no spare capacity on the heap.
	var gathered [16]Member
	members := gathered[:0]
	for r.decoder.PeekKind() != end {
		var member Member
		var err error
		if end == '}' {
			if member.Key, err = r.readString(); err != nil {
				return nil, err
			}
		}
		if member.Value, err = r.read(depthLeft - 1); err != nil {
			return nil, err
		}
		members = append(members, member)
	}
	_, err := r.decoder.ReadToken()
	return slices.Clone(members), err
}

// UnmarshalJSONFrom reads a Value inside a record.
func (v *Value) UnmarshalJSONFrom(decoder *jsontext.Decoder) (err error) {
	*v, err = jsonReader{decoder: decoder}.read(MaxDepth + envelopeDepth)
	return err
}

// MarshalJSON writes v as compact JSON.
func (v Value) MarshalJSON() ([]byte, error) {
	return v.AppendJSON(make([]byte, 0, v.Size()+v.Size()/4)), nil
}

// MarshalJSONTo is MarshalJSON without a buffer for each value, which for a large write is most of its garbage.
func (v Value) MarshalJSONTo(encoder *jsontext.Encoder) error {
	return encoder.WriteValue(v.AppendJSON(encoder.AvailableBuffer()))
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
