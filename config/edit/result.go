package edit

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Result is a text after operations.
type Result struct {
	Text []byte

	source  []byte
	splices []Splice // sorted
}

// Diff returns a unified diff that has no unchanged line. It compares only the lines that were edited. Given two
// whole texts that differ in many places, a diff algorithm gives up and prints what lies between them too.
func (r Result) Diff(path string) (string, error) {
	var edits []udiff.Edit
	for rest := r.splices; len(rest) > 0; {
		start := bytes.LastIndexByte(r.source[:rest[0].start], '\n') + 1
		end := start
		var group []Splice
		for ; len(rest) > 0 && rest[0].start <= end || group == nil; rest = rest[1:] {
			s := rest[0]
			group = append(group, Splice{s.start - start, s.end - start, s.text})
			if s.end >= end {
				end = endOfLine(r.source, s.end)
			}
		}
		before := r.source[start:end]
		for _, e := range udiff.Lines(string(before), string(ApplySplices(before, group))) {
			edits = append(edits, udiff.Edit{Start: start + e.Start, End: start + e.End, New: e.New})
		}
	}
	return UnifiedDiff(path, string(r.source), edits)
}

// UnifiedDiff returns edits of a text as a unified diff that has no unchanged line.
//
// udiff writes the empty side of a hunk as if it had one line, which patch and git refuse. The format wants the line
// before it, and a count of 0.
func UnifiedDiff(path, text string, edits []udiff.Edit) (string, error) {
	diff, err := udiff.ToUnified("a/"+path, "b/"+path, text, edits, 0)
	parts := strings.Split(diff, "\n@@ ")
	for i := 1; i < len(parts); i++ {
		header, lines, _ := strings.Cut(parts[i], " @@")
		sides := strings.Fields(header)
		for j, side := range sides {
			sign := side[:1]
			if line, err := strconv.Atoi(side[1:]); err == nil && !strings.Contains(lines, "\n"+sign) {
				sides[j] = sign + strconv.Itoa(line-1) + ",0"
			}
		}
		parts[i] = strings.Join(sides, " ") + " @@" + lines
	}
	return strings.Join(parts, "\n@@ "), err
}

// endOfLine returns the offset after the line that holds an offset.
func endOfLine(source []byte, offset int) int {
	if length := bytes.IndexByte(source[offset:], '\n'); length >= 0 {
		return offset + length + 1
	}
	return len(source)
}
