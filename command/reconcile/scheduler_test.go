package reconcile

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"terrantula/state"
)

// runFor runs a scheduler on the fake clock, and returns when each scan began.
func runFor(t *testing.T, duration time.Duration, s Scheduler) (string, error) {
	ctx, cancel := context.WithTimeout(t.Context(), duration)
	defer cancel()
	var mutex sync.Mutex
	var starts []time.Duration
	began := time.Now()
	scan := s.Scan
	s.Now = time.Now
	s.Scan = func(ctx context.Context, key state.ProjectKey) error {
		mutex.Lock()
		starts = append(starts, time.Since(began))
		mutex.Unlock()
		return scan(ctx, key)
	}
	err := s.Run(ctx)
	return fmt.Sprint(starts), err
}

func every(interval time.Duration, names ...string) func(context.Context) []Project {
	var projects []Project
	for _, name := range names {
		projects = append(projects, Project{state.ProjectKey{Name: name}, interval})
	}
	return func(context.Context) []Project { return projects }
}

func taking(duration time.Duration) func(context.Context, state.ProjectKey) error {
	return func(context.Context, state.ProjectKey) error {
		time.Sleep(duration)
		return nil
	}
}

func TestAShorterIntervalTakesEffect(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		edited := time.Now().Add(15 * time.Second)
		projects := func(ctx context.Context) []Project {
			if time.Now().Before(edited) {
				return every(time.Hour, "a")(ctx)
			}
			return every(3*time.Second, "a")(ctx)
		}
		s := Scheduler{Projects: projects, Scan: taking(time.Second), MaxSleep: 10 * time.Second, Locks: &Locks{}}
		if got, err := runFor(t, 26*time.Second, s); err != nil || got != "[0s 21s 24s]" {
			t.Errorf("scans began at %s: %v", got, err)
		}
	})
}

func TestAnErrorStopsTheScheduler(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		failure := errors.New("no sources")
		scan := func(context.Context, state.ProjectKey) error { return failure }
		s := Scheduler{Projects: every(time.Second, "a", "b"), Scan: scan, MaxSleep: time.Second, Locks: &Locks{}}
		if got, err := runFor(t, time.Minute, s); !errors.Is(err, failure) || got != "[0s]" {
			t.Errorf("scans began at %s: %v", got, err)
		}
	})
}

func TestBackgroundScansWaitForASlotAndForTheLock(t *testing.T) {
	for want, projects := range map[string]func(context.Context) []Project{
		"[0s 0s 3s]": every(time.Hour, "a", "b", "c"),
		"[0s 3s 6s]": every(time.Second, "a"),
	} {
		synctest.Test(t, func(t *testing.T) {
			got, err := runFor(t, 7500*time.Millisecond, Scheduler{
				Projects: projects, Scan: taking(2500 * time.Millisecond),
				MinSleep: time.Second, MaxSleep: time.Second, Background: 2, Locks: &Locks{},
			})
			if err != nil || got != want {
				t.Errorf("scans began at %s, want %s: %v", got, want, err)
			}
		})
	}
}
