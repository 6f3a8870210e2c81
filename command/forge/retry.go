package forge

import (
	"context"
	"fmt"
	"time"
)

const (
	maxAttempts = 5
	firstWait   = 500 * time.Millisecond // doubles with each attempt
	maxWait     = time.Minute
)

// retry calls reconcile until it succeeds, fails for good or ctx ends, and returns the last failure, if any.
// What is retried is a whole reconciliation, never a single request: a write whose answer
// was lost may have happened, and only looking again can tell.
func retry(ctx context.Context, after func(time.Duration) <-chan time.Time, reconcile func(context.Context) error) (last *failure, attempts int) {
	for attempts = 1; ; attempts++ {
		err := reconcile(ctx)
		if err == nil {
			return nil, attempts
		}
		last = asFailure(err)
		if ctx.Err() != nil || !last.transient || last.wait > maxWait || attempts == maxAttempts {
			return last, attempts
		}
		select {
		case <-after(max(last.wait, firstWait<<(attempts-1))):
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return last, attempts
		}
	}
}

// causeAfter adds to the cause why retry gave up.
func (f *failure) causeAfter(attempts int) string {
	switch {
	case f.wait > maxWait:
		return fmt.Sprintf("%s, and asks to wait %s", f.cause, f.wait.Round(time.Second))
	case f.transient:
		return fmt.Sprintf("%s, on the last of %d attempts", f.cause, attempts)
	}
	return f.cause
}
