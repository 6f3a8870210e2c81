// Package s3 stores a catalog's bbolt file as one S3 object, and works on a private local copy of it. There is
// no lock. Instead, each upload is conditional: S3 accepts it only if the object has not changed since it was
// downloaded. See docs/catalog.md.
package s3

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/google/uuid"
	"github.com/hashicorp/go-hclog"
	"golang.org/x/sync/semaphore"

	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/state"
	"terrantula/state/network"
)

// maxRaces limits how often one transaction is run. Whoever wins a race has finished, so each of n writers
// needs at most n runs. The rest is a margin for S3's 409 response, after which there may be no winner.
const maxRaces = 30

// Options configure a Store. Only Client is required.
type Options struct {
	// Client is called by the first transaction. Its errors are shown as they are.
	Client func() (*awss3.Client, error)
	Retry  network.RetryPolicy
	// TempDir is where the private copy's directory is made. If empty, it is the system's choice.
	TempDir string
	// NewID returns the id of a new catalog or an upload. Ids must be unique across writers. If NewID is nil,
	// they are random UUIDs.
	NewID func() string
	// Jitter picks a wait from 0 up to a limit. If nil, it does so at random.
	Jitter func(limit time.Duration) time.Duration
	// OnMigration is called once an upload that changed the catalog's format has been stored. It must not use the
	// Store.
	OnMigration func(state.Migration)
	Logger      hclog.Logger
}

// Store is a state.Store in an S3 object. Its transactions share one copy and
// so run one at a time; a callback must not start another on the same Store.
type Store struct {
	location, key string
	options       Options

	lock      *semaphore.Weighted // a mutex that can be cancelled; it guards the fields below
	bucket    network.Bucket
	directory string       // "" until it is needed
	copy      *workingCopy // nil unless it is known to equal a version of the object
	bareETags bool         // the server wants If-Match without quotes
}

var _ state.Store = (*Store)(nil)

// New returns the store for the catalog at s3://BUCKET/KEY. It touches no file and no network.
func New(location string, options Options) (*Store, error) {
	scheme, rest, _ := strings.Cut(location, "://")
	bucket, key, _ := strings.Cut(rest, "/")
	validBucket := bucket != "" && !strings.ContainsAny(bucket, "*:@?# ")
	if !strings.EqualFold(scheme, "s3") || !validBucket || key == "" || strings.HasSuffix(key, "/") {
		return nil, fmt.Errorf("%s does not name an object; "+
			"write s3://BUCKET/KEY, with the credentials in the environment",
			words.Quote(kinds.PublicLocation(location)))
	}
	if options.NewID == nil {
		options.NewID = uuid.NewString
	}
	if options.Jitter == nil {
		options.Jitter = rand.N[time.Duration]
	}
	if options.Logger == nil {
		options.Logger = hclog.NewNullLogger()
	}
	return &Store{
		location: location, key: key, options: options,
		lock: semaphore.NewWeighted(1), bucket: network.Bucket{Name: bucket, Retry: options.Retry},
	}, nil
}

// View implements state.Store.
func (s *Store) View(ctx context.Context, project state.ProjectKey, read func(state.Reader) error) error {
	return s.transact(ctx, func(c *workingCopy) error { return c.View(ctx, project, read) })
}

// Update implements state.Store. It calls change again each time that another writer commits first. If it
// fails with state.ErrOutcomeUnknown, the writes may have been saved.
func (s *Store) Update(ctx context.Context, project state.ProjectKey, change func(state.Tx) error) error {
	return s.transact(ctx, func(c *workingCopy) error { return c.Update(ctx, project, change) })
}

// Projects implements state.Store.
func (s *Store) Projects(ctx context.Context) (projects []*state.Project, err error) {
	err = s.transact(ctx, func(c *workingCopy) (err error) {
		projects, err = c.Projects(ctx)
		return err
	})
	return projects, err
}

// Check is bolt.Store.Check for the object.
func (s *Store) Check(ctx context.Context) error {
	return s.transact(ctx, func(c *workingCopy) error { return c.Check(ctx) })
}

// Shrink is bolt.Store.Shrink for the object.
func (s *Store) Shrink(ctx context.Context) error {
	return s.transact(ctx, func(c *workingCopy) error { return c.Shrink(ctx) })
}

// CopyTo implements state.Original.
func (s *Store) CopyTo(ctx context.Context, path string) error {
	return s.transact(ctx, func(c *workingCopy) error { return c.CopyTo(ctx, path) })
}

// CopyFrom creates the object, which must not exist, as a copy of another Store's catalog.
func (s *Store) CopyFrom(ctx context.Context, original state.Copyable) error {
	return s.transact(ctx, func(c *workingCopy) error {
		if !c.isNew {
			return fmt.Errorf("%s already exists; a copy never overwrites, so choose another key", s.location)
		}
		c.overwritten = true
		if err := original.CopyTo(ctx, c.path); err != nil {
			return fmt.Errorf("cannot prepare the copy for %s: %w", s.location, err)
		}
		return nil
	})
}

// Close waits for the transaction under way, and removes the private copy.
func (s *Store) Close() error {
	_ = s.lock.Acquire(context.Background(), 1) // this fails only if the context ends
	defer s.lock.Release(1)
	directory := s.directory
	s.directory = ""
	s.copy = nil
	return os.RemoveAll(directory)
}

// transact calls use with a current copy, and uploads the copy if that changed it.
func (s *Store) transact(ctx context.Context, use func(*workingCopy) error) error {
	if err := s.lock.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.lock.Release(1)
	for races := 1; ; races++ {
		if err := s.attempt(ctx, use); !errors.Is(err, errLostRace) {
			return err
		}
		if races == maxRaces {
			return state.Unavailable(fmt.Errorf("cannot write the catalog %s: other writers got in first %d times, "+
				"so nothing was saved; try again when it is less busy", s.location, races))
		}
		// The wait stops growing after four conflicts, since a longer one would only favour newer writers.
		wait := s.options.Jitter(s.options.Retry.Backoff().Delay(min(races, 4), 0))
		s.options.Logger.Debug("another writer got in first; starting again", "location", s.location, "wait", wait)
		if err := network.Sleep(ctx, wait); err != nil {
			return err
		}
	}
}

func (s *Store) attempt(ctx context.Context, use func(*workingCopy) error) error {
	if err := s.refresh(ctx); err != nil {
		return s.failedTo("read", err)
	}
	c := s.copy
	s.copy = nil // do not reuse the copy while it may hold a write that is not in S3
	err := use(c)
	if !c.isChanged() {
		s.copy = c
		return err
	}
	if err != nil {
		return err
	}
	uploaded, err := s.upload(ctx, c)
	if err != nil {
		return s.failedTo("write", err)
	}
	if c.migration != nil && s.options.OnMigration != nil {
		s.options.OnMigration(*c.migration)
	}
	if uploaded.exists() {
		s.copy = s.newCopy(uploaded)
	}
	return nil
}

func (s *Store) failedTo(verb string, err error) error {
	if !errors.Is(err, state.ErrOutcomeUnknown) && (isTemporary(err) || errors.Is(err, network.ErrCutOff)) {
		err = state.Unavailable(err)
	}
	return fmt.Errorf("cannot %s the catalog %s: %w", verb, s.location, err)
}
