package command

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"terrantula/command/views"
)

//go:embed starter
var starter embed.FS

var initCommand = definition{
	name:     "init",
	args:     "[DIR]",
	synopsis: "Write a small blueprint, and a state to scan",
	details:  "It overwrites nothing.",
	example:  "terrantula init demo",
	setup: func(f *flags) action {
		f.jsonFlag()
		return func(s *session, args []string) error {
			directory := "."
			commands := s.commands()
			if len(args) > 0 && filepath.Clean(args[0]) != "." {
				directory = args[0]
				if filepath.IsAbs(directory) {
					commands.Before = []string{"-chdir=" + directory}
				} else {
					commands.Before = []string{"-chdir=" + filepath.Join(s.flags.directory, directory)}
				}
			}
			written, err := writeStarter(directory)
			if err != nil {
				return err
			}
			var result initResult
			for _, path := range written {
				result.Files = append(result.Files, writtenFile{path})
			}
			return s.show(result, func(t *views.Text) { t.Starter(written, commands) })
		}
	},
}

type initResult struct {
	Files []writtenFile `json:"files"`
}

type writtenFile struct {
	Path string `json:"path"`
}

func writeStarter(directory string) (written []string, err error) {
	files, err := fs.Sub(starter, "starter")
	if err != nil {
		return nil, err
	}
	names, _ := fs.Glob(files, "*") // the pattern is valid
	for _, name := range names {
		path := filepath.Join(directory, name)
		if _, err := os.Lstat(path); err == nil {
			return nil, fmt.Errorf("%s already exists, so nothing was written; name an empty directory", path)
		}
		written = append(written, path)
	}
	return written, os.CopyFS(directory, files)
}
