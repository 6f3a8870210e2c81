package document

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"terrantula/config/kinds"
	"terrantula/config/value"
)

// jsonTokens reads JSON tokens and tracks their offsets. After an error it returns no more tokens.
type jsonTokens struct {
	text    []byte
	base    int // where the decoder started
	decoder *jsontext.Decoder
	err     error
}

func newJSONTokens(text []byte, start int) jsonTokens {
	// jsonReader detects repeated keys itself, because they are not an error in another tool's file.
	return jsonTokens{
		text:    text,
		base:    start,
		decoder: jsontext.NewDecoder(bytes.NewBuffer(text[start:]), jsontext.AllowDuplicateNames(true)),
	}
}

func (t *jsonTokens) read() (token jsontext.Token) {
	if t.err == nil {
		token, t.err = t.decoder.ReadToken()
	}
	return token
}

func (t *jsonTokens) skip() {
	if t.err == nil {
		t.err = t.decoder.SkipValue()
	}
}

// more reports whether the open list or object has another entry. If it has not, more consumes the closing
// bracket.
func (t *jsonTokens) more() bool {
	if kind := t.decoder.PeekKind(); kind == ']' || kind == '}' || kind == 0 {
		t.read()
		return false
	}
	return t.err == nil
}

func (t *jsonTokens) lastEnd() int { return t.base + int(t.decoder.InputOffset()) }

func (t *jsonTokens) nextStart() int {
	return len(t.text) - len(bytes.TrimLeft(t.text[t.lastEnd():], " \t\r\n,:"))
}

type jsonReader struct {
	jsonTokens
	ctx   context.Context
	visit func(Document)
	last  cursor // the start of the latest document

	// These stacks hold the contents of all open objects and lists, so that each is allocated once, at its final
	// size.
	members   []value.Member
	keyStarts []int
	elements  []value.Value
}

// jsonDocument is the state of one document that is being read.
type jsonDocument struct {
	start    cursor
	size     int
	problem  *Error
	hasLists bool // it may be a request
}

func readJSON(ctx context.Context, text []byte, visit func(Document)) error {
	r := &jsonReader{jsonTokens: newJSONTokens(text, 0), ctx: ctx, visit: visit, last: startOfText}
	switch {
	case len(bytes.TrimLeft(text, jsonSpace)) == 0:
		return nil
	case r.decoder.PeekKind() == '[':
		r.documents("")
	default:
		r.document("")
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if r.err != nil {
		return explainJSON(text, r.err)
	}
	end := r.lastEnd()
	r.read()
	if !errors.Is(r.err, io.EOF) {
		return explainJSONTail(text, end)
	}
	return nil
}

func (r *jsonReader) documents(list string) {
	r.read() // the opening bracket
	for r.more() && r.ctx.Err() == nil {
		r.document(list)
	}
}

func (r *jsonReader) document(list string) {
	r.last = r.last.movedTo(r.text, r.nextStart())
	d := jsonDocument{start: r.last, hasLists: list == ""}
	val := r.value(&d, 0)
	if d.size > kinds.MaxItemBytes {
		d.problem = cmp.Or(d.problem, tooLarge(d.start.Position))
	}
	if start := d.start; r.err == nil {
		r.visit(Document{Position: start.Position, Value: val, List: list, Problem: d.problem,
			Tree: func() *Node { return jsonTree(r.text, start, list == "") }})
	}
}

func (r *jsonReader) positionIn(d *jsonDocument, offset int) Position {
	return d.start.movedTo(r.text, offset).Position
}

func (r *jsonReader) value(d *jsonDocument, depth int) value.Value {
	kind := r.decoder.PeekKind()
	d.size += 2
	if kind == '{' || kind == '[' {
		return r.collection(d, kind, depth)
	}
	token := r.read()
	if r.err != nil || kind == 'n' {
		return value.Value{}
	}
	text := token.String()
	d.size += len(text)
	switch kind {
	case '"':
		return value.Text(text)
	case '0':
		number, err := value.Number(text)
		d.size += len(number.Scalar()) - len(text)
		if err != nil && d.problem == nil {
			d.problem = numberTooLarge(r.positionIn(d, r.lastEnd()-len(text)))
		}
		return number
	}
	return value.Bool(kind == 't')
}

// collection reads a list or an object. Once a document exceeds a limit, most of it is skipped. Only enough is
// kept to decide whether it belongs to a blueprint.
func (r *jsonReader) collection(d *jsonDocument, kind jsontext.Kind, depth int) value.Value {
	if depth == value.MaxDepth && d.problem == nil {
		d.problem = tooDeep(r.positionIn(d, r.nextStart()))
	}
	switch {
	case depth == value.MaxDepth || d.size > kinds.MaxItemBytes:
		r.skip()
		return value.Value{}
	case kind == '{':
		return r.object(d, depth)
	}
	first := len(r.elements)
	r.read() // the opening bracket
	for r.more() {
		d.size += 2
		if d.size > kinds.MaxItemBytes {
			r.skip()
			continue
		}
		element := r.value(d, depth+1)
		r.elements = append(r.elements, element)
	}
	list := value.List(r.elements[first:]...)
	r.elements = r.elements[:first]
	return list
}

func (r *jsonReader) object(d *jsonDocument, depth int) value.Value {
	first := len(r.members)
	r.read() // the opening bracket
	for r.more() {
		start := r.nextStart()
		member := value.Member{Key: r.read().String()}
		d.size += len(member.Key) + 2
		switch {
		case depth == 0 && d.hasLists && isRequestList(member.Key) && r.decoder.PeekKind() == '[':
			r.documents(member.Key)
			member.Value = value.List()
		case d.size > kinds.MaxItemBytes && (depth > 0 || len(r.members) > kinds.MaxItemBytes/4):
			r.skip()
			continue
		default:
			member.Value = r.value(d, depth+1)
		}
		r.members = append(r.members, member)
		r.keyStarts = append(r.keyStarts, start)
	}
	members, starts := r.members[first:], r.keyStarts[first:]
	r.members, r.keyStarts = r.members[:first], r.keyStarts[:first]
	object := value.Object(slices.Clone(members)...)
	if object.Len() < len(members) && d.problem == nil {
		i, j, _ := findRepeat(members)
		d.problem = repeatedKey(members[j].Key, r.positionIn(d, starts[i]), r.positionIn(d, starts[j]))
	}
	return object
}
