package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const lockPollInterval = 50 * time.Millisecond

func (f *Finder) findFiles(location string) ([]State, error) {
	paths := []string{location}
	if strings.Contains(location, "*") {
		var err error
		if paths, err = glob(location); err != nil {
			return nil, err
		}
	}
	states := make([]State, len(paths))
	for i, path := range paths {
		states[i] = State{path, func(ctx context.Context, consume func(io.Reader) error) error {
			return f.readFile(ctx, path, consume)
		}}
	}
	return states, nil
}

// glob expands `*` alone; brackets and question marks are ordinary in a path.
// As in a shell, `*` passes over hidden files, which keeps lock files and the
// backend pointers in .terraform out.
func glob(pattern string) ([]string, error) {
	matches, err := filepath.Glob(strings.NewReplacer("[", "[[]", "?", "[?]").Replace(pattern))
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, match := range matches {
		if info, err := os.Stat(match); (err != nil || !info.IsDir()) && hiddenSteps(match) <= hiddenSteps(pattern) {
			paths = append(paths, filepath.ToSlash(match))
		}
	}
	if len(paths) == 0 {
		return nil, errors.New("no file matches the pattern; a relative one starts at the working directory")
	}
	return paths, nil
}

func hiddenSteps(path string) int {
	return strings.Count("/"+filepath.ToSlash(filepath.Clean(path)), "/.")
}

// readFile reads a state that Terraform is not writing. Terraform rewrites it in
// place, so a read during an apply can see valid JSON with most instances missing.
func (f *Finder) readFile(ctx context.Context, path string, consume func(io.Reader) error) error {
	deadline := time.Now().Add(f.LockTimeout)
	for {
		lock := findLock(path)
		if lock == "" {
			if stable, err := readOnce(path, consume); stable {
				return err
			}
		}
		if !time.Now().Before(deadline) {
			if lock == "" {
				return errors.New("it kept changing while it was read; scan again when Terraform has finished")
			}
			return fmt.Errorf("it is locked by Terraform (waited %s); scan again when that has finished, or remove %s if nothing is running", f.LockTimeout, lock)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(lockPollInterval):
		}
	}
}

// findLock returns the lock file beside the state, or beside what it links to, or "".
func findLock(path string) string {
	paths := []string{path}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		paths = append(paths, target)
	}
	for _, path := range paths {
		lock := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".lock.info")
		if _, err := os.Lstat(lock); err == nil {
			return lock
		}
	}
	return ""
}

// readOnce also reports whether the file stayed as it was throughout.
func readOnce(path string, consume func(io.Reader) error) (stable bool, err error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return true, errors.New("there is no such file; a relative path starts at the working directory")
	} else if err != nil {
		return true, errors.Unwrap(err)
	}
	defer file.Close()
	before, err := file.Stat()
	if err != nil {
		return true, err
	}
	if before.IsDir() {
		return true, errors.New("it is a directory; name the state file in it, or use a pattern such as DIR/*.tfstate")
	}
	err = consume(file)
	if !before.Mode().IsRegular() { // a pipe, as from <(tofu state pull), can be read only once
		return true, err
	}
	after, statErr := file.Stat()
	return statErr == nil && after.Size() == before.Size() && after.ModTime().Equal(before.ModTime()) && findLock(path) == "", err
}
