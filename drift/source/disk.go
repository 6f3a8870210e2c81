package source

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// disk is where paths lead: anywhere on this machine, or into a Confinement.
type disk interface {
	// Expand treats `*` alone as special; brackets and question marks are ordinary in a path.
	Expand(pattern string) ([]string, error)
	// OpenState words its errors for the user.
	OpenState(path string) (*os.File, error)
	Stat(path string) (fs.FileInfo, error)
	Lstat(path string) (fs.FileInfo, error)
	Readlink(path string) (string, error)
	Close() error
}

func (f *Finder) openDisk() (disk, error) {
	if f.Confine != nil {
		return f.Confine.openDisk()
	}
	return wholeDisk{}, nil
}

// pathStart names the directory that a relative path starts at.
func (f *Finder) pathStart() string {
	if f.Confine != nil {
		return projectDirectory
	}
	return workingDirectory
}

const workingDirectory = "the working directory"

func noSuchFile(start string) error {
	return errors.New("there is no such file; a relative path starts at " + start)
}

type wholeDisk struct{}

func (wholeDisk) Expand(pattern string) ([]string, error) {
	return filepath.Glob(strings.NewReplacer("[", "[[]", "?", "[?]").Replace(pattern))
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
