package document

import "terrantula/config/value"

type jsonLocator struct {
	jsonTokens
	at cursor
}

// jsonTree parses a document a second time, to find the position of each value.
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
		n.Shape = value.ListShape
		for l.more() {
			n.Children = append(n.Children, l.node(false))
		}
	case '{':
		n.Shape = value.ObjectShape
		for l.more() {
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
	n.Key = key
	n.KeyAt = start.Position
	n.KeyStart = start.offset
	return n
}
