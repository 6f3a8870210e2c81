package confine

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Glob lists the files below a directory that match a pattern, as paths relative to that directory with forward
// slashes. A relative directory is tried under each root, and the first one with a match is used. Hidden files and
// links that lead outside are left out, and links to directories are not followed.
//
// Terraform's state and variable files are listed although Open refuses them. A blueprint that reads one then
// fails, which is safer than pruning the items that the file would have declared.
func (r *Roots) Glob(directory, pattern string) ([]string, error) {
	pattern = path.Clean(pattern)
	if !doublestar.ValidatePattern(pattern) || path.IsAbs(pattern) {
		return nil, errors.New(`the pattern is not valid; write one like "tenants/**/*.yaml"`)
	}
	prefix, pattern := doublestar.SplitPattern(pattern)
	if strings.HasPrefix(pattern, ".") {
		return nil, ErrHidden
	}
	var pathErr error
	searched := false
	for _, candidate := range r.candidates(filepath.Join(directory, prefix)) {
		at, err := r.resolve(candidate)
		if err != nil {
			if !errors.Is(err, fs.ErrNotExist) {
				pathErr = err
			}
			continue
		}
		matches, err := r.walk(at, pattern)
		for i, match := range matches {
			matches[i] = path.Join(prefix, match)
		}
		searched = true
		if err != nil || len(matches) > 0 {
			return matches, err
		}
	}
	if searched {
		return nil, nil
	}
	return nil, pathErr
}

func (r *Roots) walk(from resolvedPath, pattern string) (matches []string, err error) {
	root, err := os.OpenRoot(from.directory)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	below, err := fs.Sub(root.FS(), filepath.ToSlash(from.path))
	if err != nil {
		return nil, err
	}
	err = fs.WalkDir(below, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case entry.IsDir():
			tooDeep := !strings.Contains(pattern, "**") && strings.Count(name, "/") >= strings.Count(pattern, "/")
			if tooDeep || isHidden(entry.Name()) {
				return fs.SkipDir
			}
		case doublestar.MatchUnvalidated(pattern, name) && r.isInside(filepath.Join(from.directory, from.path, name)):
			matches = append(matches, name)
		}
		return nil
	})
	return matches, err
}

func (r *Roots) isInside(path string) bool {
	at, err := r.resolve(path)
	if err != nil {
		return false
	}
	info, err := os.Lstat(filepath.Join(at.directory, at.path))
	return err == nil && info.Mode().IsRegular()
}
