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
)

// The reasons for which a path is refused.
var (
	ErrOutside = errors.New("it is outside the working directory and the blueprint's own, or a link leads there; move the file inside")
	ErrHidden  = errors.New("files and directories whose names start with a dot are not read, even through a link; move or rename the file")
	ErrNotFile = errors.New("it is not a regular file")
	ErrState   = errors.New("a Terraform state or plan holds secrets, so it is not read, even through a link; use a drift source or import-terraform, which leave them out")
	ErrVariables  = errors.New("a file of Terraform variables often holds secrets, so it is not read, even through a link; pass it with -var-file, or keep the data in a file of its own")
)

// Roots is the directories that may be read, in the order in which a relative path is tried.
type Roots struct {
	paths []string // absolute
	resolved  []string // the same, without links
}

// New returns the space of some directories.
func New(directories ...string) (*Roots, error) {
	s := &Roots{}
	for _, directory := range directories {
		given, err := filepath.Abs(directory)
		if err != nil {
			return nil, err
		}
		resolved, err := filepath.EvalSymlinks(given)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(s.paths, given) {
			s.paths, s.resolved = append(s.paths, given), append(s.resolved, resolved)
		}
	}
	return s, nil
}

// Open opens the first regular file that path names.
func (s *Roots) Open(path string) (*os.File, error) {
	failure := fs.ErrNotExist
	for _, candidate := range s.candidates(path) {
		at, err := s.resolve(candidate)
		if err == nil {
			if err := cmp.Or(checkName(candidate), checkName(at.path)); err != nil {
				return nil, err
			}
			return at.open()
		}
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case s.allows(candidate): // were this one passed over, another of its name might be read unawares
			return nil, err
		case !errors.Is(failure, ErrHidden):
			failure = err
		}
	}
	return nil, failure
}

var (
	stateName = regexp.MustCompile(`(?i)\.tfstate(\.|$)`)
	// Of the JSON ones, only those that Terraform loads unasked: the others are often a fleet's data, one for each tenant.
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

func (s *Roots) candidates(path string) []string {
	if filepath.IsAbs(path) {
		return []string{filepath.Clean(path)}
	}
	candidates := make([]string, len(s.paths))
	for i, directory := range s.paths {
		candidates[i] = filepath.Join(directory, path)
	}
	return candidates
}

// resolvedPath is a path without links, below one of the directories.
type resolvedPath struct{ directory, path string }

func (s *Roots) allows(path string) bool {
	_, err := within(slices.Concat(s.paths, s.resolved), path)
	return err == nil
}

// resolve judges a path as it is written first, so that the answer does not tell what exists outside.
func (s *Roots) resolve(path string) (resolvedPath, error) {
	if _, err := within(slices.Concat(s.paths, s.resolved), path); err != nil {
		return resolvedPath{}, err
	}
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return resolvedPath{}, err
	}
	return within(s.resolved, resolved)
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

// open goes through os.Root, which holds even if a link has appeared since the path was resolved.
func (p resolvedPath) open() (*os.File, error) {
	root, err := os.OpenRoot(p.directory)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if info, err := root.Lstat(p.path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() { // opening a pipe would wait for ever
		return nil, ErrNotFile
	}
	return root.Open(p.path)
}
