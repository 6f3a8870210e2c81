package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"terrantula/config/words"
)

// matchFiles returns the files that match a pattern, sorted.
//
// It does not use filepath.Glob, which ignores a directory that it cannot read. A scan
// takes a state that a listing lacks for deleted, so an incomplete listing must fail.
func matchFiles(files disk, location string) ([]string, error) {
	cleaned := Clean(location)
	w := &walker{files: files, found: map[string]bool{}}
	prefix, _ := pattern(cleaned).prefix()
	start, _ := path.Split(prefix)
	if err := w.walk(start, strings.Split(cleaned[len(start):], "/")); err != nil {
		return nil, err
	}
	var paths []string
	match := pattern(cleaned).matcher()
	for candidate := range w.found {
		if _, matches := match(candidate); matches {
			paths = append(paths, candidate)
		}
	}
	slices.Sort(paths)
	return paths, nil
}

// walker finds the files that may match a pattern.
type walker struct {
	files disk
	found map[string]bool
	// above has the directories that ** has entered on the way here, so that a link back to one is not followed.
	above []fs.FileInfo
}

// walk looks for the remaining steps of the pattern in a directory, which is "" or ends in a slash.
func (w *walker) walk(directory string, steps []string) error {
	step := pattern(steps[0])
	if !step.hasWildcard() {
		return w.visit(directory+steps[0], steps[1:])
	}
	names, err := w.files.Names(path.Clean(directory))
	if isAbsent(err) {
		return nil
	} else if err != nil {
		return cannotList(directory, err)
	}
	if step == anyDepth {
		return w.walkAnyDepth(directory, names, steps)
	}
	match := step.matcher()
	for _, name := range names {
		if _, matches := match(name); matches {
			if err := w.visit(directory+name, steps[1:]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *walker) walkAnyDepth(directory string, names, steps []string) error {
	info, err := w.files.Stat(path.Clean(directory))
	if err != nil {
		return cannotList(directory, err)
	}
	if slices.ContainsFunc(w.above, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
		return nil
	}
	rest := steps[1:]
	for len(rest) > 0 && rest[0] == anyDepth {
		rest = rest[1:]
	}
	if len(rest) == 0 {
		rest = []string{"*"}
	}
	if err := w.walk(directory, rest); err != nil {
		return err
	}
	w.above = append(w.above, info)
	defer func() { w.above = w.above[:len(w.above)-1] }()
	for _, name := range names {
		if !strings.HasPrefix(name, ".") {
			if err := w.visit(directory+name, steps); err != nil {
				return err
			}
		}
	}
	return nil
}

// visit records a file if no steps remain, and otherwise goes on into a directory.
func (w *walker) visit(name string, steps []string) error {
	info, err := w.files.Stat(name)
	switch {
	case len(steps) == 0 && err == nil:
		if !info.IsDir() {
			w.found[name] = true
		}
	case len(steps) == 0:
		// A link that leads nowhere, or a file that cannot be examined, is kept. Reading it reports the problem.
		if _, err := w.files.Lstat(name); !isAbsent(err) {
			w.found[name] = true
		}
	case err == nil && info.IsDir():
		return w.walk(name+"/", steps)
	case err != nil && !isAbsent(err):
		return cannotList(name, err)
	}
	return nil
}

// isAbsent reports whether an error says that nothing is at a path. That includes a link that leads in a circle, and
// one that leads out of a server's directory, for which os.Root has no error of its own.
func isAbsent(err error) bool {
	_, isErrno := errors.AsType[syscall.Errno](err)
	return err != nil && !isErrno ||
		errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP)
}

func cannotList(directory string, err error) error {
	if errno, isErrno := errors.AsType[syscall.Errno](err); isErrno {
		err = errno // without the path, which may show where a server keeps its states
	}
	return fmt.Errorf("%s cannot be listed (%w), so some states may not be found; "+
		"make it readable, or write a pattern that leaves it out", words.Quote(path.Clean(directory)), err)
}
