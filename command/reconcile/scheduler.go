// Package reconcile decides when each project is scanned for drift. Both "terrantula serve" and
// "terrantula drift scan -watch" use it, and each supplies the scan itself.
package reconcile

import (
	"context"
	"sync"
	"time"

	"terrantula/state"
	"terrantula/state/network"
)

// Project is a project to scan, and how often.
type Project struct {
	Key      state.ProjectKey
	Interval time.Duration // from the start of one scan to the start of the next
}

// Scheduler scans each project at once, and then whenever its interval has passed.
type Scheduler struct {
	// Projects returns the projects with their current intervals. It is called every time that the scheduler
	// wakes up, so a new project or a shorter interval takes effect without waiting out the old interval.
	Projects func(context.Context) []Project
	// Scan scans one project. An error stops the scheduler, so Scan itself reports a failure that is worth retrying.
	Scan func(context.Context, state.ProjectKey) error

	// MinSleep and MaxSleep bound the wait between two calls of Projects. Within them, the scheduler wakes up
	// when the next scan is due. A scan may start up to half of MinSleep early, which is closer to its time
	// than the next wake-up would be.
	MinSleep, MaxSleep time.Duration
	// Background is how many scans may run in the background at once. With 0, Run calls Scan itself, so that
	// Scan and Projects never overlap.
	Background int
	// Locks keeps two scans of one project from overlapping.
	Locks *Locks
	Now   func() time.Time
}

// Run schedules scans until ctx ends or a scan returns an error. It waits for the scans that are in progress,
// and returns that error, if any.
func (s *Scheduler) Run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	l := &loop{
		Scheduler: s,
		stop:      stop,
		started:   map[state.ProjectKey]time.Time{},
		slots:     make(chan struct{}, s.Background),
	}
	for ctx.Err() == nil {
		wait := l.startDueScans(ctx)
		_ = network.Sleep(ctx, max(wait, s.MinSleep)) // the loop's condition checks ctx
	}
	l.scans.Wait()
	return l.err
}

// loop is the state of one call of Run.
type loop struct {
	*Scheduler
	started map[state.ProjectKey]time.Time // when each project's last scan began
	slots   chan struct{}                  // one element for each scan in the background
	scans   sync.WaitGroup

	stop     context.CancelFunc
	failOnce sync.Once
	err      error
}

// startDueScans returns how long it is until the next scan is due, or MaxSleep if that is shorter.
func (l *loop) startDueScans(ctx context.Context) time.Duration {
	wait := l.MaxSleep
	for _, project := range l.Projects(ctx) {
		if ctx.Err() == nil && l.untilDue(project) <= l.MinSleep/2 {
			l.tryScan(ctx, project.Key)
		}
		wait = min(wait, l.untilDue(project))
	}
	return wait
}

func (l *loop) untilDue(project Project) time.Duration {
	return l.started[project.Key].Add(project.Interval).Sub(l.Now())
}

// tryScan does nothing if every slot is taken or someone else is scanning the project.
// The project then stays due, and is tried again at the next wake-up.
func (l *loop) tryScan(ctx context.Context, project state.ProjectKey) {
	if l.Background > 0 && len(l.slots) == l.Background {
		return
	}
	unlock := l.Locks.TryLock(ctx, project)
	if unlock == nil {
		return
	}
	l.started[project] = l.Now()
	scan := func() {
		defer unlock()
		if err := l.Scan(ctx, project); err != nil {
			l.failOnce.Do(func() { l.err = err })
			l.stop()
		}
	}
	if l.Background == 0 {
		scan()
		return
	}
	l.slots <- struct{}{}
	l.scans.Go(func() {
		scan()
		<-l.slots
	})
}
