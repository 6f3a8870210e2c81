package document

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxNodes limits the syntax tree of a piece that could not be split to about 700 MiB.
const maxNodes = 4_000_000

var errTooManyNodes = errors.New("the limit for YAML that must be read in one piece is about 4,000,000 keys and values")

// parsedPiece holds a piece's syntax trees. Their line numbers are those of the whole file.
type parsedPiece struct {
	piece
	prelude  string
	roots    []*yaml.Node // of the documents that are not empty
	named    []*yaml.Node // anchors and aliases, in order
	err      error
	consumed int // how many bytes of the text the parser read
}

var aliasName = regexp.MustCompile(`\*[\w-]+`)

// makePrelude returns what must precede a piece for it to parse alone: a document
// that defines every anchor it might use, and the key of the list that it continues.
func (p piece) makePrelude() string {
	var prelude strings.Builder
	prelude.WriteString("[")
	seen := map[string]bool{}
	for rest := p.text; len(seen) < maxNodes; {
		match := aliasName.FindIndex(rest)
		if match == nil {
			break
		}
		if name := string(rest[match[0]+1 : match[1]]); !seen[name] {
			seen[name] = true
			prelude.WriteString("&" + name + " ~,")
		}
		rest = rest[match[1]:]
	}
	prelude.WriteString("]\n---\n")
	if p.from.inItems {
		prelude.WriteString("items:\n")
	}
	return prelude.String()
}

func (p piece) parse(ctx context.Context) parsedPiece {
	result := parsedPiece{piece: p, prelude: p.makePrelude()}
	source := &limitedReader{ctx: ctx, text: p.text}
	roots, err := parseDocuments(io.MultiReader(strings.NewReader(result.prelude), source))
	result.err, result.consumed = err, source.offset
	if source.err != nil {
		result.err = source.err
	}
	if result.err != nil {
		return result
	}
	shift := result.lineShift()
	for _, root := range roots[1:] {
		result.indexNodes(root, shift)
		if root.Kind != yaml.ScalarNode || root.Value != "" || root.Style != 0 {
			result.roots = append(result.roots, root)
		}
	}
	return result
}

// lineShift returns the number to add to the parser's line numbers to get the file's.
func (p *parsedPiece) lineShift() int { return p.line - 1 - strings.Count(p.prelude, "\n") }

// indexNodes corrects the line numbers under n, and collects its anchors and aliases.
func (p *parsedPiece) indexNodes(n *yaml.Node, lineShift int) {
	n.Line += lineShift
	if n.Anchor != "" || n.Kind == yaml.AliasNode {
		p.named = append(p.named, n)
	}
	for _, child := range n.Content {
		p.indexNodes(child, lineShift)
	}
}

// parseDocuments returns the root node of each document. It cannot overflow the stack: the library's scanner,
// which does not recurse, stops at 10,000 levels before its parser sees them.
func parseDocuments(source io.Reader) (roots []*yaml.Node, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the parser failed: %v", cause)
		}
	}()
	for decoder := yaml.NewDecoder(source); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		roots = append(roots, document.Content...)
	}
}

// limitedReader feeds the parser, and is the only way to interrupt it. Read fails once the context has ended, or
// once the punctuation read so far implies more than maxNodes nodes.
type limitedReader struct {
	ctx           context.Context
	text          []byte
	offset, nodes int
	err           error
}

func (r *limitedReader) Read(buffer []byte) (int, error) {
	r.err = context.Cause(r.ctx)
	if r.nodes > maxNodes {
		r.err = errTooManyNodes
	}
	if r.err != nil {
		return 0, r.err
	}
	if r.offset == len(r.text) {
		return 0, io.EOF
	}
	n := copy(buffer, r.text[r.offset:])
	for _, mark := range []string{",", ":", "\n", "[", "- ", "? "} {
		r.nodes += bytes.Count(buffer[:n], []byte(mark))
	}
	r.offset += n
	return n, nil
}
