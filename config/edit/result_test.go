package edit_test

import (
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"terrantula/config/edit"
)

// The expected hunks are those of diff -U0.
func TestUnifiedDiffCountsAnEmptySideAsNoLine(t *testing.T) {
	const before = "a\n-b\nc\n"
	for after, want := range map[string]string{
		"a\n-b\nc\n+d\n": "@@ -3,0 +4 @@\n++d\n",
		"a\nc\nd\ne\n":   "@@ -2 +1,0 @@\n--b\n@@ -3,0 +3,2 @@\n+d\n+e\n",
		"z\na\n-b\nd\n":  "@@ -0,0 +1 @@\n+z\n@@ -3 +4 @@\n-c\n+d\n",
	} {
		got, err := edit.UnifiedDiff("f", before, udiff.Lines(before, after))
		if err != nil || got != "--- a/f\n+++ b/f\n"+want {
			t.Errorf("for %q got\n%s(%v), want\n%s", after, got, err, want)
		}
	}
}
