package network

import (
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// readMany makes 400 requests as a scan would, and counts those that fail. Nothing is dialled.
func readMany(server Sender) (failures int32) {
	send := RetryPolicy{Throttle: &Throttle{}}.WithRetries(server)
	var next, failed atomic.Int32
	var readers sync.WaitGroup
	for range ConcurrentReads {
		readers.Go(func() {
			for next.Add(1) <= 400 {
				response, err := send(&http.Request{URL: &url.URL{Scheme: "http", Host: "127.0.0.1"}})
				if err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusOK {
					failed.Add(1)
				}
			}
		})
	}
	readers.Wait()
	return failed.Load()
}

func answer(status int, retryAfter string) (*http.Response, error) {
	return &http.Response{StatusCode: status, Header: http.Header{"Retry-After": {retryAfter}}, Body: http.NoBody}, nil
}

func TestOneRefusalHoldsBackEveryRequest(t *testing.T) {
	for _, status := range []int{http.StatusTooManyRequests, http.StatusServiceUnavailable} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			var requests, underWay atomic.Int32
			failures := readMany(func(*http.Request) (*http.Response, error) {
				defer underWay.Add(-1)
				elapsed := time.Since(began)
				if atOnce := underWay.Add(1); elapsed > 0 && (elapsed < 5*time.Second || atOnce > throttledReads) {
					t.Errorf("after %s, %d requests are under way", elapsed, atOnce)
				}
				if requests.Add(1) == 1 {
					time.Sleep(time.Millisecond)
					return answer(status, "5")
				}
				time.Sleep(50 * time.Millisecond)
				return answer(http.StatusOK, "")
			})
			if failures > 0 {
				t.Errorf("%d requests failed", failures)
			}
		})
	}
}

func TestRateLimitFailsNoRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mutex sync.Mutex
		perSecond := map[int64]int{}
		failures := readMany(func(*http.Request) (*http.Response, error) {
			time.Sleep(50 * time.Millisecond)
			mutex.Lock()
			defer mutex.Unlock()
			perSecond[time.Now().Unix()]++
			if perSecond[time.Now().Unix()] > 10 {
				return answer(http.StatusTooManyRequests, "")
			}
			return answer(http.StatusOK, "")
		})
		if failures > 0 {
			t.Errorf("%d requests failed", failures)
		}
	})
}

func TestHostThatIsDownGetsNoExtraRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var requests atomic.Int32
		failures := readMany(func(*http.Request) (*http.Response, error) {
			requests.Add(1)
			return answer(http.StatusServiceUnavailable, "")
		})
		if failures != 400 || requests.Load() != 4*400 {
			t.Errorf("%d failures after %d requests", failures, requests.Load())
		}
	})
}
