package document

import (
	"cmp"
	"slices"

	"go.yaml.in/yaml/v3"

	"terrantula/config/kinds"
	"terrantula/config/value"
)

const (
	// maxAliasBytes is how much all the aliases of a file may add to it. The limit
	// for an item is not enough: a short file can hold many items that each reach it.
	maxAliasBytes = 256 << 20
	// mergeCost is charged for each merged member, which unlike an aliased one is copied.
	mergeCost = 32
)

// converter turns nodes into values. An anchor is converted once and shared by its aliases, so the size of their
// expansion is computed without building it.
type converter struct {
	maxBytes   int
	anchors    map[string]*yaml.Node
	shared     map[*yaml.Node]*converted // nil while it is being converted
	aliasBytes int
	overflow   *Error
	warning    *Error
}

type converted struct {
	value       value.Value
	size, depth int
	problem     *Error
}

func newConverter(maxBytes int) *converter {
	return &converter{maxBytes: maxBytes, anchors: map[string]*yaml.Node{}, shared: map[*yaml.Node]*converted{}}
}

// link points a piece's aliases at their anchors, which may be in earlier pieces.
func (c *converter) link(p parsedPiece) *Error {
	for _, n := range p.named {
		if n.Kind != yaml.AliasNode {
			c.anchors[n.Anchor] = n
			continue
		}
		n.Alias = c.anchors[n.Value]
		if n.Alias == nil {
			return errorAt(positionOf(n), kinds.CodeSyntax,
				`this alias has no anchor above it. Define one with "&", or quote text that starts with "*"`)
		}
	}
	return nil
}

func (c *converter) convert(n *yaml.Node) (result converted) {
	switch n.Kind {
	case yaml.AliasNode:
		return c.alias(n)
	case yaml.MappingNode:
		result = c.mapping(n)
	case yaml.SequenceNode:
		result = c.sequence(n)
	default:
		result.value, result.problem = scalarValue(n)
		result.size = len(result.value.Scalar())
		if c.warning == nil && isInCurlyQuotes(n) {
			c.warning = errorAt(positionOf(n), kinds.CodeSyntax,
				`curly (smart) quotes are not quotes in YAML, so they are part of this text. `+
					`Replace them with straight ones ("), or put straight ones around them`)
		}
	}
	result.size += 2
	switch {
	case result.problem != nil:
	case n.Style&yaml.TaggedStyle != 0 && !slices.Contains(knownTags, n.Tag):
		result.problem = errorAt(positionOf(n), kinds.CodeSyntax,
			`only YAML's standard tags are read. Remove this one, or quote text that starts with "!"`)
	case result.depth > value.MaxDepth:
		result.problem = tooDeep(positionOf(n))
	case result.size > c.maxBytes:
		result.problem = tooLarge(positionOf(n))
	}
	return result
}

func (c *converter) alias(n *yaml.Node) converted {
	target, seen := c.shared[n.Alias]
	if !seen {
		c.shared[n.Alias] = nil
		target = new(c.convert(n.Alias))
		c.shared[n.Alias] = target
	}
	if target == nil {
		return converted{problem: errorAt(positionOf(n), kinds.CodeSyntax,
			"this alias is inside its own anchor, so the value would be infinite")}
	}
	if problem := cmp.Or(target.problem, c.countAliasBytes(n, target.size)); problem != nil {
		// Keep the value if it is within the limits. A merged mapping may hold the fields that identify the
		// document as part of a blueprint.
		if c.overflow == nil && target.size <= c.maxBytes {
			return converted{value: target.value, problem: problem}
		}
		return converted{problem: problem}
	}
	return *target
}

func (c *converter) countAliasBytes(n *yaml.Node, size int) *Error {
	c.aliasBytes += min(size, c.maxBytes)
	if c.aliasBytes > maxAliasBytes && c.overflow == nil {
		c.overflow = errorAt(positionOf(n), kinds.CodeLimit,
			"the limit for what aliases add to one file is 256 MiB. Share less, or split the file")
	}
	return c.overflow
}

// addChild adds a child's size, depth and problem to its parent, and returns the child's value.
func (parent *converted) addChild(child converted) value.Value {
	parent.size += child.size + 2
	parent.depth = max(parent.depth, child.depth+1)
	parent.problem = cmp.Or(parent.problem, child.problem)
	return child.value
}

func (c *converter) sequence(n *yaml.Node) converted {
	result := converted{depth: 1}
	elements := make([]value.Value, len(n.Content))
	for i, element := range n.Content {
		elements[i] = result.addChild(c.convert(element))
	}
	result.value = value.List(elements...)
	return result
}

func (c *converter) mapping(n *yaml.Node) converted {
	result := converted{depth: 1}
	members := make([]value.Member, 0, len(n.Content)/2)
	var merged []value.Member
	for i := 0; i < len(n.Content); i += 2 {
		key, val := n.Content[i], n.Content[i+1]
		switch {
		case isMergeKey(key):
			merged = c.merge(val, &result) // a second merge key is a repeated key
		case unaliased(key).Kind != yaml.ScalarNode:
			result.problem = cmp.Or(result.problem, errorAt(positionOf(key), kinds.CodeSyntax,
				`a key must be text, not a list or a mapping. Quote text that starts with "{{" or "["`))
		default:
			name := unaliased(key).Value
			result.size += len(name)
			if key.Kind == yaml.AliasNode && c.countAliasBytes(key, len(name)) != nil {
				return result
			}
			members = append(members, value.Member{Key: name, Value: result.addChild(c.convert(val))})
		}
	}
	result.value = value.Object(members...)
	if result.value.Len() < len(n.Content)/2 && result.problem == nil {
		result.problem = repeatedKeyIn(n)
	}
	if len(merged) > 0 {
		result.value = value.Object(appendMembers(merged, result.value)...)
	}
	return result
}

// merge returns the members that a "<<" key adds, with those of the highest precedence last.
func (c *converter) merge(n *yaml.Node, into *converted) (members []value.Member) {
	sources := c.convert(n)
	if sources.value.Shape() != value.ListShape {
		sources.value = value.List(sources.value)
		sources.depth++
	}
	sources.depth -= 2
	into.addChild(sources)
	for i := sources.value.Len() - 1; i >= 0 && into.size <= c.maxBytes; i-- {
		source := sources.value.Index(i)
		if source.Shape() != value.ObjectShape {
			into.problem = cmp.Or(into.problem, errorAt(positionOf(n), kinds.CodeSyntax,
				`"<<" merges a mapping or a list of mappings, not %s`, source.Shape()))
		} else if c.countAliasBytes(n, mergeCost*source.Len()) == nil {
			members = appendMembers(members, source)
		}
	}
	return members
}

func appendMembers(members []value.Member, object value.Value) []value.Member {
	members = slices.Grow(members, object.Len())
	for key, val := range object.Members() {
		members = append(members, value.Member{Key: key, Value: val})
	}
	return members
}

func repeatedKeyIn(mapping *yaml.Node) *Error {
	keys := make([]value.Member, len(mapping.Content)/2)
	for i := range keys {
		keys[i].Key = unaliased(mapping.Content[2*i]).Value
	}
	if first, again, found := findRepeat(keys); found {
		return repeatedKey(keys[again].Key, positionOf(mapping.Content[2*first]), positionOf(mapping.Content[2*again]))
	}
	return nil
}

func isMergeKey(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!merge" }

func unaliased(n *yaml.Node) *yaml.Node { return cmp.Or(n.Alias, n) }
