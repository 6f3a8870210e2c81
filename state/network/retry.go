// Package network makes requests with timeouts and retries, and words their failures
// without credentials. A catalog in S3 and the sources of Terraform states share it.
package network

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

// RetryPolicy bounds the time spent on a server that does not deliver. Nothing bounds
// one that does, so a large state on a slow link finishes. A zero field takes its default.
type RetryPolicy struct {
	IdleTimeout time.Duration // the wait for an answer's header, and then for each part of its body
	Attempts    int           // of each request, and of a download that is cut off
	MinWait     time.Duration // before the second attempt; it doubles from there
	MaxWait     time.Duration // between attempts, whatever Retry-After asks
}

// WithDefaults fills in the fields that are zero.
func (p RetryPolicy) WithDefaults() RetryPolicy {
	return RetryPolicy{
		IdleTimeout: cmp.Or(p.IdleTimeout, 30*time.Second),
		Attempts:    cmp.Or(p.Attempts, 4),
		MinWait:     cmp.Or(p.MinWait, 250*time.Millisecond),
		MaxWait:     cmp.Or(p.MaxWait, 15*time.Second),
	}
}

// Backoff returns the schedule of waits between attempts.
func (p RetryPolicy) Backoff() Backoff {
	p = p.WithDefaults()
	return Backoff{First: p.MinWait, Max: p.MaxWait}
}

// Sender is an http.RoundTripper, and an HTTP client as the AWS SDK sees one.
type Sender func(*http.Request) (*http.Response, error)

// RoundTrip calls s.
func (s Sender) RoundTrip(request *http.Request) (*http.Response, error) { return s(request) }

// Do calls s.
func (s Sender) Do(request *http.Request) (*http.Response, error) { return s(request) }

// WithRetries adds timeouts to send, and repeats a request after a network error, 429 or 5xx.
// When the attempts are used up, it returns the last answer.
func (p RetryPolicy) WithRetries(send Sender) Sender {
	p = p.WithDefaults()
	retrying := retryablehttp.RoundTripper{Client: &retryablehttp.Client{
		HTTPClient: &http.Client{
			Transport:     watch(send, p.IdleTimeout),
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

// RetryCutOff repeats an attempt whose answer was cut off, which Persist cannot see.
// Any failure after ctx has ended is reported as that.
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
