package document

import (
	"terrantula/config/value"
)

type jsonLocator struct {
	jsonTokens
	at cursor
}

// jsonTree reads a document a second time, for its places.
func jsonTree(text []byte, start cursor, skipLists bool) *Node {
	l := jsonLocator{jsonTokens: newJSONTokens(text, start.offset), at: start}
	return l.node(skipLists)
}

func (l *jsonLocator) next() cursor {
	l.at = l.at.movedTo(l.text, l.nextStart())
	return l.at
}

func (l *jsonLocator) node(skipLists bool) *Node {
	start := l.next()
	n := &Node{Position: start.Position, Format: JSON, Start: start.offset, Replaceable: true}
	switch l.read().Kind() {
	case '[':
		for n.Shape = value.ListShape; l.more(); {
			n.Children = append(n.Children, l.node(false))
		}
	case '{':
		for n.Shape = value.ObjectShape; l.more(); {
			n.Children = append(n.Children, l.member(skipLists))
		}
	case '"':
		n.Shape = value.TextShape
	case '0':
		n.Shape = value.NumberShape
	case 't', 'f':
		n.Shape = value.BoolShape
	}
	n.End = l.lastEnd()
	return n
}

func (l *jsonLocator) member(skipLists bool) (n *Node) {
	start := l.next()
	key := value.Normalize(l.read().String())
	if skipLists && isRequestList(key) && l.decoder.PeekKind() == '[' {
		n = &Node{Position: l.next().Position, Format: JSON, Shape: value.ListShape}
		l.skip()
	} else {
		n = l.node(false)
	}
	n.Key, n.KeyAt, n.KeyStart = key, start.Position, start.offset
	return n
}
