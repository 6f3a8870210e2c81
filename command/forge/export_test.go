package forge

import (
	"context"
	"time"
)

// RecordWaits makes the run record its waits instead of sleeping.
func (r *Run) RecordWaits(waits *[]time.Duration) {
	r.sleep = func(ctx context.Context, wait time.Duration) error {
		*waits = append(*waits, wait)
		return ctx.Err()
	}
}

// SkipWaits makes the proposal retry at once.
func (p *Proposal) SkipWaits() {
	p.sleep = func(ctx context.Context, _ time.Duration) error { return ctx.Err() }
}
