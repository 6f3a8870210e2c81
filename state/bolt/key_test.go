package bolt

import (
	"cmp"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestKeysSortAsTheirTuplesAndGiveThemBack(t *testing.T) {
	tuples := rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune("\x00\x01\x02a")), 0, 3, -1), 1, 3)
	for seed := range 1000 {
		a, b := tuples.Example(seed), tuples.Example(seed+1)
		if cmp.Compare(keyOf(a...), keyOf(b...)) != slices.Compare(a, b) {
			t.Errorf("the keys of %q and %q sort otherwise", a, b)
		}
		if parts := keyOf(a...).parts(); !slices.Equal(parts, a) {
			t.Errorf("%q came back as %q", a, parts)
		}
	}
}
