package command

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"terrantula/config"
	"terrantula/config/kinds"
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
		return func(s *session, paths []string) error {
			files, findings := config.Format(paths)
			for _, file := range files {
				if s.out.Linef("%s", kinds.Visible(file.Path)); diff {
					for line := range strings.Lines(udiff.Unified("old/"+file.Path, "new/"+file.Path, string(file.Before), string(file.After))) {
						s.out.Linef("%s", kinds.Visible(strings.TrimRight(line, "\r\n")))
					}
				}
				if check {
					continue
				}
				if err := file.Save(); err != nil {
					return fmt.Errorf("cannot format %s: %w", file.Path, err)
				}
			}
			if err := s.conclude(findings, nil); err != nil || !check || len(files) == 0 {
				return err
			}
			return exitCode(exitError)
		}
	},
}
