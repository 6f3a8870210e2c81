package backend

import (
	"context"
	"errors"
	"time"

	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/planner"
	"terrantula/planner/actions"
	"terrantula/state"
)

// Local works on a Store in this process.
type Local struct {
	Store    state.Store
	Location string // of the catalog, for messages
	Scope    Scope
	Actor    string
	// OnlyEnv, if set, keeps the caller from changing the schema and from seeing any other environment.
	OnlyEnv string
	Now     func() time.Time
	NewID   func() string

	QueryLimits *QueryLimits // nil unless the backend is a server's

	Key       actions.Key
	Triggers  actions.Triggers
	PublicURL string // the address at which a server receives callbacks, or ""
}

// now truncates the time to microseconds, which every store can keep exactly.
func (l *Local) now() time.Time { return l.Now().UTC().Truncate(time.Microsecond) }

func (l *Local) stamp(cause string) planner.Stamp {
	return planner.Stamp{Now: l.now(), Actor: l.Actor, Cause: cause, NewID: l.NewID}
}

// read runs a query in a read transaction. The backend's environment must exist.
func read[T any](ctx context.Context, l *Local, query func(state.Reader) (T, error)) (result T, err error) {
	err = l.Store.View(ctx, l.Scope.Project, func(reader state.Reader) (err error) {
		err = l.checkScope(reader)
		if err == nil {
			result, err = query(reader)
		}
		return err
	})
	return result, l.explainNoProject(ctx, err)
}

// write runs a change in a write transaction. The backend's environment must exist.
func write[T any](ctx context.Context, l *Local, change func(state.Tx) (T, error)) (result T, err error) {
	err = l.Store.Update(ctx, l.Scope.Project, func(tx state.Tx) (err error) {
		err = l.checkScope(tx)
		if err == nil {
			result, err = change(tx)
		}
		return err
	})
	return result, l.explainNoProject(ctx, err)
}

var errNoProject = errors.New("no such project")

func (l *Local) checkScope(reader state.Reader) error {
	if reader.CatalogID() == "" {
		return l.noCatalog()
	}
	if env, err := reader.Environment(l.Scope.Env); err != nil || env != nil {
		return err
	}
	names, err := environmentNames(reader)
	switch {
	case err != nil:
		return err
	case len(names) == 0:
		return errNoProject
	case l.OnlyEnv != "":
		return kinds.Refuse(kinds.NotFound,
			"project %s has no environment %s yet; an apply creates it", l.Scope.Project, words.Quote(l.Scope.Env))
	default:
		return kinds.Refuse(kinds.NotFound, "project %s has no environment %s; it has %s",
			l.Scope.Project, words.Quote(l.Scope.Env), words.List(names, 20))
	}
}

func (l *Local) noCatalog() error {
	return kinds.Refuse(kinds.NotFound,
		`there is no catalog at %s; check the location, `+
			`or create one with "terrantula apply" or "terrantula import-terraform"`, l.Location)
}

func environmentNames(reader state.Reader) ([]string, error) {
	envs, err := reader.Environments()
	names := make([]string, len(envs))
	for i, env := range envs {
		names[i] = env.Name
	}
	return names, err
}

// explainNoProject replaces errNoProject with an error that lists the projects that do exist. Listing them needs a
// transaction of its own, so it cannot be done where the error arises.
func (l *Local) explainNoProject(ctx context.Context, err error) error {
	if !errors.Is(err, errNoProject) {
		return err
	}
	projects, err := l.Store.Projects(ctx)
	if err != nil {
		return err
	}
	keys := make([]state.ProjectKey, len(projects))
	for i, project := range projects {
		keys[i] = project.Key()
	}
	return kinds.Refuse(kinds.NotFound,
		"the catalog has no project %s; it has %s", l.Scope.Project, words.List(keys, 20))
}
