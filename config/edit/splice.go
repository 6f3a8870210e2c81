package edit

import (
	"cmp"
	"slices"
)

// Splice replaces the bytes from start up to end.
type Splice struct {
	start, end int
	text       string
}

// ApplySplices returns an edited copy of source. It sorts the splices.
func ApplySplices(source []byte, splices []Splice) []byte {
	slices.SortStableFunc(splices, func(a, b Splice) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end))
	})
	var edited []byte
	next := 0
	for _, s := range splices {
		edited = append(append(edited, source[next:max(next, s.start)]...), s.text...)
		next = max(next, s.end)
	}
	return append(edited, source[next:]...)
}
