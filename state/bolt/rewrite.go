package bolt

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"go.etcd.io/bbolt"
)

// CopyTo writes one snapshot of the whole catalog, including its id, to a path that must not exist.
func (s *Store) CopyTo(ctx context.Context, path string) error {
	errExists := fmt.Errorf("%s already exists; a copy never overwrites, so choose another path", path)
	if _, err := os.Lstat(path); err == nil {
		return errExists
	}
	target := New(path, Options{LockTimeout: s.options.LockTimeout})
	err := s.withExistingFile(ctx, reading, func(f *file) error {
		return target.create(ctx, func(draft *os.File) error { return s.compactInto(f, draft, "write", path) })
	})
	if errors.Is(err, errLostRace) {
		return errExists
	}
	return err
}

// Shrink rewrites the file without its free pages, which may still hold deleted data. A process that is waiting for
// the lock meanwhile continues with the new file. On Windows, Shrink leaves the file as it is.
func (s *Store) Shrink(ctx context.Context) error {
	return s.withExistingFile(ctx, writing, func(f *file) error {
		if !canReplaceOpenFile { // closing it first would free the lock, and a write could be lost
			s.options.Logger.Warn("this system cannot shrink a catalog in place; a copy of it has no free pages",
				"path", s.name)
			return nil
		}
		path, err := filepath.EvalSymlinks(s.path)
		if err != nil {
			return failedTo("shrink", s.name, err)
		}
		draft, err := os.CreateTemp(filepath.Dir(path), s.draftPrefix())
		if err != nil {
			return failedTo("shrink", s.name, err)
		}
		defer os.Remove(draft.Name())
		if info, err := f.handle.Stat(); err == nil {
			_ = draft.Chmod(info.Mode().Perm()) // at worst it stays private
		}
		if err := s.compactInto(f, draft, "shrink", s.name); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		s.writes.Add(1)
		return s.replace(ctx, f, draft.Name(), path)
	})
}

// replace renames draft over the old file at path. If the catalog is held, it locks the draft first, so that no other
// process ever finds the catalog unlocked.
func (s *Store) replace(ctx context.Context, old *file, draft, path string) error {
	held := s.held.Load()
	var toClose *file // the file to close: the draft until it is in place, and then the old file
	if held != nil {
		var err error
		if toClose, err = New(draft, Options{Name: s.name}).openIdle(ctx, time.Now()); err != nil {
			return err
		}
		defer func() { toClose.close() }()
	}
	if err := os.Rename(draft, path); err != nil {
		return failedTo("shrink", s.name, err)
	}
	syncDirectory(filepath.Dir(path))
	if held != nil {
		held.open, toClose = toClose, old
	}
	return nil
}

func (s *Store) noCatalogError() error { return fmt.Errorf("there is no catalog at %s", s.name) }

func (s *Store) withExistingFile(ctx context.Context, mode access, use func(*file) error) error {
	return s.withExclusiveFile(ctx, mode, func(f *file) error {
		if f == nil {
			return s.noCatalogError()
		}
		return use(f)
	})
}

// compactInto copies every bucket of f into an empty file, syncs it and closes it. verb and name are for errors.
func (s *Store) compactInto(f *file, handle *os.File, verb, name string) error {
	const bytesPerTransaction = 64 << 20
	draft := &file{handle: handle}
	defer draft.close()
	if err := draft.begin(writing); err != nil {
		return failedTo(verb, name, err)
	}
	_ = draft.tx.Rollback() // Compact begins its own
	return guard(s.name, func() error {
		if err := bbolt.Compact(draft.db, f.db, bytesPerTransaction); err != nil {
			return failedTo(verb, name, err)
		}
		return nil
	})
}
