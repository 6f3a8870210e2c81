package network

import (
	"context"
	"net/http"
	"sync"
	"time"
)

// ConcurrentReads is how many requests one scan may have under way.
const ConcurrentReads = 64

const (
	throttledReads = 4 // the same, for a host that has asked for fewer
	freeRepeats    = 3
	// recentlyServed is how long after its last good response a host still counts as limiting its rate, and not as down.
	recentlyServed = 5 * time.Second
)

// Throttle makes all the requests of one scan obey a host that answers 429 or 503 to any of them. None is sent to
// that host until the wait that it asked for is over, and from then on only a few at a time.
//
// A request that is refused while others get through has only lost a race for the host's quota. It keeps its turn, and
// is repeated a few times without using up its attempts, so that a rate limit slows a scan down and does not fail it.
//
// It is for requests without a body. The zero value is ready for use.
type Throttle struct {
	hosts sync.Map // of *throttledHost
}

type throttledHost struct {
	slots chan struct{} // used once the host has refused a request

	mutex    sync.Mutex
	resumeAt time.Time // zero until then
	servedAt time.Time // of the last good response
}

func (t *Throttle) wrap(send Sender, policy RetryPolicy) Sender {
	if t == nil {
		return send
	}
	return func(request *http.Request) (*http.Response, error) {
		stored, _ := t.hosts.LoadOrStore(request.URL.Host, &throttledHost{slots: make(chan struct{}, throttledReads)})
		return stored.(*throttledHost).sendWithRepeats(send, request, policy)
	}
}

func (h *throttledHost) sendWithRepeats(send Sender, request *http.Request, policy RetryPolicy) (*http.Response, error) {
	ctx, hasSlot := request.Context(), false
	defer func() {
		if hasSlot {
			<-h.slots
		}
	}()
	for repeats := 0; ; repeats++ {
		if resumeAt, _ := h.status(); !resumeAt.IsZero() && !hasSlot {
			select {
			case h.slots <- struct{}{}:
				hasSlot = true
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		}
		if err := h.waitToResume(ctx); err != nil {
			return nil, err
		}
		response, err := send(request)
		if err != nil {
			return nil, err
		}
		h.record(response, backoff(policy.MinWait, policy.MaxWait, repeats, response))
		_, servedAt := h.status()
		if !asksToSlowDown(response) || time.Since(servedAt) > recentlyServed || repeats == freeRepeats {
			return response, nil
		}
		response.Body.Close()
	}
}

func asksToSlowDown(response *http.Response) bool {
	return response.StatusCode == http.StatusTooManyRequests || response.StatusCode == http.StatusServiceUnavailable
}

func (h *throttledHost) status() (resumeAt, servedAt time.Time) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.resumeAt, h.servedAt
}

// record notes a good response, or after a refusal holds every request back for the wait.
func (h *throttledHost) record(response *http.Response, wait time.Duration) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if !asksToSlowDown(response) {
		h.servedAt = time.Now()
	} else if resumeAt := time.Now().Add(wait); resumeAt.After(h.resumeAt) {
		h.resumeAt = resumeAt
	}
}

// waitToResume looks again after each wait, since another refusal may have put the time off.
func (h *throttledHost) waitToResume(ctx context.Context) error {
	for {
		resumeAt, _ := h.status()
		if !time.Now().Before(resumeAt) {
			return nil
		}
		if err := Sleep(ctx, time.Until(resumeAt)); err != nil {
			return err
		}
	}
}
