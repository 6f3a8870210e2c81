package network

import (
	"context"
	"time"
)

// Backoff is a schedule of waits between the attempts of a retry loop. Each loop decides for itself
// what to repeat and when to give up, because that depends on whether repeating is safe.
type Backoff struct {
	First time.Duration // the wait after the first failure
	Max   time.Duration // the limit on every wait, even if the server asks for longer
	Fixed bool          // if false, the wait doubles after each failure
}

// Delay returns how long to wait after the given number of failed attempts. retryAfter is the wait
// that the server asked for, or 0. It can lengthen the wait but not shorten it.
func (b Backoff) Delay(failures int, retryAfter time.Duration) time.Duration {
	delay := b.First
	for i := 1; i < failures && !b.Fixed && delay < b.Max; i++ {
		delay *= 2
	}
	return min(max(delay, retryAfter), b.Max)
}

// Wait sleeps for the time that Delay returns.
func (b Backoff) Wait(ctx context.Context, failures int, retryAfter time.Duration) error {
	return Sleep(ctx, b.Delay(failures, retryAfter))
}

// Sleep waits for a duration. If ctx ends first, it returns the error of ctx.
func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
	return ctx.Err()
}
