// Package notify sends the messages that scans have stored.
//
// The messages of one notify form a queue, and go out oldest first. A process claims a queue by taking a lease on its
// first message. It sends with no transaction open, renews the lease meanwhile, and then deletes what it has sent. If
// it dies, the lease runs out within seconds, and the next scan sends the messages. So a message may arrive twice, with
// the same Idempotency-Key, but it is never lost.
package notify

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/planner"
	"terrantula/planner/actions"
	"terrantula/state"
	"terrantula/state/network"
)

const (
	leaseTime         = 6 * time.Second
	renewEvery        = 2 * time.Second
	leasePollInterval = 250 * time.Millisecond
	giveUpAfter       = 7 * 24 * time.Hour
)

// Send sends the waiting messages of a runner's environment, and returns a warning for each notify that it failed for.
// Once the receivers have had the time limit, whatever is left waits for the next scan.
func Send(ctx context.Context, runner *actions.Runner, limit time.Duration) kinds.Findings {
	s := &sender{
		Runner: runner, holder: runner.Stamp("").NewID(), timeLeft: limit,
		finished: map[queueKey]bool{}, othersLeases: map[queueKey]state.Lease{},
	}
	if err := s.run(ctx); err != nil {
		s.warnings = append(s.warnings, kinds.Warningf(kinds.CodeNotifyFailed, "Notifications were not sent",
			"The scan is recorded, and the next one sends any messages that are left. %s", words.Sentence(err.Error())))
	}
	return s.warnings
}

type sender struct {
	*actions.Runner
	holder   string
	timeLeft time.Duration
	// finished has the queues that have failed, and those that another process is working on.
	finished     map[queueKey]bool
	othersLeases map[queueKey]state.Lease // as they were first seen
	warnings     kinds.Findings
}

type queueKey struct{ source, notify string }

func (k queueKey) String() string {
	return "notify " + words.Quote(k.notify) + " of " + kinds.Named(kinds.KindDriftSource, k.source).String()
}

// queue is the messages of one notify, and what has become of them.
type queue struct {
	queueKey
	messages []*state.Notification
	format   string
	webhook  *actions.Webhook
	setupErr error // why there is no webhook

	done     map[string]bool  // the ids of those that were sent or given up
	failures map[string]error // by id
	givenUp  []*state.Notification
}

func (s *sender) now() time.Time { return s.Stamp("").Now }

// run looks again after each round, because a scan that finds a queue claimed leaves its own message to the holder.
func (s *sender) run(ctx context.Context) error {
	for s.timeLeft > 0 {
		hasFree, hasLeased, err := s.look(ctx)
		switch {
		case err != nil:
		case hasFree:
			err = s.round(ctx)
		case hasLeased:
			err = network.Sleep(ctx, leasePollInterval)
		default:
			return nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// look reports whether there are queues to claim, and queues whose holder may have died. A holder that renews its lease
// is alive, so its queue is not waited for.
func (s *sender) look(ctx context.Context) (hasFree, hasLeased bool, err error) {
	err = s.Store.View(ctx, s.Project, func(reader state.Reader) error {
		queues, err := s.queues(reader)
		for _, q := range queues {
			lease, isLeased := q.lease(s.now())
			first, wasLeased := s.othersLeases[q.queueKey]
			switch {
			case !isLeased:
				hasFree = true
			case wasLeased && !lease.Until.Equal(first.Until), lease.Until.Sub(s.now()) > 2*leaseTime:
				s.finished[q.queueKey] = true // in the second case, that process's clock is ahead
			default:
				s.othersLeases[q.queueKey], hasLeased = lease, true
			}
		}
		return err
	})
	return hasFree, hasLeased, err
}

// queues returns those that are not finished, by source and notify.
func (s *sender) queues(reader state.Reader) ([]*queue, error) {
	waiting, err := reader.Notifications(s.Env)
	byKey := map[queueKey]*queue{}
	for _, message := range waiting {
		key := queueKey{message.Source, message.Notify}
		if s.finished[key] {
			continue
		}
		if byKey[key] == nil {
			byKey[key] = &queue{queueKey: key, done: map[string]bool{}, failures: map[string]error{}}
		}
		byKey[key].messages = append(byKey[key].messages, message)
	}
	return slices.SortedFunc(maps.Values(byKey), func(a, b *queue) int {
		return cmp.Or(cmp.Compare(a.source, b.source), cmp.Compare(a.notify, b.notify))
	}), err
}

func (q *queue) lease(now time.Time) (state.Lease, bool) {
	for _, message := range q.messages {
		if now.Before(message.Lease.Until) {
			return message.Lease, true
		}
	}
	return state.Lease{}, false
}

// round claims the free queues, and sends them side by side, so that one slow receiver does not delay the others.
func (s *sender) round(ctx context.Context) error {
	queues, err := s.claim(ctx)
	if err != nil {
		return err
	}
	began := time.Now()
	sending, stop := context.WithTimeout(ctx, s.timeLeft)
	defer stop()
	var senders, renewer sync.WaitGroup
	renewer.Go(func() { s.keepLeases(sending) })
	for _, q := range queues {
		senders.Go(func() { s.sendQueue(sending, q) })
	}
	senders.Wait()
	stop()
	renewer.Wait()
	s.timeLeft -= time.Since(began)
	for _, q := range queues {
		s.finished[q.queueKey] = len(q.failures) > 0
		s.warnings = append(s.warnings, q.warnings()...)
	}
	// What has been sent must be recorded, even if ctx was cancelled meanwhile.
	recording, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	return s.record(recording, queues)
}

func (s *sender) claim(ctx context.Context) (claimed []*queue, err error) {
	err = s.Store.Update(ctx, s.Project, func(tx state.Tx) error {
		claimed = nil
		queues, queuesErr := s.queues(tx)
		view, viewErr := planner.NewCatalogView(tx, s.Env)
		if err := cmp.Or(queuesErr, viewErr); err != nil {
			return err
		}
		sources := map[string]*kinds.DriftSource{}
		for _, source := range view.Definitions(kinds.KindDriftSource) {
			sources[source.Common().Name] = source.(*kinds.DriftSource)
		}
		var batch state.Batch
		for _, q := range queues {
			if _, isLeased := q.lease(s.now()); isLeased {
				continue
			}
			q.setupErr = errors.New("it is no longer declared")
			if notify := sources[q.source].FindNotify(q.notify); notify != nil {
				q.format = notify.Format
				q.webhook, q.setupErr = s.Webhook(tx, notify.Webhook())
			}
			q.messages[0].Lease = state.Lease{Holder: s.holder, Until: s.now().Add(leaseTime)}
			batch.Notifications.Put = append(batch.Notifications.Put, q.messages[0])
			claimed = append(claimed, q)
		}
		return write(tx, &batch)
	})
	return claimed, err
}

func write(tx state.Tx, batch *state.Batch) error {
	if batch.IsEmpty() {
		return nil
	}
	return tx.Write(batch)
}

// keepLeases ignores a renewal that fails. At worst, another process then sends a message too.
func (s *sender) keepLeases(ctx context.Context) {
	for network.Sleep(ctx, renewEvery) == nil {
		_ = s.Store.Update(ctx, s.Project, func(tx state.Tx) error {
			waiting, err := tx.Notifications(s.Env)
			if err != nil {
				return err
			}
			var batch state.Batch
			for _, message := range waiting {
				if message.Lease.Holder == s.holder {
					message.Lease.Until = s.now().Add(leaseTime)
					batch.Notifications.Put = append(batch.Notifications.Put, message)
				}
			}
			return write(tx, &batch)
		})
	}
}

// sendQueue stops at the first failure, so that a recovery does not arrive before the failure that it ends. It goes on
// only if the receiver objects to the message itself, which would otherwise block the others for a week.
func (s *sender) sendQueue(ctx context.Context, q *queue) {
	isBlocked := false
	for _, message := range q.messages {
		isOld := s.now().Sub(message.CreatedAt) > giveUpAfter
		if !isBlocked && (!isOld || message.Attempts == 0) {
			status, err := s.sendMessage(ctx, q, message)
			if err == nil {
				q.done[message.ID] = true
				continue
			}
			q.failures[message.ID], message.LastError = err, err.Error()
			isBlocked = status != http.StatusBadRequest && status != http.StatusRequestEntityTooLarge &&
				status != http.StatusUnprocessableEntity
		}
		if isOld {
			q.done[message.ID], q.givenUp = true, append(q.givenUp, message)
		}
	}
}

// sendMessage also returns the status of the last response, or 0.
func (s *sender) sendMessage(ctx context.Context, q *queue, message *state.Notification) (int, error) {
	if q.setupErr != nil {
		return 0, q.setupErr
	}
	body, err := render(message.Body, q.format, s.PublicURL)
	if err != nil {
		return 0, err
	}
	trigger, err := q.webhook.Message(message.ID, body)
	if err != nil {
		return 0, err
	}
	progress, err := trigger.Fire(ctx)
	status, _ := progress.Metadata.Get("statusCode").AsInt()
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded) && err != nil:
		return 0, errors.New("the receiver did not take it in time")
	case err == nil && progress.Status != state.Succeeded:
		return status, errors.New(progress.Error)
	}
	return status, err
}

func (q *queue) warnings() (warnings kinds.Findings) {
	source := kinds.Named(kinds.KindDriftSource, q.source)
	if len(q.givenUp) > 0 {
		warnings = append(warnings, kinds.Warningf(kinds.CodeNotifyFailed, "Notification was given up",
			`After a week, %s for %s could not be sent, and will not be. "terrantula drift scan -dry-run" shows all `+
				"present drift. %s", words.Count(len(q.givenUp), "message"), q,
			words.Sentence(q.givenUp[0].LastError)).About(source))
	}
	for _, message := range q.messages {
		if err := q.failures[message.ID]; err != nil && !q.done[message.ID] {
			return append(warnings, kinds.Warningf(kinds.CodeNotifyFailed, "Notification was not sent",
				"Could not send %s for %s: %s Later scans try again, until %s.",
				words.Count(len(q.messages)-len(q.done), "message"), q, words.EndSentence(err.Error()),
				message.CreatedAt.Add(giveUpAfter).Format(time.RFC3339)).About(source))
		}
	}
	return warnings
}

// record reads the messages again, since an apply may have deleted some along with their notify.
func (s *sender) record(ctx context.Context, queues []*queue) error {
	done, failures := map[string]bool{}, map[string]error{}
	for _, q := range queues {
		maps.Copy(done, q.done)
		maps.Copy(failures, q.failures)
	}
	return s.Store.Update(ctx, s.Project, func(tx state.Tx) error {
		waiting, err := tx.Notifications(s.Env)
		if err != nil {
			return err
		}
		var batch state.Batch
		for _, message := range waiting {
			failure, isHeld := failures[message.ID], message.Lease.Holder == s.holder
			if isHeld {
				message.Lease = state.Lease{}
			}
			if failure != nil {
				message.Attempts, message.LastError = message.Attempts+1, failure.Error()
			}
			if done[message.ID] {
				batch.Notifications.Delete = append(batch.Notifications.Delete, message)
			} else if isHeld || failure != nil {
				batch.Notifications.Put = append(batch.Notifications.Put, message)
			}
		}
		return write(tx, &batch)
	})
}
