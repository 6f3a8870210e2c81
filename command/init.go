package command

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"terrantula/config/kinds"
)

//go:embed starter
var starter embed.FS

var initCommand = definition{
	name:     "init",
	args:     "[DIR]",
	synopsis: "Write a small blueprint, and a state to scan",
	details:  "It overwrites nothing.",
	example:  "terrantula init fleet",
	setup: func(*flags) action {
		return func(s *session, args []string) error {
			directory, commands := ".", s.commands()
			if len(args) > 0 && filepath.Clean(args[0]) != "." {
				if directory = args[0]; filepath.IsAbs(directory) {
					commands.Before = []string{"-chdir=" + directory}
				} else {
					commands.Before = []string{"-chdir=" + filepath.Join(s.flags.directory, directory)}
				}
			}
			written, err := writeStarter(directory)
			if err != nil {
				return err
			}
			s.out.Linef("Wrote %s.\n\nTo plan the fleet and write it to a catalog:\n  %s", kinds.Visible(kinds.Some(written, len(written))), commands.Line("apply"))
			s.out.Linef("Then, to find the cluster that was upgraded behind its back:\n  %s", commands.Line("drift scan"))
			return nil
		}
	},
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
