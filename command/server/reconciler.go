package server

import (
	"context"
	"errors"
	"sync"
	"time"

	"terrantula/command/backend"
	"terrantula/config/kinds"
	"terrantula/drift"
	"terrantula/drift/mapping"
	"terrantula/state"
)

const (
	tick             = time.Second
	sweepTimeout     = 30 * time.Minute
	concurrentSweeps = 4
)

// schedule is what the reconciler remembers of a project.
type schedule struct {
	revision uint64 // at which the interval was read
	interval time.Duration
	began    time.Time // the last sweep
}

// reconcile sweeps each project at the start, and then whenever its interval has passed.
func (s *Server) reconcile(ctx context.Context) {
	schedules, slots := map[state.ProjectKey]*schedule{}, make(chan struct{}, concurrentSweeps)
	var sweeps sync.WaitGroup
	defer sweeps.Wait()
	for ; ctx.Err() == nil; pause(ctx, tick) {
		projects, err := s.Catalog.Store.Projects(ctx)
		if err != nil && ctx.Err() == nil {
			s.Logger.Warn("the reconciler cannot list the projects", "error", err)
		}
		for _, project := range projects {
			if schedules[project.Key()] == nil {
				schedules[project.Key()] = &schedule{}
			}
			if len(slots) == cap(slots) || !s.isDue(ctx, project, schedules[project.Key()]) {
				continue
			}
			// If someone else has the turn, the project is being swept, and this server's time comes again.
			if release := s.tryTurn(ctx, project.Key()); release != nil {
				schedules[project.Key()].began = s.Catalog.Now()
				slots <- struct{}{}
				sweeps.Go(func() {
					defer func() { release(); <-slots }()
					s.sweep(ctx, project.Key())
				})
			}
		}
	}
}

func pause(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}

func (s *Server) reconcilerOf(project state.ProjectKey, env string) *backend.Local {
	return s.Catalog.As(&state.Token{Name: drift.Reconciler}, backend.Scope{Project: project, Env: env})
}

func (s *Server) isDue(ctx context.Context, project *state.Project, when *schedule) bool {
	if when.interval == 0 || when.revision != project.Revision {
		setup, err := s.reconcilerOf(project.Key(), kinds.Default).DriftSetup(ctx, false)
		if err != nil {
			s.Logger.Debug("the reconciler cannot read a project's interval", "project", project.Key().String(), "error", err)
			return false
		}
		when.revision, when.interval = project.Revision, time.Duration(setup.IntervalSeconds)*time.Second
	}
	return s.Catalog.Now().Sub(when.began) >= when.interval-tick/2
}

// tryTurn takes the right to sweep a project, among this server's goroutines and,
// if the store is shared, among all servers. It returns nil if another has it.
func (s *Server) tryTurn(ctx context.Context, project state.ProjectKey) (release func()) {
	if _, taken := s.turns.LoadOrStore(project, struct{}{}); taken {
		return nil
	}
	shared, isShared := s.Catalog.Store.(interface {
		TryLock(context.Context, state.ProjectKey) (func(), bool, error)
	})
	if !isShared {
		return func() { s.turns.Delete(project) }
	}
	unlock, held, err := shared.TryLock(ctx, project)
	if err != nil {
		s.Logger.Debug("the reconciler cannot take its lock", "project", project.String(), "error", err)
	}
	if !held {
		s.turns.Delete(project)
		return nil
	}
	return func() { unlock(); s.turns.Delete(project) }
}

func (s *Server) sweep(ctx context.Context, project state.ProjectKey) {
	ctx, cancel := context.WithTimeout(ctx, sweepTimeout)
	defer cancel()
	envs, err := s.reconcilerOf(project, kinds.Default).Environments(ctx)
	for _, env := range envs {
		_, failure := s.scanEnv(ctx, s.reconcilerOf(project, env.Name))
		err = errors.Join(err, failure)
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		s.Logger.Error("a sweep failed", "project", project.String(), "error", err)
	}
}

// sweepNow scans one environment as soon as it is the project's turn.
func (s *Server) sweepNow(ctx context.Context, catalog *backend.Local) (*drift.Report, error) {
	for ; ctx.Err() == nil; pause(ctx, 20*time.Millisecond) {
		if release := s.tryTurn(ctx, catalog.Scope.Project); release != nil {
			defer release()
			return s.scanEnv(ctx, catalog)
		}
	}
	return nil, ctx.Err()
}

func (s *Server) scanEnv(ctx context.Context, catalog *backend.Local) (*drift.Report, error) {
	setup, err := catalog.DriftSetup(ctx, false)
	if err != nil {
		return nil, err
	}
	readings := s.observe(ctx, catalog.Scope, setup)
	if len(readings) == 0 {
		return &drift.Report{}, nil
	}
	report, err := catalog.Scan(ctx, readings)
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
	log.Info("scanned", "states", len(report.Sources), "opened", report.Opened, "closed", report.Closed, "open", len(report.Events), "missing", len(report.Missing))
	for _, finding := range report.Findings[:min(len(report.Findings), 20)] {
		log.Warn(finding.Summary, "code", finding.Code, "detail", finding.Detail)
	}
	return report, nil
}

func (s *Server) observe(ctx context.Context, scope backend.Scope, setup *drift.Setup) []*mapping.MappedState {
	confined := mapping.Observer{Finder: s.Finder(scope.Project), Declared: setup.Declared, Logger: s.Logger}
	if s.ExtraState == "" || scope != (backend.Scope{Project: state.DefaultProject, Env: kinds.Default}) {
		return confined.Observe(ctx, setup.Sources)
	}
	// As with -state, it stands in for the one source if there is just one.
	extra, others := mapping.Source{}, setup.Sources
	if len(others) == 1 {
		extra, others = others[0], nil
	}
	extra.State = s.ExtraState
	free := mapping.Observer{Finder: s.ExtraFinder, Declared: setup.Declared, Logger: s.Logger}
	return append(confined.Observe(ctx, others), free.Observe(ctx, []mapping.Source{extra})...)
}
