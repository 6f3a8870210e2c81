package bolt

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// privateDirectory is the name of the directory that gets a .gitignore when it is created.
const privateDirectory = ".terrantula"

// link is os.Link, except in the test of file systems that have no hard links.
var link = os.Link

// create builds the catalog in a temporary file (the draft) beside its path, and then moves it into place, so that
// nobody sees a partial catalog. It returns errLostRace if another process created the catalog first.
func (s *Store) create(ctx context.Context, fill func(draft *os.File) error) (err error) {
	if target, err := os.Readlink(s.path); err == nil && !exists(s.path) {
		return fmt.Errorf("the catalog %s is a symbolic link to %s, which does not exist; "+
			"name the target itself, or remove the link", s.path, target)
	}
	directory := filepath.Dir(s.path)
	made, err := makeDirectories(directory)
	defer func() {
		if err != nil {
			removeDirectories(made)
		}
	}()
	if err != nil {
		return failedTo("create", s.name, err)
	}
	handle, err := os.CreateTemp(directory, s.draftPrefix()) // with mode 0600
	if err != nil {
		return failedTo("create", s.name, err)
	}
	defer os.Remove(handle.Name())

	if err := fill(handle); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := s.publish(ctx, handle.Name()); err != nil {
		return err
	}
	s.removeStaleDrafts()
	syncDirectory(directory)
	for _, child := range made {
		syncDirectory(filepath.Dir(child))
	}
	s.options.Logger.Debug("created the catalog", "path", s.name)
	return nil
}

// bytesPerDraftCommit is how much is written to a draft at a time. A commit holds a second copy of its records in
// memory. Nobody sees a draft until it is complete, so it need not be written in one.
const bytesPerDraftCommit = 16 << 20

// fill writes a whole catalog to an empty file, syncs it and closes it.
func (s *Store) fill(handle *os.File, w *writer) error {
	draft := &file{handle: handle}
	defer draft.close()
	err := draft.begin(writing)
	if err == nil {
		err = writeFormat(draft.tx, w.catalogID)
	}
	if err != nil {
		return failedTo("create", s.name, err)
	}
	for {
		if err := w.commit(draft.tx, bytesPerDraftCommit); err != nil || !w.hasWrites() {
			return err
		}
		next, err := draft.db.Begin(true)
		if err != nil {
			return failedTo("create", s.name, err)
		}
		draft.tx = next
	}
}

// publish gives the draft the catalog's name, unless that is taken.
func (s *Store) publish(ctx context.Context, draft string) error {
	if link(draft, s.path) == nil {
		return nil
	}
	if exists(s.path) {
		return errLostRace
	}
	// The file system has no hard links. A rename would overwrite an existing catalog, so take a lock to exclude other
	// processes that are creating one.
	lockPath := filepath.Join(filepath.Dir(s.path), s.draftPrefix()+"lock")
	lockFile, err := os.OpenFile(lockPath, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return failedTo("create", s.name, err)
	}
	defer release(lockFile)
	if err := s.lock(ctx, lockFile, writing, time.Now()); err != nil {
		return err
	}
	if exists(s.path) {
		_ = os.Remove(lockFile.Name())
		return errLostRace
	}
	if err := os.Rename(draft, s.path); err != nil {
		return failedTo("create", s.name, err)
	}
	return nil
}

func (s *Store) draftPrefix() string { return "." + filepath.Base(s.path) + ".creating-" }

// removeStaleDrafts removes the drafts left by processes that were killed while creating the catalog. It runs only
// once the catalog exists, when any process that is still creating one has already lost the race.
func (s *Store) removeStaleDrafts() {
	directory := filepath.Dir(s.path)
	entries, _ := os.ReadDir(directory)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), s.draftPrefix()) {
			_ = os.Remove(filepath.Join(directory, entry.Name()))
		}
	}
}

// makeDirectories is os.MkdirAll, but returns those that it made, outermost first.
func makeDirectories(directory string) (made []string, err error) {
	parent := filepath.Dir(directory)
	if exists(directory) || parent == directory {
		return nil, nil
	}
	if made, err = makeDirectories(parent); err != nil {
		return made, err
	}
	err = os.Mkdir(directory, 0o755)
	if errors.Is(err, fs.ErrExist) {
		return made, nil
	}
	if err != nil {
		return made, err
	}
	if filepath.Base(directory) == privateDirectory {
		err = os.WriteFile(filepath.Join(directory, ".gitignore"), []byte("*\n"), 0o644)
	}
	return append(made, directory), err
}

// removeDirectories undoes makeDirectories, except for directories in which another process has put files.
func removeDirectories(made []string) {
	for _, directory := range slices.Backward(made) {
		entries, _ := os.ReadDir(directory)
		if len(entries) == 1 && filepath.Base(directory) == privateDirectory {
			_ = os.Remove(filepath.Join(directory, ".gitignore"))
		}
		_ = os.Remove(directory)
	}
}

// syncDirectory makes a new directory entry survive a power cut, on the systems that support it.
func syncDirectory(directory string) {
	if handle, err := os.Open(directory); err == nil {
		_ = handle.Sync()
		_ = handle.Close()
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
