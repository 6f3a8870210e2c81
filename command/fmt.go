package command

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"terrantula/command/views"
	"terrantula/config"
	"terrantula/config/kinds"
	"terrantula/config/words"
)

var fmtCommand = definition{
	name:     "fmt",
	args:     "[PATH...]",
	synopsis: "Format HCL blueprints",
	details:  "It lists the files that it changes. Given -, it prints standard input, formatted.",
	example:  "terrantula fmt -check -diff",
	setup: func(f *flags) action {
		var check, diff bool
		f.toggle(&check, "check", "Write nothing, and exit with 1 if a file would change.")
		f.toggle(&diff, "diff", "Also show the changes.")
		f.jsonFlag()
		return func(s *session, paths []string) error {
			var result fmtResult
			switch {
			case !slices.Contains(paths, "-"):
				result = formatFiles(paths, !check, diff)
			case len(paths) > 1:
				return errors.New("- stands for standard input, and cannot go with other paths")
			default:
				result = formatInput(s, !check && !diff, diff)
			}
			err := s.reportFindings(result.Findings, s.show(result, func(t *views.Text) {
				if result.Text != nil {
					_, _ = io.WriteString(t, *result.Text) // finish reports it
					return
				}
				for _, file := range result.Files {
					t.Reformatted(file.Path, file.Diff)
				}
			}))
			return failIf(check && len(result.Files) > 0, err)
		}
	},
}

type fmtResult struct {
	Files    []reformattedFile `json:"files"`
	Findings kinds.Findings    `json:"findings"`
	Text     *string           `json:"text,omitzero"` // standard input, formatted
}

type reformattedFile struct {
	Path string `json:"path"`
	Diff string `json:"diff,omitzero"` // only under -diff
}

func formatFiles(paths []string, save, withDiff bool) fmtResult {
	files, findings := config.Format(paths)
	result := fmtResult{Findings: findings}
	for _, file := range files {
		if save {
			if err := file.Save(); err != nil {
				result.Findings = append(result.Findings,
					kinds.Errorf(kinds.CodeWriteBack,
						"Cannot write a file", "%s is left as it was: %s.", words.Quote(file.Path), err))
				continue
			}
		}
		result.Files = append(result.Files, describeReformat(file, withDiff))
	}
	return result
}

func formatInput(s *session, withText, withDiff bool) fmtResult {
	input, findings := config.FormatStream("<stdin>", s.process.Stdin)
	result := fmtResult{Findings: findings}
	if len(findings) > 0 {
		return result
	}
	if !bytes.Equal(input.Before, input.After) {
		result.Files = append(result.Files, describeReformat(input, withDiff))
	}
	if withText {
		result.Text = new(string(input.After))
	}
	return result
}

func describeReformat(file config.Reformat, withDiff bool) reformattedFile {
	changed := reformattedFile{Path: file.Path}
	if withDiff {
		changed.Diff = udiff.Unified("old/"+file.Path, "new/"+file.Path, string(file.Before), string(file.After))
	}
	return changed
}
