package backend_test

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"terrantula/command/backend"
	"terrantula/config"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/planner/actions"
	"terrantula/state"
	"terrantula/state/bolt"
	"terrantula/state/storetest"
)

// scripted is a pull request that says what it is told to, and notes what it is asked.
type scripted struct {
	status state.RunStatus
	down   error
	calls  string
}

func (s *scripted) New(*actions.Fields) (actions.Trigger, error) { return s, nil }

func (s *scripted) answer(call string) (actions.Progress, error) {
	s.calls += call
	return actions.Progress{Status: s.status}, s.down
}

func (s *scripted) Fire(context.Context) (actions.Progress, error) { return s.answer("fire ") }

func (s *scripted) Poll(context.Context, value.Value) (actions.Progress, error) {
	return s.answer("poll ")
}

func (s *scripted) Stop(context.Context, value.Value) error {
	_, err := s.answer("stop ")
	return err
}

func TestRunsOverTime(t *testing.T) {
	outage := errors.New("the forge is down")
	for name, c := range map[string]struct {
		atStart, later scripted
		wait           time.Duration
		want           string
	}{
		"still open": {later: scripted{status: state.Running}, want: "poll running pending "},
		"timed out": {later: scripted{
			status: state.Running,
		}, wait: 25 * time.Hour, want: "poll stop failed failed it timed out"},
		"merged at the last": {later: scripted{
			status: state.Succeeded,
		}, wait: 25 * time.Hour, want: "poll succeeded active "},
		"held up": {later: scripted{down: outage}, want: "poll running pending the forge is down"},
		"down until the timeout": {later: scripted{down: outage}, wait: 25 * time.Hour,
			want: "poll failed failed it timed out"},
		"resumed": {atStart: scripted{down: outage}, later: scripted{
			status: state.Running,
		}, want: "fire running pending "},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, now := t.Context(), time.Now()
			c.atStart.status = state.Running
			catalog := &backend.Local{
				Store: bolt.New(filepath.Join(t.TempDir(), "catalog.db"), bolt.Options{}),
				Scope: backend.Scope{Project: state.DefaultProject, Env: kinds.Default},
				Now:   func() time.Time { return now }, NewID: uuid.NewString, Triggers: &c.atStart, Key: func() string {
					return strings.Repeat("A", 43) + "="
				},
			}
			defer storetest.Verify(t, catalog.Store)
			_, applyErr := catalog.Apply(ctx, config.Load(ctx, config.Options{Paths: []string{"../../fixtures/fleet"}}))
			_, secretErr := catalog.SetSecret(ctx, "forge-token", "x")
			_, runErr := catalog.RunAction(ctx, actions.Request{
				Action: "OnboardTenant", Parameters: value.Object().With("customer", value.Text("new")),
			})
			now, catalog.Triggers = now.Add(c.wait), &c.later
			runs, syncErr := catalog.SyncRuns(ctx)
			tenant, err := catalog.Entity(ctx, "Tenant", "new")
			if err := errors.Join(applyErr, secretErr, runErr, syncErr, err); err != nil {
				t.Fatal(err)
			}
			got := c.later.calls + string(runs[0].Status) + " " + tenant.State + " "
			if runs[0].Error != nil {
				got += *runs[0].Error
			}
			if !strings.HasPrefix(got, c.want) || strings.HasSuffix(c.want, " ") && got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
