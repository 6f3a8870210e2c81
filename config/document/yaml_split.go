package document

import (
	"bytes"
	"iter"
	"regexp"

	"go.yaml.in/yaml/v3"
)

// pieceBytes is about how much YAML is parsed at once. Nodes take thirty times the room of their text.
const pieceBytes = 32 << 10

// piece is a run of lines that is parsed by itself.
//
// Cuts are guessed from the look of lines, and proved by parsing: a piece that
// starts at a true boundary, parses, and ends in the expected list, ends at one.
type piece struct {
	text     []byte
	rest     []byte // from the start of the piece to the end of the file
	line     int
	from, to boundary
}

// boundary says what a cut goes through. The zero seam lies between documents.
type boundary struct {
	dashColumn int  // of the block list that is cut
	inItems    bool // that list is under "items:", not at the top
}

func (p piece) isLast() bool { return len(p.text) == len(p.rest) }

func (p piece) withRest() piece { return piece{text: p.rest, rest: p.rest, line: p.line, from: p.from} }

// splitPieces divides a text before a "---", or before an entry of a list that holds documents.
func splitPieces(text []byte, bytesPerPiece int) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		if bytes.Contains(text, []byte("%TAG")) { // it would not reach the later pieces
			bytesPerPiece = len(text)
		}
		current, length, number, boundaries := piece{rest: text, line: 1}, 0, 1, boundaryFinder{listMayStart: true}
		for line := range yamlLines(text) {
			if at, found := boundaries.before(line); found && length >= bytesPerPiece {
				if current.text, current.to = current.rest[:length], at; !yield(current) {
					return
				}
				current, length = piece{rest: current.rest[length:], line: number, from: at}, 0
			}
			length, number = length+len(line), number+1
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

// before is given every line in turn, and reports whether a cut may go before it.
func (f *boundaryFinder) before(line []byte) (boundary, bool) {
	content := bytes.TrimLeft(line, " ")
	if len(bytes.TrimSpace(content)) == 0 || content[0] == '#' {
		return boundary{}, false
	}
	column, was := len(line)-len(content)+1, *f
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

// endsAtBoundary reports whether the piece ends in the list that the next one means to go on with.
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
