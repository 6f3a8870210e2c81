package actions

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/state"
	"terrantula/state/network"
)

// Only the process that holds a run's lease works on the run. The lease is short and is renewed during the
// work, so if that process dies, another can take over within seconds. Runs that share a trigger are always leased,
// cancelled and recorded together, in one transaction.
const (
	leaseTime         = 6 * time.Second
	renewEvery        = 2 * time.Second
	leasePollInterval = 200 * time.Millisecond
)

// triggerKey is equal for the runs that share a trigger which is still at work.
func triggerKey(run *state.Run) string {
	if run.FirstRun == "" || run.WaitsForScan() {
		return run.ID
	}
	return "shared " + run.FirstRun
}

// withSharers returns the unfinished runs that have one of the ids, or share a trigger with one that has.
func (r *Runner) withSharers(reader state.Reader, ids ...string) ([]*state.Run, error) {
	unfinished, err := unfinishedRuns(reader, r.Env)
	isWanted, keys := map[string]bool{}, map[string]bool{}
	for _, id := range ids {
		isWanted[id] = true
	}
	for _, run := range unfinished {
		keys[triggerKey(run)] = keys[triggerKey(run)] || isWanted[run.ID]
	}
	return lists.Filter(unfinished, func(run *state.Run) bool { return keys[triggerKey(run)] }), err
}

// Advance takes the leases of runs and does their next step. If another process holds a lease, Advance waits for
// it. After about the length of one lease it gives up, and leaves that run as it is. It returns the runs as they
// are afterwards.
func (r *Runner) Advance(ctx context.Context, ids ...string) ([]*state.Run, error) {
	giveUpAt := time.Now().Add(leaseTime + time.Second)
	for waiting := ids; len(waiting) > 0; {
		leased, held, err := r.takeLeases(ctx, waiting)
		if err == nil {
			err = r.execute(ctx, leased)
		}
		if err != nil {
			return nil, err
		}
		if len(held) == 0 || len(leased) == 0 && time.Now().After(giveUpAt) {
			break
		}
		if err := network.Sleep(ctx, leasePollInterval); err != nil {
			return nil, err
		}
		waiting = held
	}
	return r.reread(ctx, ids)
}

// takeLeases returns the runs that it has leased, and the ids of those that another process holds.
func (r *Runner) takeLeases(ctx context.Context, ids []string) (leased []*state.Run, held []string, err error) {
	err = r.Store.Update(ctx, r.Project, func(tx state.Tx) error {
		leased, held = nil, nil
		runs, err := r.withSharers(tx, ids...)
		if err != nil {
			return err
		}
		stamp := r.Stamp("")
		lease := state.Lease{Holder: stamp.NewID(), Until: stamp.Now.Add(leaseTime)}
		for _, run := range runs {
			if stamp.Now.Before(run.Lease.Until) {
				held = append(held, run.ID)
				continue
			}
			run.Lease = lease
			leased = append(leased, run)
		}
		return save(tx, leased...)
	})
	return leased, held, err
}

// reread returns runs as they are stored. It does so even if ctx was cancelled, since their last step was recorded.
func (r *Runner) reread(ctx context.Context, ids []string) ([]*state.Run, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	runs := make([]*state.Run, len(ids))
	err := r.Store.View(ctx, r.Project, func(reader state.Reader) (err error) {
		for i := 0; err == nil && i < len(ids); i++ {
			runs[i], err = Find(reader, r.Env, ids[i])
		}
		return err
	})
	return runs, err
}

// Cancel stops a run's trigger and ends the run as cancelled, with all that share the trigger. If the trigger turns out
// to have finished already, they end with that result instead. It returns the run, and then those others by name.
func (r *Runner) Cancel(ctx context.Context, prefix string) ([]*state.Run, error) {
	var ids []string
	_, err := r.update(ctx, prefix, func(tx state.Tx, run *state.Run) error {
		if run.IsFinished() {
			return kinds.Refuse(kinds.Conflict, "run %s has already ended as %s", run.ID, run.Status)
		}
		runs, err := r.withSharers(tx, run.ID)
		slices.SortFunc(runs, byEntityName)
		ids = []string{run.ID}
		for _, other := range runs {
			other.Cancelling = true
			if other.ID != run.ID {
				ids = append(ids, other.ID)
			}
		}
		return cmp.Or(err, save(tx, runs...))
	})
	if err != nil {
		return nil, err
	}
	return r.Advance(ctx, ids...)
}

func byEntityName(a, b *state.Run) int { return strings.Compare(a.EntityName, b.EntityName) }

// IsDue reports whether an unattended process should advance a run now. The older
// a run, the less often it is polled, to stay within a forge's rate limit.
func IsDue(run *state.Run, now time.Time) bool {
	const soonest, latest = 2 * time.Second, 2 * time.Minute
	triggerType, _ := kinds.TriggerTypeOf(run.Trigger)
	switch {
	case now.Before(run.Lease.Until):
		return false
	case run.Cancelling || !now.Before(run.Deadline):
		return true
	case run.WaitsForScan():
		return run.Observation.Complete
	case run.Status == state.Running && triggerType.NeverPolled:
		return false
	default:
		return now.Sub(run.PolledAt) >= min(max(now.Sub(run.CreatedAt)/10, soonest), latest)
	}
}
