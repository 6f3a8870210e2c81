package forge

import "time"

// RecordWaits makes the run note its waits instead of sitting them out.
func (r *Run) RecordWaits(waits *[]time.Duration) {
	r.after = func(wait time.Duration) <-chan time.Time {
		*waits = append(*waits, wait)
		return time.After(0)
	}
}

// SkipWaits makes the proposal retry at once.
func (p *Proposal) SkipWaits() {
	p.after = func(time.Duration) <-chan time.Time { return time.After(0) }
}
