package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"terrantula/state/network"
)

const lockPollInterval = 50 * time.Millisecond

func (f *Finder) findFiles(location string) ([]State, error) {
	if f.Confine != nil && !filepath.IsLocal(location) {
		return nil, errOutside
	}
	paths := []string{location}
	if strings.Contains(location, "*") {
		var err error
		if paths, err = f.glob(location); err != nil {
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

// glob lets `*` pass over hidden files, as a shell does, which keeps lock files
// and the backend pointers in .terraform out.
func (f *Finder) glob(pattern string) ([]string, error) {
	files, err := f.openDisk()
	if err != nil {
		return nil, err
	}
	defer files.Close()
	matches, err := files.Expand(pattern)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, match := range matches {
		if info, err := files.Stat(match); (err != nil || !info.IsDir()) && hiddenSteps(match) <= hiddenSteps(pattern) {
			paths = append(paths, filepath.ToSlash(match))
		}
	}
	if len(paths) == 0 {
		return nil, errors.New("no file matches the pattern; a relative one starts at " + f.pathStart())
	}
	return paths, nil
}

func hiddenSteps(path string) int {
	return strings.Count("/"+filepath.ToSlash(filepath.Clean(path)), "/.")
}

// readFile reads a state that Terraform is not writing. Terraform rewrites it in
// place, so a read during an apply can see valid JSON with most instances missing.
func (f *Finder) readFile(ctx context.Context, path string, consume func(io.Reader) error) error {
	files, err := f.openDisk()
	if err != nil {
		return err
	}
	defer files.Close()
	deadline := time.Now().Add(f.LockTimeout)
	for {
		lock := findLock(files, path)
		if lock == "" {
			if stable, err := readOnce(files, path, consume); stable {
				return err
			}
		}
		if !time.Now().Before(deadline) {
			if lock == "" {
				return errors.New("it kept changing while it was read; scan again when Terraform has finished")
			}
			return fmt.Errorf("it is locked by Terraform (waited %s); scan again when that has finished, or remove %s if nothing is running", f.LockTimeout, lock)
		}
		if err := network.Sleep(ctx, lockPollInterval); err != nil {
			return err
		}
	}
}

// findLock returns the lock file beside the state, or beside what it links to, or "".
func findLock(files disk, path string) string {
	const maxLinks = 40
	for range maxLinks {
		// Nothing is cleaned: after a linked directory, ".." is not the step before.
		directory, name := filepath.Split(path)
		lock := directory + "." + name + ".lock.info"
		if _, err := files.Lstat(lock); err == nil {
			return lock
		}
		target, err := files.Readlink(path)
		if err != nil {
			break
		}
		if path = target; !filepath.IsAbs(target) {
			path = directory + target
		}
	}
	return ""
}

// readOnce also reports whether the file stayed as it was throughout.
func readOnce(files disk, path string, consume func(io.Reader) error) (stable bool, err error) {
	file, err := files.OpenState(path)
	if err != nil {
		return true, err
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
	return statErr == nil && after.Size() == before.Size() && after.ModTime().Equal(before.ModTime()) && findLock(files, path) == "", err
}
