package command

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os/user"
	"strings"
	"time"

	"github.com/google/uuid"

	"terrantula/command/backend"
	"terrantula/config/kinds"
	"terrantula/state"
	"terrantula/state/bolt"
	"terrantula/state/s3"
)

const defaultCatalog = ".terrantula/catalog.db"

func (s *session) catalogLocation() string {
	return cmp.Or(s.flags.catalog, s.process.Getenv("TERRANTULA_CATALOG"), s.process.Getenv("TERRANTULA_BASE_URL"), defaultCatalog)
}

// backend returns the way to the catalog. It takes no lock and creates nothing.
func (s *session) backend() (*backend.Local, error) {
	location := s.catalogLocation()
	if s.store == nil {
		store, err := s.openStore(location)
		if err != nil {
			return nil, err
		}
		s.store = store
	}
	s.logger.Debug("using catalog", "location", kinds.PublicLocation(location), "project", s.scope.Project, "env", s.scope.Env)
	return &backend.Local{
		Store: s.store, Location: kinds.PublicLocation(location), Scope: s.scope,
		Actor: s.actor(), Now: time.Now, NewID: uuid.NewString,
	}, nil
}

func (s *session) openStore(location string) (state.Store, error) {
	switch scheme, _, isURL := strings.Cut(location, "://"); {
	case !isURL:
		return bolt.New(location, bolt.Options{LockTimeout: s.flags.lockTimeout, NewID: uuid.NewString, Logger: s.logger}), nil
	case strings.EqualFold(scheme, "s3"):
		return s3.New(location, s3.Options{
			Client: s.s3Client, TempDir: s.process.Getenv("TMPDIR"),
			NewID: uuid.NewString, Jitter: rand.N[time.Duration], Logger: s.logger,
		})
	default:
		return nil, fmt.Errorf("a catalog cannot be kept at a %s location; give the path of a file, or s3://BUCKET/KEY", kinds.Quote(scheme+"://"))
	}
}

func (s *session) actor() string {
	actor := s.process.Getenv("TERRANTULA_ACTOR")
	if actor == "" {
		if current, err := user.Current(); err == nil {
			actor = current.Username
		}
	}
	return kinds.Visible(cmp.Or(actor, s.process.Getenv("USER"), "unknown"))
}

// withBackend turns a command that works on a catalog into an action.
func withBackend(run func(s *session, catalog *backend.Local, args []string) error) action {
	return func(s *session, args []string) error {
		catalog, err := s.backend()
		if err != nil {
			return err
		}
		return run(s, catalog, args)
	}
}
