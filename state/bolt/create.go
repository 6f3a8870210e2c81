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

// privateDirectory is the name of the directory that keeps itself out of git.
const privateDirectory = ".terrantula"

// link is os.Link, except in the test of file systems that have no hard links.
var link = os.Link

// create builds the catalog as a draft beside its path, and then gives it its
// name, so that nobody sees part of it. It may return errLostRace.
func (s *Store) create(ctx context.Context, fill func(draft *os.File) error) (err error) {
	if target, err := os.Readlink(s.path); err == nil && !exists(s.path) {
		return fmt.Errorf("the catalog %s is a symbolic link to %s, which does not exist; name the target itself, or remove the link", s.path, target)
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
	s.sweepDrafts()
	syncDirectory(directory)
	for _, child := range made {
		syncDirectory(filepath.Dir(child))
	}
	s.options.Logger.Debug("created the catalog", "path", s.name)
	return nil
}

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
	return w.commit(draft.tx)
}

// publish gives the draft the catalog's name, unless that is taken.
func (s *Store) publish(ctx context.Context, draft string) error {
	if link(draft, s.path) == nil {
		return nil
	}
	if exists(s.path) {
		return errLostRace
	}
	// There are no hard links here. A rename overwrites, so creators take turns.
	turn, err := os.OpenFile(filepath.Join(filepath.Dir(s.path), s.draftPrefix()+"lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return failedTo("create", s.name, err)
	}
	defer release(turn)
	if err := s.lock(ctx, turn, writing, time.Now()); err != nil {
		return err
	}
	if exists(s.path) {
		_ = os.Remove(turn.Name())
		return errLostRace
	}
	if err := os.Rename(draft, s.path); err != nil {
		return failedTo("create", s.name, err)
	}
	return nil
}

func (s *Store) draftPrefix() string { return "." + filepath.Base(s.path) + ".creating-" }

// sweepDrafts removes what killed creators left. It runs only once the catalog
// exists, when a creator that is still alive has lost the race anyway.
func (s *Store) sweepDrafts() {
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
	if err = os.Mkdir(directory, 0o755); errors.Is(err, fs.ErrExist) {
		return made, nil
	} else if err != nil {
		return made, err
	}
	if filepath.Base(directory) == privateDirectory {
		err = os.WriteFile(filepath.Join(directory, ".gitignore"), []byte("*\n"), 0o644)
	}
	return append(made, directory), err
}

// removeDirectories undoes makeDirectories, except where another process has moved in.
func removeDirectories(made []string) {
	for _, directory := range slices.Backward(made) {
		if entries, _ := os.ReadDir(directory); len(entries) == 1 && filepath.Base(directory) == privateDirectory {
			_ = os.Remove(filepath.Join(directory, ".gitignore"))
		}
		_ = os.Remove(directory)
	}
}

// syncDirectory makes a new name outlive a power cut, on the systems that can.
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
