package server

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/singleflight"
)

const (
	// totalsWait is how long a scrape waits for the catalog. By default, Prometheus gives up after 10 seconds.
	totalsWait    = 5 * time.Second
	totalsTimeout = time.Minute
	// A reading that took longer than slowTotals is used again for reuseFactor times as long, up to maxReuse.
	slowTotals  = 100 * time.Millisecond
	reuseFactor = 100
	maxReuse    = time.Minute
)

// totalsCache limits what /metrics, which needs no token, can cost. Scrapes share the reading that is under way. A
// reading goes on when they stop waiting, so that the next scrape has its result.
type totalsCache struct {
	read func(context.Context) (prometheus.Gatherer, error)
	now  func() time.Time

	flight singleflight.Group // it runs one refresh at a time, and so guards the fields below
	totals prometheus.Gatherer
	until  time.Time
}

func (c *totalsCache) get(ctx context.Context) (prometheus.Gatherer, error) {
	ctx, cancel := context.WithTimeout(ctx, totalsWait)
	defer cancel()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case result := <-c.flight.DoChan("", func() (any, error) { return c.refresh(context.WithoutCancel(ctx)) }):
		totals, _ := result.Val.(prometheus.Gatherer)
		return totals, result.Err
	}
}

func (c *totalsCache) refresh(ctx context.Context) (totals prometheus.Gatherer, err error) {
	defer recoverAsError(&err)
	began := c.now()
	if began.Before(c.until) {
		return c.totals, nil
	}
	ctx, cancel := context.WithTimeout(ctx, totalsTimeout)
	defer cancel()
	totals, err = c.read(ctx)
	ended := c.now()
	if took := ended.Sub(began); err == nil && took > slowTotals {
		c.totals, c.until = totals, ended.Add(min(reuseFactor*took, maxReuse))
	}
	return totals, err
}
