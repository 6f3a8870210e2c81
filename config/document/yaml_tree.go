package document

import (
	"bytes"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"terrantula/config/value"
)

// yamlLocator finds the byte range of each node. The parser records only the line and column where a node starts.
type yamlLocator struct {
	text   []byte
	starts []int // nil until needed
	last   cursor
}

func (l *yamlLocator) offsetOf(n *yaml.Node) int {
	if l.starts == nil {
		l.starts = startsOf(yamlLines(l.text))
	}
	if n.Line != l.last.Line || n.Column < l.last.Column {
		l.last = cursor{Position{n.Line, 1}, l.starts[min(max(n.Line, 1), len(l.starts))-1]}
	}
	for ; l.last.Column < n.Column; l.last.Column++ {
		_, size := utf8.DecodeRune(l.text[l.last.offset:])
		l.last.offset += size
	}
	return l.last.offset
}

// node builds the Node for n. A value that is shared through an anchor gets a position but no byte range, because
// editing it would change its aliases too.
func (l *yamlLocator) node(n *yaml.Node, shared bool) *Node {
	n = unaliased(n)
	node := &Node{Position: positionOf(n), Format: YAML}
	shared = shared || n.Anchor != ""
	node.Shared = shared
	if !shared {
		node.Start = l.offsetOf(n)
	}
	switch n.Kind {
	case yaml.MappingNode:
		node.Shape = value.ObjectShape
		node.Children = l.members(n, shared)
	case yaml.SequenceNode:
		node.Shape = value.ListShape
		for _, element := range n.Content {
			node.Children = append(node.Children, l.node(element, shared))
		}
	default:
		val, _ := scalarValue(n)
		node.Shape = val.Shape()
	}
	if !shared {
		length := l.lengthOf(n, node)
		node.End = node.Start + length
		node.Replaceable = length > 0 && !bytes.ContainsAny(l.text[node.Start:node.End], LineBreaks)
	}
	return node
}

func (l *yamlLocator) members(n *yaml.Node, shared bool) (members []*Node) {
	var sources []*Node
	taken := map[string]bool{}
	for i := 0; i < len(n.Content); i += 2 {
		key := n.Content[i]
		if isMergeKey(key) {
			sources = []*Node{l.node(n.Content[i+1], true)}
			if sources[0].Shape == value.ListShape {
				sources = sources[0].Children
			}
			continue
		}
		keyStart := 0
		if !shared {
			keyStart = l.offsetOf(key)
		}
		member := l.node(n.Content[i+1], shared)
		member.Key = value.Normalize(unaliased(key).Value)
		member.KeyAt = positionOf(key)
		member.KeyStart = keyStart
		members = append(members, member)
		taken[member.Key] = true
	}
	for _, source := range sources {
		for _, member := range source.Children {
			if !taken[member.Key] {
				members = append(members, member)
				taken[member.Key] = true
			}
		}
	}
	return members
}

// lengthOf returns how many bytes a scalar or a bracketed collection takes, and 0 for anything else.
func (l *yamlLocator) lengthOf(n *yaml.Node, node *Node) int {
	text := l.text[node.Start:]
	switch {
	case n.Kind == yaml.ScalarNode && n.Style == 0 && bytes.HasPrefix(text, []byte(n.Value)):
		return len(n.Value)
	case (n.Style == yaml.SingleQuotedStyle || n.Style == yaml.DoubleQuotedStyle) && startsWithAny(text, `'"`):
		return quotedLength(text)
	case n.Style != yaml.FlowStyle || !startsWithAny(text, "[{"):
		return 0
	}
	end := node.Start + 1
	for _, child := range node.Children {
		if !child.Replaceable {
			return 0
		}
		end = child.End
	}
	closer := "]"
	if node.Shape == value.ObjectShape {
		closer = "}"
	}
	// A pair in a list, as in [a: b], is a mapping with no brackets.
	if rest := bytes.TrimLeft(l.text[end:], " \t,"); startsWithAny(rest, closer) {
		return len(text) - len(rest) + 1
	}
	return 0
}

func quotedLength(text []byte) int {
	quote := text[0]
	for i := 1; i < len(text); i++ {
		switch {
		case quote == '"' && text[i] == '\\', quote == '\'' && bytes.HasPrefix(text[i:], []byte("''")):
			i++
		case text[i] == quote:
			return i + 1
		}
	}
	return 0
}
