// Package network makes requests with timeouts and retries, and describes their failures without revealing
// credentials. It also has the allow-list of a server, and the backoff that all retry loops use.
package network

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

// RetryPolicy limits the time spent on a server that fails or stalls. There is no limit on a transfer that
// makes progress, so a large state finishes even on a slow link. A zero field takes its default.
type RetryPolicy struct {
	IdleTimeout time.Duration // how long to wait for a response's header, and for each part of its body
	Attempts    int           // how many times to try a request, or a download that is cut off
	MinWait     time.Duration // the wait before the second attempt; it doubles after that
	MaxWait     time.Duration // the longest wait between attempts, even if Retry-After asks for more
	Throttle    *Throttle     // shared by reads that run at once; may be nil
}

// WithDefaults fills in the fields that are zero.
func (p RetryPolicy) WithDefaults() RetryPolicy {
	return RetryPolicy{
		IdleTimeout: cmp.Or(p.IdleTimeout, 30*time.Second),
		Attempts:    cmp.Or(p.Attempts, 4),
		MinWait:     cmp.Or(p.MinWait, 250*time.Millisecond),
		MaxWait:     cmp.Or(p.MaxWait, 15*time.Second),
		Throttle:    p.Throttle,
	}
}

// Backoff returns the schedule of waits between attempts.
func (p RetryPolicy) Backoff() Backoff {
	p = p.WithDefaults()
	return Backoff{First: p.MinWait, Max: p.MaxWait}
}

// Sender is a function that is both an http.RoundTripper and the AWS SDK's HTTPClient.
type Sender func(*http.Request) (*http.Response, error)

// RoundTrip calls s.
func (s Sender) RoundTrip(request *http.Request) (*http.Response, error) { return s(request) }

// Do calls s.
func (s Sender) Do(request *http.Request) (*http.Response, error) { return s(request) }

// WithRetries adds timeouts to send, and repeats a request after a network error, 429 or 5xx.
// When the attempts are used up, it returns the last response.
func (p RetryPolicy) WithRetries(send Sender) Sender {
	p = p.WithDefaults()
	retrying := retryablehttp.RoundTripper{Client: &retryablehttp.Client{
		HTTPClient: &http.Client{
			Transport:     p.Throttle.wrap(withIdleTimeout(send, p.IdleTimeout), p),
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		RetryMax: p.Attempts - 1, RetryWaitMin: p.MinWait, RetryWaitMax: p.MaxWait,
		CheckRetry: shouldRetry,
		Backoff:    backoff,
		ErrorHandler: func(response *http.Response, err error, _ int) (*http.Response, error) {
			if err != nil && response != nil { // net/http logs a transport that returns both
				response.Body.Close()
				response = nil
			}
			return response, err
		},
	}}
	return retrying.RoundTrip
}

func shouldRetry(ctx context.Context, response *http.Response, err error) (bool, error) {
	if _, refused := errors.AsType[*NotAllowedError](err); refused {
		return false, nil
	}
	return retryablehttp.DefaultRetryPolicy(ctx, response, err)
}

// backoff caps Retry-After, which retryablehttp obeys without limit.
func backoff(least, most time.Duration, attempt int, response *http.Response) time.Duration {
	return min(max(retryablehttp.DefaultBackoff(least, most, attempt, response), least), most)
}

// RetryCutOff repeats an attempt that fails with ErrCutOff. WithRetries cannot do that, because it has
// returned before the body is read. If ctx has ended, any failure is reported as the error of ctx.
func (p RetryPolicy) RetryCutOff(ctx context.Context, attempt func() error) error {
	p = p.WithDefaults()
	for done := 1; ; done++ {
		err := attempt()
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		if !errors.Is(err, ErrCutOff) || done >= p.Attempts {
			return err
		}
		if err := p.Backoff().Wait(ctx, done, 0); err != nil {
			return err
		}
	}
}
