package browse

import (
	"cmp"
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/state"
)

// compareKeys sorts by type and name, with the numbers in a name by their value: t2 comes before t10.
func compareKeys(a, b state.EntityKey) int {
	if a.Type != b.Type {
		return CompareNames(a.Type, b.Type)
	}
	return CompareNames(a.Name, b.Name)
}

// CompareAddresses is compareKeys for the addresses of entities.
func CompareAddresses(a, b kinds.Address) int {
	return compareKeys(state.EntityKey{Type: a.Type, Name: a.Name}, state.EntityKey{Type: b.Type, Name: b.Name})
}

// CompareNames compares names as text, but runs of digits as numbers. Only equal names give 0.
func CompareNames(a, b string) int {
	for i, j := 0, 0; ; {
		switch {
		case i == len(a) || j == len(b):
			return cmp.Or(cmp.Compare(len(a)-i, len(b)-j), strings.Compare(a, b))
		case isDigit(a[i]) && isDigit(b[j]):
			var x, y string
			x, i = numberAt(a, i)
			y, j = numberAt(b, j)
			if len(x) != len(y) {
				return cmp.Compare(len(x), len(y))
			} else if x != y {
				return strings.Compare(x, y)
			}
		case a[i] != b[j]:
			return cmp.Compare(a[i], b[j])
		default:
			i, j = i+1, j+1
		}
	}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// numberAt returns the digits from start on, without leading zeros, and where they end.
func numberAt(text string, start int) (digits string, end int) {
	for start < len(text) && text[start] == '0' {
		start++
	}
	end = start
	for end < len(text) && isDigit(text[end]) {
		end++
	}
	return text[start:end], end
}

// firstKeys collects one page from keys that come in any order, without sorting them all.
type firstKeys struct {
	after state.EntityKey
	limit int // 0 keeps all
	kept  []state.EntityKey
	total int
}

func (f *firstKeys) add(key state.EntityKey) {
	f.total++
	switch {
	case f.limit == 0:
		f.kept = append(f.kept, key)
	case len(f.kept) == f.limit && compareKeys(key, f.kept[f.limit-1]) > 0:
	case compareKeys(key, f.after) > 0:
		i, _ := slices.BinarySearchFunc(f.kept, key, compareKeys)
		f.kept = window(slices.Insert(f.kept, i, key), 0, f.limit)
	}
}

func (f *firstKeys) sorted() []state.EntityKey {
	slices.SortFunc(f.kept, compareKeys)
	return f.kept
}
