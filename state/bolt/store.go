// Package bolt keeps a catalog in one bbolt file. docs/catalog.md describes the file.
package bolt

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"math"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/hashicorp/go-hclog"
	"golang.org/x/sync/semaphore"

	"terrantula/state"
)

// Options configure a Store.
type Options struct {
	// Name is what errors and logs call the catalog. If empty, it is the path.
	Name string
	// LockTimeout is how long to wait for another process's lock. 0 tries once.
	LockTimeout time.Duration
	// NewID gives a new catalog its id. If nil, the id is a random UUID.
	NewID func() string
	// OnMigration is called once a write that changed the catalog's format has been committed. It must not use the
	// Store. It may be nil.
	OnMigration func(state.Migration)
	// Logger may be nil.
	Logger hclog.Logger
}

// Store is a state.Store in a file, which is open and locked only during a
// transaction, unless it is held. Readers run together and a writer runs alone, so
// a callback must not start another transaction on the same Store.
type Store struct {
	path    string
	name    string
	options Options

	// queue orders this process's transactions. File locks are not fair, so without it a steady stream of readers
	// would starve a writer.
	queue *semaphore.Weighted
	// held is set between Hold and Close. It changes only while queue is held exclusively.
	held atomic.Pointer[heldFile]
	// validated describes the file as it was when its pages were last found valid.
	validated   atomic.Pointer[fs.FileInfo]
	cleanupOnce sync.Once
	writes      atomic.Uint64
}

var _ state.Store = (*Store)(nil)

// access is what a transaction may do. Its value is the weight that the transaction acquires from Store.queue: a
// writer takes all of it, and so runs alone.
type access int64

const (
	reading access = 1
	writing access = math.MaxInt32
)

// New returns the store for the catalog at path. It touches no file.
func New(path string, options Options) *Store {
	if options.NewID == nil {
		options.NewID = uuid.NewString
	}
	if options.Logger == nil {
		options.Logger = hclog.NewNullLogger()
	}
	return &Store{
		path:    path,
		name:    cmp.Or(options.Name, path),
		options: options,
		queue:   semaphore.NewWeighted(int64(writing)),
	}
}

// View implements state.Store.
func (s *Store) View(ctx context.Context, project state.ProjectKey, read func(state.Reader) error) error {
	return s.withFile(ctx, reading, func(f *file) error {
		return s.withReader(ctx, f, project, func(r *reader) error { return read(r) })
	})
}

// Update implements state.Store. It calls change again only if the catalog did
// not exist and another process created it meanwhile.
func (s *Store) Update(ctx context.Context, project state.ProjectKey, change func(state.Tx) error) error {
	for {
		err := s.withFile(ctx, writing, func(f *file) error {
			return s.withReader(ctx, f, project, func(r *reader) error {
				w := &writer{reader: r, newID: s.options.NewID}
				if err := change(w); err != nil {
					return err
				}
				return s.save(ctx, f, w)
			})
		})
		if !errors.Is(err, errLostRace) {
			return err
		}
		s.options.Logger.Debug("another process created the catalog first; starting again", "path", s.name)
	}
}

// save commits what w holds, to f or to a new file if f is nil.
func (s *Store) save(ctx context.Context, f *file, w *writer) error {
	if err := w.usable(); err != nil || !w.hasWrites() {
		return err
	}
	s.writes.Add(1)
	if f == nil {
		return s.create(ctx, func(draft *os.File) error { return s.fill(draft, w) })
	}
	var oldFormat int
	err := w.guard(func() (err error) {
		if oldFormat, err = migrate(f.tx); err != nil {
			return failedTo("migrate", s.name, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := w.commit(f.tx, math.MaxInt); err != nil {
		return err
	}
	if oldFormat != state.FormatVersion && s.options.OnMigration != nil {
		s.options.OnMigration(state.Migration{From: oldFormat, To: state.FormatVersion})
	}
	if info, err := f.handle.Stat(); err == nil {
		s.validated.Store(&info)
	}
	s.cleanupOnce.Do(s.removeStaleDrafts)
	return nil
}

// WriteCount counts this Store's attempts to change the file, successful or not. If the count has not changed, this Store
// has not changed the file.
func (s *Store) WriteCount() uint64 { return s.writes.Load() }

// Projects implements state.Store.
func (s *Store) Projects(ctx context.Context) ([]*state.Project, error) {
	var all []*state.Project
	err := s.withFile(ctx, reading, func(f *file) error {
		return s.eachProject(ctx, f, func(r *reader) error {
			project, err := r.Project()
			if err == nil && project == nil {
				err = damaged(s.name, "project %s has no record", r.project)
			}
			all = append(all, project)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// withFile calls use with the locked file, or with nil if there is none.
func (s *Store) withFile(ctx context.Context, mode access, use func(*file) error) error {
	return s.withQueuedFile(ctx, mode, reading, use)
}

// withExclusiveFile is like withFile, for work that bypasses the transaction and uses the file or the bbolt database
// directly. Even if the file is held, nothing else runs meanwhile.
func (s *Store) withExclusiveFile(ctx context.Context, mode access, use func(*file) error) error {
	return s.withQueuedFile(ctx, mode, writing, use)
}

// withQueuedFile waits in the queue and then calls use. The weight that it acquires is mode, or weightIfHeld if the
// catalog is held.
func (s *Store) withQueuedFile(ctx context.Context, mode, weightIfHeld access, use func(*file) error) error {
	began := time.Now()
	held := s.held.Load()
	weight := int64(mode)
	if held != nil {
		weight = int64(weightIfHeld)
	}
	if err := s.queue.Acquire(ctx, weight); err != nil {
		return err
	}
	// Hold or Close ran while we waited
	if s.held.Load() != held {
		s.queue.Release(weight)
		return s.withQueuedFile(ctx, mode, weightIfHeld, use)
	}
	defer s.queue.Release(weight)
	if held != nil {
		return s.withHeldFile(ctx, held, mode, use)
	}

	f, err := s.open(ctx, mode, began)
	if err != nil {
		return err
	}
	if f != nil {
		defer f.close()
	}
	return use(f)
}

// withReader calls use with a reader of the project in f, which may be nil.
func (s *Store) withReader(ctx context.Context, f *file, project state.ProjectKey, use func(*reader) error) error {
	r := &reader{ctx: ctx, path: s.name, project: project, buckets: map[string]*bucket{}}
	defer func() { r.failure = errEnded }()
	if f != nil {
		r.file, r.catalogID = f, f.catalogID
		err := r.guard(func() error {
			r.root = f.tx.Bucket(projectsBucket).Bucket(projectBucket(project))
			return nil
		})
		if err != nil {
			return err
		}
	}
	return use(r)
}

// eachProject calls use with a reader of each project in f, which may be nil.
func (s *Store) eachProject(ctx context.Context, f *file, use func(*reader) error) error {
	if f == nil {
		return nil
	}
	var keys []state.ProjectKey
	err := guard(s.name, func() error {
		return f.tx.Bucket(projectsBucket).ForEach(func(name, _ []byte) error {
			parts := key(name).parts()
			keys = append(keys, state.ProjectKey{Org: parts[0], Name: parts[1]})
			return nil
		})
	})
	for i := 0; err == nil && i < len(keys); i++ {
		err = s.withReader(ctx, f, keys[i], use)
	}
	return err
}
