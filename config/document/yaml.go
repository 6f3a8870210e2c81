package document

import (
	"bytes"
	"context"
	"regexp"
	"runtime"
	"slices"

	"go.yaml.in/yaml/v3"

	"terrantula/config/kinds"
	"terrantula/config/value"
)

// DecodeYAML reads a text that holds one document. An empty text gives null. The value may be larger than an item,
// but aliases may expand it only in proportion to the size of the text.
func DecodeYAML(text string) (value.Value, error) {
	const growth = 32
	source := asYAML11(bytes.TrimPrefix([]byte(text), []byte("\uFEFF")))
	whole := piece{text: source, rest: source, line: 1}.parse(context.Background())
	if whole.err != nil {
		return value.Value{}, whole.explain(context.Background())
	}
	c := newConverter(kinds.MaxItemBytes + growth*len(text))
	if err := c.link(whole); err != nil {
		return value.Value{}, err
	}
	switch len(whole.roots) {
	case 0:
		return value.Value{}, nil
	case 1:
		result := c.convert(whole.roots[0])
		if c.overflow != nil {
			return value.Value{}, c.overflow
		} else if result.problem != nil {
			return value.Value{}, result.problem
		}
		return result.value, nil
	}
	return value.Value{}, errorAt(positionOf(whole.roots[1]), kinds.CodeSyntax,
		`a second document starts here, and only one is read. Remove the "---", or use a list`)
}

var version12 = regexp.MustCompile(`\A(?:\s|#.*\n)*%YAML +1\.2\b`)

// asYAML11 rewrites a "%YAML 1.2" directive to 1.1, because the parser rejects 1.2. Scalars are read by the rules
// of 1.2 either way.
func asYAML11(text []byte) []byte {
	if match := version12.FindIndex(text); match != nil {
		text = bytes.Clone(text)
		text[match[1]-1] = '1'
	}
	return text
}

// yamlReader turns parsed pieces into documents, in order.
type yamlReader struct {
	*converter
	locator yamlLocator
	visit   func(Document)
	request *yaml.Node // a request whose items continue in the next piece
}

func readYAML(ctx context.Context, text []byte, bytesPerPiece int, visit func(Document)) error {
	text = asYAML11(text)
	r := &yamlReader{converter: newConverter(kinds.MaxItemBytes), locator: yamlLocator{text: text}, visit: visit}
	ahead, stop := context.WithCancel(ctx)
	defer stop()
	for result := range parseAhead(ahead, text, bytesPerPiece) {
		p := <-result
		if !p.isLast() && (p.err != nil || !p.endsAtBoundary()) {
			// The split may have caused the failure, so parse the rest of the text as one piece.
			stop()
			p = p.withRest().parse(ctx)
		}
		if p.err != nil {
			return p.explain(ctx)
		}
		if err := r.addPiece(p); err != nil {
			return err
		}
		if p.isLast() {
			break
		}
	}
	return context.Cause(ctx)
}

// parseAhead parses the next few pieces on all cores, and delivers them in order.
func parseAhead(ctx context.Context, text []byte, bytesPerPiece int) <-chan chan parsedPiece {
	results := make(chan chan parsedPiece, runtime.GOMAXPROCS(0))
	go func() {
		defer close(results)
		for p := range splitPieces(text, bytesPerPiece) {
			result := make(chan parsedPiece, 1)
			select {
			case results <- result:
				go func() { result <- p.parse(ctx) }()
			case <-ctx.Done():
				return
			}
		}
	}()
	return results
}

func (r *yamlReader) addPiece(p parsedPiece) *Error {
	if err := r.link(p); err != nil {
		return err
	}
	for i, root := range p.roots {
		if root.Kind == yaml.SequenceNode {
			for _, element := range root.Content {
				r.emit(r.emitLists(element), "")
			}
			continue
		}
		root = r.emitLists(root)
		if r.request != nil {
			// Skip the first pair, which is the "items:" key that the piece's prelude added.
			r.request.Content = append(r.request.Content, root.Content[2:]...)
			root, r.request = r.request, nil
		}
		if i == len(p.roots)-1 && p.to.inItems {
			r.request = root
		} else {
			r.emit(root, "")
		}
	}
	return r.overflow
}

// emitLists emits the elements of a request's lists, and returns the request without them.
func (r *yamlReader) emitLists(n *yaml.Node) *yaml.Node {
	for i := 1; n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
		key, list := n.Content[i-1], n.Content[i]
		if key.Kind != yaml.ScalarNode || !isRequestList(key.Value) || list.Kind != yaml.SequenceNode {
			continue
		}
		for _, element := range list.Content {
			r.emit(element, key.Value)
		}
		emptied := *n // copied, because a later alias may need the original
		emptied.Content = slices.Clone(n.Content)
		emptied.Content[i] = &yaml.Node{Kind: yaml.SequenceNode, Line: list.Line, Column: list.Column}
		n = &emptied
	}
	return n
}

func (r *yamlReader) emit(n *yaml.Node, list string) {
	result := r.convert(n)
	if r.overflow != nil {
		return
	}
	tree := func() *Node {
		if result.problem != nil { // its aliases may form a cycle
			return &Node{Position: positionOf(n), Format: YAML}
		}
		return r.locator.node(n, false)
	}
	r.visit(Document{
		Position: positionOf(n),
		Value:    result.value,
		List:     list,
		Problem:  result.problem,
		Warning:  r.warning,
		Tree:     tree,
	})
	r.warning = nil
}

func positionOf(n *yaml.Node) Position { return Position{Line: n.Line, Column: n.Column} }
