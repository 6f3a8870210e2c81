package document

import (
	"strconv"

	"terrantula/config/value"
)

// Node describes where and how a value is written in the text.
type Node struct {
	Position
	Format   Format
	Shape    value.Shape
	Children []*Node // in the order of the text

	// These are set for a member of an object.
	Key      string
	KeyAt    Position
	KeyStart int

	// Replaceable means that the bytes from Start up to End hold exactly this value, and that no alias shares
	// them. In YAML they must also be on one line.
	Replaceable bool
	Start, End  int
	// Shared means that a YAML value has an anchor, or is inside one that has. It then has no Start and End.
	Shared bool

	byKey map[string]*Node
}

// Child returns a member by its key or an element by its index, or nil.
func (n *Node) Child(step string) *Node {
	if n.Shape == value.ListShape {
		if i, err := strconv.Atoi(step); err == nil && 0 <= i && i < len(n.Children) {
			return n.Children[i]
		}
		return nil
	}
	if n.byKey == nil {
		n.byKey = make(map[string]*Node, len(n.Children))
		for _, child := range n.Children {
			n.byKey[child.Key] = child
		}
	}
	return n.byKey[step]
}

// Follow walks down the tree along steps. It returns the last node that exists, and the number of steps taken.
func (n *Node) Follow(steps ...string) (last *Node, taken int) {
	for i, step := range steps {
		child := n.Child(step)
		if child == nil {
			return n, i
		}
		n = child
	}
	return n, len(steps)
}

// Place returns the position that a message about the node should point to: that of its key, if it has one.
func (n *Node) Place() Position {
	if n.KeyAt.Line > 0 {
		return n.KeyAt
	}
	return n.Position
}
