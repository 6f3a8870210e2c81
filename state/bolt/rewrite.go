package bolt

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"go.etcd.io/bbolt"
)

// CopyTo writes one snapshot of the whole catalog, identity included, to a path where there is no file.
func (s *Store) CopyTo(ctx context.Context, path string) error {
	taken := fmt.Errorf("%s already exists; a copy never overwrites, so choose another path", path)
	if _, err := os.Lstat(path); err == nil {
		return taken
	}
	target := New(path, Options{LockTimeout: s.options.LockTimeout})
	err := s.withExistingFile(ctx, reading, func(f *file) error {
		return target.create(ctx, func(draft *os.File) error { return s.pack(f, draft, path) })
	})
	if errors.Is(err, errLostRace) {
		return taken
	}
	return err
}

// Shrink rewrites the file without its free pages, which may still hold what was
// deleted. Whoever waits for the lock meanwhile goes on with the new file.
func (s *Store) Shrink(ctx context.Context) error {
	return s.withExistingFile(ctx, writing, func(f *file) error {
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
		if err := s.pack(f, draft, s.name); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		s.writes.Add(1)
		if err := os.Rename(draft.Name(), path); err != nil {
			return failedTo("shrink", s.name, err)
		}
		syncDirectory(filepath.Dir(path))
		return nil
	})
}

func (s *Store) withExistingFile(ctx context.Context, mode access, use func(*file) error) error {
	return s.withFile(ctx, mode, func(f *file) error {
		if f == nil {
			return fmt.Errorf("there is no catalog at %s", s.name)
		}
		return use(f)
	})
}

// pack copies every bucket of f into an empty file, syncs it and closes it.
func (s *Store) pack(f *file, handle *os.File, name string) error {
	const bytesPerTransaction = 64 << 20
	draft := &file{handle: handle}
	defer draft.close()
	if err := draft.begin(writing); err != nil {
		return failedTo("write", name, err)
	}
	_ = draft.tx.Rollback() // Compact begins its own
	return guard(s.name, func() error {
		if err := bbolt.Compact(draft.db, f.db, bytesPerTransaction); err != nil {
			return failedTo("write", name, err)
		}
		return nil
	})
}
