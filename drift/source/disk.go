package source

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// disk is the files that a path can name: all of this machine's, or those inside a Confinement.
type disk interface {
	// Names lists a directory.
	Names(directory string) ([]string, error)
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

func (wholeDisk) Names(directory string) ([]string, error) { return namesIn(os.Open(directory)) }

func namesIn(directory *os.File, err error) ([]string, error) {
	if err != nil {
		return nil, err
	}
	defer directory.Close()
	return directory.Readdirnames(0)
}

// realPath is the same for all paths that lead to one file.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	absolute, _ := filepath.Abs(path) // it fails only without a working directory
	return cmp.Or(absolute, path)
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
