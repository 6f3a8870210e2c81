package views

import (
	"strings"

	"terrantula/config/words"
)

// Starter writes which files a new blueprint has, and what to do with them.
func (t *Text) Starter(paths []string, commands Commands) {
	t.Linef("Wrote %s.\n", words.Visible(words.List(paths, len(paths))))
	t.Linef("To plan the fleet and write it to a catalog:\n  %s", commands.Line("apply"))
	t.Linef("Then, to find the cluster that was upgraded behind its back:\n  %s", commands.Line("drift scan"))
}

// Reformatted names a file that formatting changes, with its unified diff unless that is "".
func (t *Text) Reformatted(path, diff string) {
	t.Linef("%s", words.Visible(path))
	for line := range strings.Lines(diff) {
		t.Linef("%s", words.Visible(strings.TrimRight(line, "\r\n")))
	}
}
