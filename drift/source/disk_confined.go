package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

const projectDirectory = "the project's directory under the server's state root"

var (
	errOutside = errors.New(
		"it leads out of " + projectDirectory + "; use a relative path, and only relative links, that stay inside")
	errNotRegularFile = errors.New("it is not a regular file, and a server reads no other kind")
	errNoDirectory    = errors.New(
		"there is no such file, because the server has no directory for this project under a state root")
)

func openConfinedDisk(directory string) (disk, error) {
	root, err := os.OpenRoot(directory)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errNoDirectory
	} else if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", projectDirectory, errors.Unwrap(err))
	}
	return confinedDisk{root}, nil
}

// confinedDisk never looks outside its root, so no result or error reveals what exists there.
type confinedDisk struct{ *os.Root }

func (d confinedDisk) Names(directory string) ([]string, error) {
	return namesIn(d.openNonBlocking(directory))
}

// openNonBlocking is used because the Open method of os.Root would block on a named pipe.
func (d confinedDisk) openNonBlocking(path string) (*os.File, error) {
	return d.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

func (d confinedDisk) OpenState(path string) (*os.File, error) {
	file, err := d.openNonBlocking(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, noSuchFile(projectDirectory)
	} else if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return nil, errno
	} else if err != nil { // os.Root has no exported error for an escape
		return nil, errOutside
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() && !info.IsDir() {
		file.Close()
		return nil, errNotRegularFile
	}
	return file, nil
}
