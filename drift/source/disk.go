package source

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// disk is the files that a path can name: all of this machine's, or those inside a Confinement.
type disk interface {
	// Candidates lists the paths that may match a pattern. It can include hidden files and directories.
	Candidates(p pattern) ([]string, error)
	// OpenState returns errors that can be shown to the user.
	OpenState(path string) (*os.File, error)
	Stat(path string) (fs.FileInfo, error)
	Lstat(path string) (fs.FileInfo, error)
	Readlink(path string) (string, error)
	Close() error
}

const workingDirectory = "the working directory"

func noSuchFile(start string) error {
	return errors.New("there is no such file; a relative path starts at " + start)
}

type wholeDisk struct{}

func openWholeDisk() (disk, error) { return wholeDisk{}, nil }

func (wholeDisk) Candidates(p pattern) ([]string, error) {
	return filepath.Glob(pattern(filepath.ToSlash(string(p))).glob())
}

func (wholeDisk) OpenState(path string) (*os.File, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, noSuchFile(workingDirectory)
	}
	return file, errors.Unwrap(err)
}

func (wholeDisk) Stat(path string) (fs.FileInfo, error)  { return os.Stat(path) }
func (wholeDisk) Lstat(path string) (fs.FileInfo, error) { return os.Lstat(path) }
func (wholeDisk) Readlink(path string) (string, error)   { return os.Readlink(path) }
func (wholeDisk) Close() error                           { return nil }
