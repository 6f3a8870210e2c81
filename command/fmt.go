package command

import (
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
	details:  "It lists the files that it changes.",
	example:  "terrantula fmt -check -diff",
	setup: func(f *flags) action {
		var check, diff bool
		f.toggle(&check, "check", "Write nothing, and exit with 1 if a file would change.")
		f.toggle(&diff, "diff", "Also show the changes.")
		f.jsonFlag()
		return func(s *session, paths []string) error {
			result := formatFiles(paths, !check, diff)
			err := s.reportFindings(result.Findings, s.show(result, func(t *views.Text) {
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
		changed := reformattedFile{Path: file.Path}
		if withDiff {
			changed.Diff = udiff.Unified("old/"+file.Path, "new/"+file.Path, string(file.Before), string(file.After))
		}
		result.Files = append(result.Files, changed)
	}
	return result
}
