// Package confine opens files for a blueprint that is not trusted. CI plans
// other people's pull requests and posts the result, so a blueprint must not
// reach a file outside the project, a hidden one such as .git/config or .env, or
// one in which Terraform keeps secrets.
package confine

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"terrantula/config/lists"
)

// The reasons for which a path is refused.
var (
	ErrOutside = errors.New(
		"it is outside the working directory and the blueprint's own, or a link leads there; move the file inside")
	ErrHidden = errors.New("files and directories whose names start with a dot are not read, even through a link; " +
		"move or rename the file")
	ErrNotFile = errors.New("it is not a regular file")
	ErrState   = errors.New("a Terraform state or plan holds secrets, so it is not read, even through a link; " +
		"use a drift source or import-terraform, which leave them out")
	ErrVariables = errors.New("a file of Terraform variables often holds secrets, so it is not read, " +
		"even through a link; pass it with -var-file, or keep the data in a file of its own")
)

// Roots is the set of directories that may be read, in the order in which a relative path is tried.
type Roots struct {
	paths    []string // absolute
	resolved []string // the same, without links
}

// New returns Roots that allow reading inside the given directories.
func New(directories ...string) (*Roots, error) {
	r := &Roots{}
	for _, directory := range directories {
		given, err := filepath.Abs(directory)
		if err != nil {
			return nil, err
		}
		resolved, err := filepath.EvalSymlinks(given)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(r.paths, given) {
			r.paths = append(r.paths, given)
			r.resolved = append(r.resolved, resolved)
		}
	}
	return r, nil
}

// Open opens the first regular file that path names.
func (r *Roots) Open(path string) (*os.File, error) {
	failure := fs.ErrNotExist
	for _, candidate := range r.candidates(path) {
		at, err := r.resolve(candidate)
		if err == nil {
			if err := cmp.Or(checkName(candidate), checkName(at.path)); err != nil {
				return nil, err
			}
			return at.open()
		}
		switch {
		case errors.Is(err, fs.ErrNotExist):
		// Report the error. Trying the next directory could silently read another file of the same name.
		case r.allows(candidate):
			return nil, err
		case !errors.Is(failure, ErrHidden):
			failure = err
		}
	}
	return nil, failure
}

// Exists reports whether path names a file. It returns an error for one that Open would refuse, and for a path
// that is not allowed under any root.
func (r *Roots) Exists(path string) (bool, error) {
	allowed := lists.Filter(r.candidates(path), r.allows)
	isThere := func(candidate string) bool {
		_, err := r.resolve(candidate)
		return !errors.Is(err, fs.ErrNotExist)
	}
	if len(allowed) > 0 && !slices.ContainsFunc(allowed, isThere) {
		return false, nil
	}
	file, err := r.Open(path)
	if err != nil {
		return false, err
	}
	return true, file.Close()
}

var (
	stateName = regexp.MustCompile(`(?i)\.tfstate(\.|$)`)
	// Among the JSON variable files, this matches only those that Terraform loads automatically. The others are
	// often a fleet's data, with one file for each tenant.
	variablesName = regexp.MustCompile(`(?i)(\.tfvars|(^terraform|\.auto)\.tfvars\.json)$`)
)

func checkName(path string) error {
	switch name := filepath.Base(path); {
	case stateName.MatchString(name):
		return ErrState
	case variablesName.MatchString(name):
		return ErrVariables
	}
	return nil
}

func (r *Roots) candidates(path string) []string {
	if filepath.IsAbs(path) {
		return []string{filepath.Clean(path)}
	}
	candidates := make([]string, len(r.paths))
	for i, directory := range r.paths {
		candidates[i] = filepath.Join(directory, path)
	}
	return candidates
}

// resolvedPath is a path with no links, relative to one of the root directories.
type resolvedPath struct{ directory, path string }

func (r *Roots) allows(path string) bool {
	_, err := within(slices.Concat(r.paths, r.resolved), path)
	return err == nil
}

// resolve follows the links in path and checks that it stays inside the roots. It checks the path as written
// first, so that the error does not reveal which files exist outside.
func (r *Roots) resolve(path string) (resolvedPath, error) {
	if _, err := within(slices.Concat(r.paths, r.resolved), path); err != nil {
		return resolvedPath{}, err
	}
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return resolvedPath{}, err
	}
	return within(r.resolved, resolved)
}

func within(directories []string, path string) (resolvedPath, error) {
	pathErr := ErrOutside
	for _, directory := range directories {
		relative, err := filepath.Rel(directory, path)
		if err != nil || !filepath.IsLocal(relative) {
			continue
		}
		if !slices.ContainsFunc(strings.Split(filepath.ToSlash(relative), "/"), isHidden) {
			return resolvedPath{directory, relative}, nil
		}
		pathErr = ErrHidden
	}
	return resolvedPath{}, pathErr
}

func isHidden(name string) bool { return name != "." && strings.HasPrefix(name, ".") }

// open uses os.Root, which stays inside the directory even if a link was created after the path was resolved.
func (p resolvedPath) open() (*os.File, error) {
	root, err := os.OpenRoot(p.directory)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if info, err := root.Lstat(p.path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() { // opening a pipe would block forever
		return nil, ErrNotFile
	}
	return root.Open(p.path)
}
