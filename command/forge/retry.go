package forge

import (
	"context"
	"fmt"
	"time"

	"terrantula/state/network"
)

const maxAttempts = 5

var backoff = network.Backoff{First: 500 * time.Millisecond, Max: time.Minute}

// sleepFunc is network.Sleep, or a test's replacement for it.
type sleepFunc func(context.Context, time.Duration) error

// retry calls work until it succeeds, fails permanently or ctx ends. It returns the last failure, if any.
// A nil sleep means network.Sleep.
//
// work is a whole operation that reads before it writes, never a single request. A write whose response
// was lost may have happened, and only reading again can tell.
func retry(ctx context.Context, sleep sleepFunc, work func(context.Context) error) (last *failure, attempts int) {
	if sleep == nil {
		sleep = network.Sleep
	}
	for attempts = 1; ; attempts++ {
		err := work(ctx)
		if err == nil {
			return nil, attempts
		}
		last = asFailure(err)
		if ctx.Err() != nil || !last.transient || last.wait > backoff.Max || attempts == maxAttempts {
			return last, attempts
		}
		if err := sleep(ctx, backoff.Delay(attempts, last.wait)); err != nil {
			return last, attempts
		}
	}
}

// causeAfter adds to the cause why retry gave up.
func (f *failure) causeAfter(attempts int) string {
	switch {
	case f.wait > backoff.Max:
		return fmt.Sprintf("%s, and asks to wait %s", f.cause, f.wait.Round(time.Second))
	case f.transient:
		return fmt.Sprintf("%s, on the last of %d attempts", f.cause, attempts)
	}
	return f.cause
}
