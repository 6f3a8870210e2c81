package command

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os/user"
	"reflect"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/google/uuid"

	"terrantula/command/backend"
	"terrantula/command/backend/remote"
	"terrantula/command/trigger"
	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/state"
	"terrantula/state/bolt"
	"terrantula/state/postgres"
	"terrantula/state/s3"
)

const (
	defaultCatalog = ".terrantula/catalog.db"
	serverTimeout  = 15 * time.Minute // longer than a server lets a request run
)

func (s *session) catalogLocation() string {
	return cmp.Or(s.flags.catalog, s.process.Getenv("TERRANTULA_CATALOG"), s.process.Getenv("TERRANTULA_BASE_URL"),
		defaultCatalog)
}

func isServer(location string) bool {
	scheme, _, isURL := strings.Cut(location, "://")
	return isURL && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}

// backend returns a local or a remote backend, depending on the catalog's location. It takes no lock and creates
// nothing.
func (s *session) backend() (backend.Backend, error) {
	location := s.catalogLocation()
	if !isServer(location) {
		return s.local()
	}
	token := strings.TrimSpace(s.process.Getenv("TERRANTULA_TOKEN"))
	switch {
	case parseServerURL(location) == nil:
		return nil, errors.New(
			"a server's address is http(s)://HOST[:PORT], with no user or query; its token goes in TERRANTULA_TOKEN")
	case token == "" || strings.ContainsFunc(token, unicode.IsControl):
		return nil, fmt.Errorf(`the server at %s needs a token; `+
			`set TERRANTULA_TOKEN to one that "terrantula tokens create" has printed`, location)
	}
	client := &http.Client{
		Transport: newTransport(), Timeout: serverTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &remote.Client{
		URL: strings.TrimRight(location, "/"), Token: token, Scope: s.scope, Version: version, HTTP: client,
	}, nil
}

func (s *session) local() (*backend.Local, error) {
	location := s.catalogLocation()
	if isServer(location) {
		return nil, errors.New(
			"this command works on the whole catalog, which no token can; set -catalog to the file or database itself")
	}
	if s.store == nil {
		store, err := s.openStore(location)
		if err != nil {
			return nil, err
		}
		s.store = store
	}
	s.logger.Debug("using catalog",
		"location", kinds.PublicLocation(location), "project", s.scope.Project, "env", s.scope.Env)
	return &backend.Local{
		Store: s.store, Location: kinds.PublicLocation(location), Scope: s.scope,
		Actor: s.actor(), Now: time.Now, NewID: uuid.NewString,
		Key:      func() string { return s.process.Getenv("TERRANTULA_ENCRYPTION_KEY") },
		Triggers: trigger.Network{Transport: newTransport()}, PublicURL: s.process.Getenv("TERRANTULA_PUBLIC_URL"),
	}, nil
}

var connectionSettings = regexp.MustCompile(`(^|\s)(host|dbname|password)\s*=`)

func (s *session) openStore(location string) (state.Store, error) {
	onMigration := func(migration state.Migration) { s.reportMigration(kinds.PublicLocation(location), migration) }
	switch scheme, _, isURL := strings.Cut(location, "://"); {
	case !isURL && connectionSettings.MatchString(location): // not quoted, because it may contain a password
		return nil, errors.New("the catalog's location looks like PostgreSQL's key=value settings; " +
			"give them as postgres://USER@HOST/DATABASE")
	case !isURL:
		return bolt.New(location, bolt.Options{
			LockTimeout: s.flags.lockTimeout, NewID: uuid.NewString, OnMigration: onMigration, Logger: s.logger,
		}), nil
	case strings.EqualFold(scheme, "s3"):
		return s3.New(location, s3.Options{
			Client: s.s3Client, TempDir: s.process.Getenv("TMPDIR"),
			NewID: uuid.NewString, Jitter: rand.N[time.Duration], OnMigration: onMigration, Logger: s.logger,
		})
	case strings.EqualFold(scheme, "postgres"), strings.EqualFold(scheme, "postgresql"):
		return postgres.New(location, postgres.Options{
			LockTimeout: s.flags.lockTimeout, NewID: uuid.NewString, OnMigration: onMigration, Logger: s.logger,
		})
	default:
		return nil, fmt.Errorf("a catalog cannot be kept at a %s location; "+
			"give a path, or an s3://, postgres:// or http(s):// address", words.Quote(scheme+"://"))
	}
}

// reportMigration says that a write has changed the catalog's format. Any goroutine may have made that write, so it
// does not use the session's buffered streams.
func (s *session) reportMigration(location string, migration state.Migration) {
	if s.serverLog != nil {
		s.serverLog.Warn("migrated the catalog; earlier releases of Terrantula can no longer use it",
			"catalog", location, "from", migration.From, "to", migration.To)
		return
	}
	var overProgress string
	if isTerminal(s.process.Stderr) {
		overProgress = "\r"
	}
	_, _ = fmt.Fprintf(s.process.Stderr,
		"%sMigrated the catalog %s from format %d to %d. Earlier releases of Terrantula can no longer use it.\n",
		overProgress, words.Visible(location), migration.From, migration.To)
}

func (s *session) actor() string {
	actor := s.process.Getenv("TERRANTULA_ACTOR")
	if actor == "" {
		if current, err := user.Current(); err == nil {
			actor = current.Username
		}
	}
	return words.Visible(cmp.Or(actor, s.process.Getenv("USER"), "unknown"))
}

// withBackend turns a command that works on a catalog, local or behind a server, into an action.
// Part is the interface that the command needs, such as backend.History.
func withBackend[Part any](run func(*session, Part, []string) error) action {
	// Go has no constraint for "a subset of Backend". Checking here makes any test that lists the commands
	// fail, rather than only a run against a server.
	if part := reflect.TypeFor[Part](); !reflect.TypeFor[backend.Backend]().Implements(part) {
		panic(part.String() + " has methods that backend.Backend lacks")
	}
	return withCatalog((*session).backend, func(s *session, catalog backend.Backend, args []string) error {
		return run(s, catalog.(Part), args)
	})
}

// withLocal is withBackend for a command that needs the store itself.
func withLocal(run func(*session, *backend.Local, []string) error) action {
	return withCatalog((*session).local, run)
}

func withCatalog[Catalog any](
	open func(*session) (Catalog, error), run func(*session, Catalog, []string) error,
) action {
	return func(s *session, args []string) error {
		catalog, err := open(s)
		if err != nil {
			return err
		}
		return run(s, catalog, args)
	}
}
