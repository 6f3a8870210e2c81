package views

import (
	"strings"

	"terrantula/command/backend"
	"terrantula/config/words"
)

// proposedFiles writes what a run's pull request does to each file.
func (t *Text) proposedFiles(run backend.Run) {
	for _, file := range run.Files {
		name := t.paint(bold, "# "+words.Visible(file.Path))
		switch {
		case file.Deleted:
			t.Linef("  %s will be deleted", name)
		case file.Diff != nil && *file.Diff == "":
			t.Linef("  %s will stay as it is", name)
		case file.Diff != nil:
			t.Linef("  %s will be changed", name)
			t.changedLines(*file.Diff)
		case file.Content != nil:
			t.Linef("  %s will be proposed", name)
			for line := range strings.Lines(*file.Content) {
				differ{Text: t}.line(0, added, words.Visible(strings.TrimSuffix(line, "\n")))
			}
		}
		t.Linef("")
	}
	if len(run.Files) > 0 && run.Files[0].BaseError != "" {
		t.Linef("%s\n  %s\n",
			t.paint(yellow, "The base branch could not be read, so what these files replace is not shown:"),
			words.Visible(run.Files[0].BaseError))
	}
}

// changedLines writes the hunks of a unified diff.
func (t *Text) changedLines(diff string) {
	_, hunks, _ := strings.Cut(diff, "\n@@")
	for line := range strings.Lines("@@" + hunks) {
		m, line := mark(line[0]), strings.TrimRight(line, "\r\n")
		if m == added || m == removed {
			differ{Text: t}.line(0, m, words.Visible(line[1:]))
		} else {
			t.Linef("  %s", words.Visible(line))
		}
	}
}
