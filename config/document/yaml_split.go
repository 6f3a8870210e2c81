package document

import (
	"bytes"
	"iter"
	"regexp"

	"go.yaml.in/yaml/v3"
)

// pieceBytes is roughly how much YAML is parsed at once. Syntax nodes take thirty times the memory of their text.
const pieceBytes = 32 << 10

// piece is a range of lines that is parsed on its own.
//
// Boundaries between pieces are guessed from what the lines look like, and a guess can be wrong, as inside a
// quoted string. Parsing verifies it: if a piece starts at a real boundary, parses, and ends in the expected list,
// then it also ends at a real boundary. Otherwise readYAML parses the rest of the text as one piece.
type piece struct {
	text     []byte
	rest     []byte // from the start of the piece to the end of the file
	line     int
	from, to boundary
}

// boundary says which list a split between two pieces falls in. The zero value is a split between documents.
type boundary struct {
	dashColumn int  // the column of the list's dashes
	inItems    bool // the list is under "items:", not at the top level
}

func (p piece) isLast() bool { return len(p.text) == len(p.rest) }

func (p piece) withRest() piece { return piece{text: p.rest, rest: p.rest, line: p.line, from: p.from} }

// splitPieces divides a text into pieces. It splits before a "---", or before an entry of a list of documents.
func splitPieces(text []byte, bytesPerPiece int) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		if bytes.Contains(text, []byte("%TAG")) { // a %TAG directive would not apply to later pieces
			bytesPerPiece = len(text)
		}
		current := piece{rest: text, line: 1}
		length := 0
		number := 1
		boundaries := boundaryFinder{listMayStart: true}
		for line := range yamlLines(text) {
			if at, found := boundaries.before(line); found && length >= bytesPerPiece {
				current.text, current.to = current.rest[:length], at
				if !yield(current) {
					return
				}
				current = piece{rest: current.rest[length:], line: number, from: at}
				length = 0
			}
			length += len(line)
			number++
		}
		yield(current.withRest())
	}
}

type boundaryFinder struct {
	list           boundary
	listMayStart   bool
	afterDirective bool
}

var itemsKey = regexp.MustCompile(`^items:\s*(?:\s#.*\s*)?$`)

// before must be called with every line in turn. It reports whether the text may be split before that line.
func (f *boundaryFinder) before(line []byte) (boundary, bool) {
	content := bytes.TrimLeft(line, " ")
	if len(bytes.TrimSpace(content)) == 0 || content[0] == '#' {
		return boundary{}, false
	}
	column := len(line) - len(content) + 1
	was := *f
	switch isEntry := startsWithIndicator(content, "-"); {
	case startsWithIndicator(line, "---"):
		*f = boundaryFinder{listMayStart: true}
		return boundary{}, !was.afterDirective
	case isEntry && column == f.list.dashColumn:
		return f.list, true
	case isEntry && f.listMayStart:
		f.list.dashColumn, f.listMayStart = column, false
	case line[0] == 'i' && itemsKey.Match(line):
		*f = boundaryFinder{list: boundary{inItems: true}, listMayStart: true}
	case f.list.dashColumn == 0 || column <= f.list.dashColumn:
		*f = boundaryFinder{afterDirective: line[0] == '%'}
	}
	return boundary{}, false
}

func startsWithIndicator(line []byte, indicator string) bool {
	rest, found := bytes.CutPrefix(line, []byte(indicator))
	return found && (len(rest) == 0 || startsWithAny(rest, " \t\r\n"))
}

// endsAtBoundary reports whether the piece ends in the list that the next piece is expected to continue.
func (p parsedPiece) endsAtBoundary() bool {
	if p.to == (boundary{}) {
		return true
	}
	if len(p.roots) == 0 {
		return false
	}
	last := p.roots[len(p.roots)-1]
	if p.to.inItems {
		if !isBareBlock(last, yaml.MappingNode, 1) || last.Content[len(last.Content)-2].Value != "items" {
			return false
		}
		last = last.Content[len(last.Content)-1]
	}
	return isBareBlock(last, yaml.SequenceNode, p.to.dashColumn)
}

func isBareBlock(n *yaml.Node, kind yaml.Kind, column int) bool {
	return n.Kind == kind && n.Style == 0 && n.Anchor == "" && n.Column == column
}
