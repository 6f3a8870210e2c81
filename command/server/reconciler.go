package server

import (
	"context"
	"errors"
	"time"

	"terrantula/command/backend"
	"terrantula/command/reconcile"
	"terrantula/config/kinds"
	"terrantula/drift"
	"terrantula/drift/mapping"
	"terrantula/state"
)

const (
	tick               = time.Second
	projectScanTimeout = 30 * time.Minute
	concurrentScans    = 4
)

// reconcile scans every project for drift, each at its own interval, until ctx ends.
func (s *Server) reconcile(ctx context.Context) {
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

// scanProject scans each of a project's environments, and logs any failure.
func (s *Server) scanProject(ctx context.Context, project state.ProjectKey) {
	ctx, cancel := context.WithTimeout(ctx, projectScanTimeout)
	defer cancel()
	envs, err := s.systemBackend(project, kinds.Default).Environments(ctx)
	for _, env := range envs {
		_, failure := s.scanEnv(ctx, s.systemBackend(project, env.Name))
		err = errors.Join(err, failure)
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		s.Logger.Error("a scheduled scan failed", "project", project.String(), "error", err)
	}
}

// scanNow scans one environment as soon as no other scan of its project is running.
func (s *Server) scanNow(ctx context.Context, catalog *backend.Local) (*drift.Report, error) {
	unlock, err := s.scanLocks.Lock(ctx, catalog.Scope.Project)
	if err != nil {
		return nil, err
	}
	defer unlock()
	return s.scanEnv(ctx, catalog)
}

func (s *Server) scanEnv(ctx context.Context, catalog *backend.Local) (*drift.Report, error) {
	setup, err := catalog.DriftSetup(ctx, false)
	if err != nil {
		return nil, err
	}
	states := s.observe(ctx, catalog.Scope, setup)
	if len(states.States) == 0 {
		return &drift.Report{}, nil
	}
	report, err := catalog.ScanAsServer(ctx, states, false)
	if err != nil || report.Findings.Has(kinds.Error) {
		s.metrics.scans.WithLabelValues("failed").Inc()
	} else {
		s.metrics.scans.WithLabelValues("ok").Inc()
	}
	if err != nil {
		return nil, err
	}
	s.metrics.events.WithLabelValues("opened").Add(float64(report.Opened))
	s.metrics.events.WithLabelValues("closed").Add(float64(report.Closed))
	log := s.Logger.With("project", catalog.Scope.Project.String(), "env", catalog.Scope.Env)
	log.Info("scanned", "states", len(report.States),
		"opened", report.Opened, "closed", report.Closed, "open", len(report.Events), "missing", len(report.Missing))
	for _, finding := range report.Findings[:min(len(report.Findings), 20)] {
		log.Warn(finding.Summary, "code", finding.Code, "detail", finding.Detail)
	}
	return report, nil
}

func (s *Server) observe(ctx context.Context, scope backend.Scope, setup *drift.Setup) *mapping.Result {
	confined := mapping.Observer{Finder: s.Finder(scope.Project), Declared: setup.Declared, Logger: s.Logger}
	if s.ExtraState == "" || scope != (backend.Scope{Project: state.DefaultProject, Env: kinds.Default}) {
		return confined.Observe(ctx, setup.Sources)
	}
	// As with -state, if there is exactly one source, ExtraState replaces its location and uses its mappings.
	extra := mapping.Source{}
	others := setup.Sources
	if len(others) == 1 {
		extra, others = others[0], nil
	}
	extra.Overrides = []string{s.ExtraState}
	unconfined := mapping.Observer{Finder: s.ExtraFinder, Declared: setup.Declared, Logger: s.Logger}
	read := confined.Observe(ctx, others)
	read.Append(unconfined.Observe(ctx, []mapping.Source{extra}))
	return read
}
