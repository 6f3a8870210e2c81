package source

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"terrantula/state/network"
)

// ErrDirectory is the error for a location that is a directory.
var ErrDirectory = errors.New("it is a directory; name the state file in it, or use a pattern such as DIR/*.tfstate")

const lockPollInterval = 50 * time.Millisecond

func findFiles(access diskAccess, location string) ([]State, error) {
	paths := []string{location}
	if pattern(location).hasWildcard() {
		var err error
		paths, err = listFiles(access, location)
		if err != nil {
			return nil, err
		}
	}
	states := make([]State, len(paths))
	for i, path := range paths {
		read := func(ctx context.Context, consume func(io.Reader) error) error {
			return readFile(ctx, access, path, consume)
		}
		ifChanged := func(ctx context.Context, known string, consume func(io.Reader) error) (string, error) {
			var version string
			err := read(ctx, func(content io.Reader) (err error) {
				version, err = fileVersion(content)
				if err != nil {
					return err
				}
				if known != "" && version == known {
					return ErrUnchanged
				}
				return consume(content)
			})
			return version, err
		}
		states[i] = State{Location: path, Identity: access.identify(path), Read: read, ReadIfChanged: ifChanged}
	}
	return states, nil
}

// fileVersion returns a hash of a regular file, and "" for a pipe. It leaves the content unread. Size and time
// would not do, because a copy or a restore can keep both. Hashing is far faster than parsing.
func fileVersion(content io.Reader) (string, error) {
	const maxBytes = 2 << 30 // a larger state is refused unread
	file, isFile := content.(*os.File)
	if !isFile {
		return "", nil
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxBytes {
		return "", err
	}
	hash := sha256.New()
	_, err = io.Copy(hash, io.NewSectionReader(file, 0, info.Size()))
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

func listFiles(access diskAccess, location string) ([]string, error) {
	files, err := access.open()
	if err != nil {
		return nil, err
	}
	defer files.Close()
	paths, err := matchFiles(files, location)
	if err == nil && len(paths) == 0 {
		err = noMatchError("no file matches the pattern; a relative one starts at " + access.start)
	}
	return paths, err
}

// readFile reads a state that Terraform is not writing. Terraform rewrites it in
// place, so a read during an apply can see valid JSON with most instances missing.
func readFile(ctx context.Context, access diskAccess, path string, consume func(io.Reader) error) error {
	files, err := access.open()
	if err != nil {
		return err
	}
	defer files.Close()
	deadline := time.Now().Add(access.lockTimeout)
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
			return fmt.Errorf("it is locked by Terraform (waited %s); scan again when that has finished, "+
				"or remove %s if nothing is running", access.lockTimeout, lock)
		}
		if err := network.Sleep(ctx, lockPollInterval); err != nil {
			return err
		}
	}
}

// findLock returns the path of the lock file beside the state or beside any link target on the way to it. It
// returns "" if there is none.
func findLock(files disk, path string) string {
	const maxLinks = 40
	for range maxLinks {
		// The path is not cleaned, because ".." after a symlinked directory does not undo the step before it.
		directory, name := filepath.Split(path)
		lock := directory + "." + name + ".lock.info"
		if _, err := files.Lstat(lock); err == nil {
			return lock
		}
		target, err := files.Readlink(path)
		if err != nil {
			break
		}
		path = target
		if !filepath.IsAbs(target) {
			path = directory + target
		}
	}
	return ""
}

// readOnce passes the file to consume. stable is false if the file was changed or locked during the read.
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
		return true, ErrDirectory
	}
	err = consume(file)
	if !before.Mode().IsRegular() { // a pipe, as from <(tofu state pull), can be read only once
		return true, err
	}
	after, statErr := file.Stat()
	unchanged := statErr == nil && after.Size() == before.Size() && after.ModTime().Equal(before.ModTime())
	return unchanged && findLock(files, path) == "", err
}
