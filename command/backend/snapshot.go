package backend

import (
	"context"
	"time"

	"terrantula/config/kinds"
	"terrantula/planner"
	"terrantula/planner/actions"
	"terrantula/state"
)

// Snapshot is one environment inside a read transaction. Package browse builds its read models from it.
// It is valid only until the function that it was passed to returns.
//
// Reader can reach every environment, so use the methods for anything that spans the project, such as
// revisions. They respect Local.OnlyEnv.
type Snapshot struct {
	Reader state.Reader
	View   *planner.CatalogView
	Env    string
	Now    time.Time

	local *Local
}

// ReadSnapshot calls query with a snapshot of the backend's environment, which must exist.
func ReadSnapshot[T any](ctx context.Context, l *Local, query func(Snapshot) (T, error)) (T, error) {
	return read(ctx, l, func(reader state.Reader) (result T, _ error) {
		s, err := l.snapshot(reader)
		if err != nil {
			return result, err
		}
		return query(s)
	})
}

func (l *Local) snapshot(reader state.Reader) (Snapshot, error) {
	view, err := planner.NewCatalogView(reader, l.Scope.Env)
	return Snapshot{Reader: reader, View: view, Env: l.Scope.Env, Now: l.now(), local: l}, err
}

// RequireDefinition returns a not-found error unless name is "" or the schema has such an item.
func (s Snapshot) RequireDefinition(kind kinds.Kind, name string) error {
	return requireDefinition(s.View, kind, name)
}

// FindEntity returns an entity by name or id. The type may be "" unless two entities share the name.
func (s Snapshot) FindEntity(entityType, nameOrID string) (*state.Entity, error) {
	return s.local.findEntity(s.Reader, entityType, nameOrID)
}

// WithMetrics converts stored entities to their wire form, which includes their metrics.
func (s Snapshot) WithMetrics(stored []*state.Entity) ([]Entity, error) {
	return presentEntities(s.View, stored)
}

// Hides reports whether the caller is not allowed to see an environment.
func (s Snapshot) Hides(env string) bool { return s.local.hides(env) }

// FindRevision returns a revision as it is stored, or nil if it does not exist or is hidden from the caller.
func (s Snapshot) FindRevision(number uint64) (*state.Revision, error) {
	return s.local.findRevision(s.Reader, number)
}

// UnlessHidden returns a stored revision as the caller may see it, or nil.
func (s Snapshot) UnlessHidden(revision *state.Revision) (*state.Revision, error) {
	return s.local.unlessHidden(s.Reader, revision)
}

// VisibleRevision returns a revision that must exist. Its counts cover only what the caller may see.
func (s Snapshot) VisibleRevision(number uint64) (*state.Revision, error) {
	revision, err := s.local.existingRevision(s.Reader, number)
	if err != nil {
		return nil, err
	}
	return s.local.withVisibleCounts(s.Reader, revision)
}

// FindRun returns the run whose id starts with prefix, and the id of its entity.
func (s Snapshot) FindRun(prefix string) (run Run, entityID string, err error) {
	stored, err := actions.Find(s.Reader, s.Env, prefix)
	if err != nil {
		return Run{}, "", err
	}
	run, err = presentRun(stored, nil)
	return run, stored.EntityID, err
}
