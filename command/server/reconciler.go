package server

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"terrantula/command/backend"
	"terrantula/command/reconcile"
	"terrantula/config/kinds"
	"terrantula/drift"
	"terrantula/planner"
	"terrantula/state"
)

const (
	tick                 = time.Second
	scheduledScanTimeout = 30 * time.Minute // for one environment
	concurrentScans      = 4
)

// reconcile scans every project for drift, each at its own interval, until ctx ends.
func (s *Server) reconcile(ctx context.Context) {
	defer s.sending.Wait()
	intervals := intervalCache{}
	scheduler := reconcile.Scheduler{
		Projects: func(ctx context.Context) []reconcile.Project { return s.projectsToScan(ctx, intervals) },
		Scan: func(ctx context.Context, project state.ProjectKey) error {
			s.scanProject(ctx, project)
			return nil
		},
		MinSleep:   tick,
		MaxSleep:   tick,
		Background: concurrentScans,
		Locks:      s.scanLocks,
		Now:        s.Catalog.Now,
	}
	_ = scheduler.Run(ctx) // it fails only if Scan does
}

// systemBackend returns a backend that acts as the server itself rather than for a token.
func (s *Server) systemBackend(project state.ProjectKey, env string) *backend.Local {
	return s.Catalog.ForToken(&state.Token{Name: drift.Reconciler}, backend.Scope{Project: project, Env: env})
}

// intervalCache saves reading every project's schema on every tick. An interval changes only with a new revision.
type intervalCache map[state.ProjectKey]cachedInterval

type cachedInterval struct {
	revision uint64
	interval time.Duration
}

// projectsToScan leaves out a project whose interval cannot be read. The next tick tries it again.
func (s *Server) projectsToScan(ctx context.Context, cache intervalCache) []reconcile.Project {
	stored, err := s.Catalog.Store.Projects(ctx)
	if err != nil && ctx.Err() == nil {
		s.Logger.Warn("the reconciler cannot list the projects", "error", err)
	}
	var projects []reconcile.Project
	for _, project := range stored {
		key := project.Key()
		if cached, ok := cache[key]; !ok || cached.revision != project.Revision {
			setup, err := s.systemBackend(key, kinds.Default).DriftSetup(ctx, false)
			if err != nil {
				s.Logger.Debug("the reconciler cannot read a project's interval", "project", key.String(), "error", err)
				continue
			}
			cache[key] = cachedInterval{project.Revision, time.Duration(setup.IntervalSeconds) * time.Second}
		}
		projects = append(projects, reconcile.Project{Key: key, Interval: cache[key].interval})
	}
	return projects
}

// scanProject scans each of a project's environments in which the server has something to read, and logs any failure.
func (s *Server) scanProject(ctx context.Context, project state.ProjectKey) {
	logFailure := func(err error, fields ...any) {
		if err != nil && !errors.Is(err, context.Canceled) {
			s.Logger.With("project", project.String()).With(fields...).Error("a scheduled scan failed", "error", err)
		}
	}
	catalog := s.systemBackend(project, kinds.Default)
	round, err := backend.ReadSnapshot(ctx, catalog, newScanRound)
	if err != nil {
		logFailure(err)
		return
	}
	envs := slices.Sorted(maps.Keys(round.setups))
	if s.hasExtraState(catalog.Scope) && round.setups[kinds.Default] == nil {
		envs = append(envs, kinds.Default)
	}
	for _, env := range envs {
		logFailure(s.scanOnSchedule(ctx, s.systemBackend(project, env), round), "env", env)
		if setup := round.setups[env]; setup == nil || setup.HasNotify() {
			s.sending.Go(func() {
				_ = s.sendNotifications(ctx, s.systemBackend(project, env), scheduledSendTimeout) // it logs them
			})
		}
	}
}

// scanRound has what a project's environments were to scan at one revision.
type scanRound struct {
	revision uint64
	setups   map[string]*drift.Setup
}

func newScanRound(snapshot backend.Snapshot) (*scanRound, error) {
	project, err := snapshot.Reader.Project()
	if err != nil {
		return nil, err
	}
	view, err := planner.NewProjectView(snapshot.Reader)
	if err != nil {
		return nil, err
	}
	return &scanRound{project.Revision, drift.ServerSetups(view)}, nil
}

// setupOf loads an environment's setup again only if the project has changed since the round began.
func (r *scanRound) setupOf(ctx context.Context, catalog *backend.Local) (*drift.Setup, error) {
	setup := r.setups[catalog.Scope.Env]
	err := catalog.Store.View(ctx, catalog.Scope.Project, func(reader state.Reader) error {
		project, err := reader.Project()
		if err == nil && (setup == nil || project == nil || project.Revision != r.revision) {
			setup, err = drift.LoadSetup(reader, catalog.Scope.Env)
		}
		return err
	})
	return setup, err
}

// scanOnSchedule skips an environment that has lost its sources since the round began.
func (s *Server) scanOnSchedule(ctx context.Context, catalog *backend.Local, round *scanRound) error {
	ctx, cancel := context.WithTimeout(ctx, scheduledScanTimeout)
	defer cancel()
	setup, err := round.setupOf(ctx, catalog)
	if err != nil || len(setup.ServerSources()) == 0 && !s.hasExtraState(catalog.Scope) {
		return err
	}
	_, err = s.scanEnv(ctx, catalog, setup, false)
	return err
}
