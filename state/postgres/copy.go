package postgres

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"terrantula/state"
	"terrantula/state/bolt"
)

var _ state.Copyable = (*Store)(nil)

// CopyTo implements state.Copyable.
func (s *Store) CopyTo(ctx context.Context, path string) error {
	if _, err := os.Lstat(path); err == nil { // fail early; the last step checks again
		return fmt.Errorf("%s already exists; a copy never overwrites, so choose another path", path)
	}
	return s.withStagingPath(func(staging string) error {
		var staged *bolt.Store
		err := s.withSnapshot(ctx, func(t *transaction) error {
			if t.catalogID == "" {
				return fmt.Errorf("there is no catalog at %s", s.location)
			}
			staged = bolt.New(staging, bolt.Options{NewID: func() string { return t.catalogID }})
			return t.eachProject(func(r *reader) error {
				return staged.Update(ctx, r.key, func(tx state.Tx) error { return state.CopyProject(r, tx) })
			})
		})
		if err != nil {
			return err
		}
		return staged.CopyTo(ctx, path)
	})
}

// CopyFrom fills a database that holds no catalog with a copy of another, in one transaction.
func (s *Store) CopyFrom(ctx context.Context, original state.Copyable) error {
	requireEmpty := func(t *transaction) error {
		if t.catalogID != "" {
			return fmt.Errorf("%s already holds a catalog; a copy never overwrites, so choose an empty database",
				s.location)
		}
		return nil
	}
	if err := s.withSnapshot(ctx, requireEmpty); err != nil {
		return err
	}
	return s.withStagingPath(func(staging string) error {
		if err := original.CopyTo(ctx, staging); err != nil {
			return fmt.Errorf("cannot prepare the copy for %s: %w", s.location, err)
		}
		staged := bolt.New(staging, bolt.Options{})
		projects, err := staged.Projects(ctx)
		if err != nil {
			return err
		}
		// With no catalog yet, a writer excludes all others, whatever its project.
		return s.transact(ctx, writing, state.ProjectKey{}, func(r *reader) error {
			err := requireEmpty(r.transaction)
			for i := 0; err == nil && i < len(projects); i++ {
				to := &reader{transaction: r.transaction, key: projects[i].Key()}
				err = staged.View(ctx, to.key, func(from state.Reader) error {
					return state.CopyProject(from, &writer{to, from.CatalogID})
				})
			}
			return err
		})
	})
}

// withStagingPath calls use with a private path for a catalog's file, and then removes the file.
func (s *Store) withStagingPath(use func(path string) error) error {
	directory, err := os.MkdirTemp(s.options.TempDir, "terrantula-copy-")
	if err != nil {
		return fmt.Errorf("cannot stage the copy: %w", err)
	}
	defer os.RemoveAll(directory)
	return use(filepath.Join(directory, "catalog.db"))
}
