package server

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"terrantula/command/backend"
	"terrantula/command/backend/browse"
	"terrantula/config/kinds"
	"terrantula/drift"
	"terrantula/state"
)

// catalogGauges are the metrics that come from the catalog. A new set is made for each reading, so that a source or a
// cell that has been deleted disappears.
type catalogGauges struct {
	registry                                                      *prometheus.Registry
	open, missing, unmanaged, failing, lastSuccess, capacityRatio *prometheus.GaugeVec
}

func newCatalogGauges(isLabelled bool) *catalogGauges {
	registry := prometheus.NewRegistry()
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		if !isLabelled {
			labels = nil
		}
		options := prometheus.GaugeOpts{Namespace: "terrantula", Name: name, Help: help}
		return promauto.With(registry).NewGaugeVec(options, labels)
	}
	return &catalogGauges{
		registry:  registry,
		open:      gauge("drift_events_open", "Drift events that are open and not snoozed.", "env"),
		missing:   gauge("entities_missing", "Entities that have left the Terraform states.", "env"),
		unmanaged: gauge("entities_unmanaged", "Entities in a state and not in the catalog.", "env", "source"),
		failing:   gauge("drift_sources_failing", "Drift sources whose last scan failed.", "env", "source"),
		lastSuccess: gauge("drift_last_success_timestamp_seconds",
			"The last successful scan of the source that has waited longest, or 0 if it has had none.",
			"env", "source"),
		capacityRatio: gauge("capacity_ratio_max",
			"The used share of the fullest limit, where 1 is full.", "env", "cell"),
	}
}

// envReading is what the gauges need to know of one environment.
type envReading struct {
	drift.Totals
	shares map[string]float64 // by cell; it is shared, and must not be changed
}

// projectMetrics labels the gauges with names, for the environments that the token may see.
func projectMetrics(c *call) (http.Handler, error) {
	readings, err := c.server.readEnvironments(c.ctx, c.catalog)
	if err != nil {
		return nil, err
	}
	gauges := newCatalogGauges(true)
	for _, r := range readings {
		gauges.open.WithLabelValues(r.Env).Set(float64(r.OpenEvents))
		gauges.missing.WithLabelValues(r.Env).Set(float64(r.Missing))
		for _, source := range r.Sources {
			gauges.unmanaged.WithLabelValues(r.Env, source.Name).Set(float64(source.Unmanaged))
			gauges.failing.WithLabelValues(r.Env, source.Name).Set(oneIf(source.Status == drift.StatusFailed))
			gauges.lastSuccess.WithLabelValues(r.Env, source.Name).Set(timestamp(source.LastSuccessAt))
		}
		for cell, share := range r.shares {
			gauges.capacityRatio.WithLabelValues(r.Env, cell).Set(share)
		}
	}
	return promhttp.HandlerFor(gauges.registry, promhttp.HandlerOpts{}), nil
}

// readTotals adds up the gauges of every project.
func (s *Server) readTotals(ctx context.Context) (prometheus.Gatherer, error) {
	projects, err := s.Catalog.Store.Projects(ctx)
	if err != nil {
		return nil, err
	}
	var open, missing, unmanaged, failing float64
	var successes []float64
	shares := []float64{0}
	for _, project := range projects {
		readings, err := s.readEnvironments(ctx, s.systemBackend(project.Key(), kinds.Default))
		if err != nil {
			return nil, err
		}
		for _, r := range readings {
			open += float64(r.OpenEvents)
			missing += float64(r.Missing)
			unmanaged += float64(r.Unmanaged)
			for _, source := range r.Sources {
				failing += oneIf(source.Status == drift.StatusFailed)
				successes = append(successes, timestamp(source.LastSuccessAt))
			}
			shares = slices.AppendSeq(shares, maps.Values(r.shares))
		}
	}
	gauges := newCatalogGauges(false)
	gauges.open.WithLabelValues().Set(open)
	gauges.missing.WithLabelValues().Set(missing)
	gauges.unmanaged.WithLabelValues().Set(unmanaged)
	gauges.failing.WithLabelValues().Set(failing)
	gauges.capacityRatio.WithLabelValues().Set(slices.Max(shares))
	if len(successes) > 0 { // with no source, any value would look like a scan that is overdue
		gauges.lastSuccess.WithLabelValues().Set(slices.Min(successes))
	}
	return gauges.registry, nil
}

// readEnvironments reads, in one transaction, those environments of its project that the backend may see.
func (s *Server) readEnvironments(ctx context.Context, catalog *backend.Local) ([]envReading, error) {
	return backend.ReadSnapshot(ctx, catalog, func(snapshot backend.Snapshot) ([]envReading, error) {
		project, err := snapshot.Reader.Project()
		if err != nil {
			return nil, err
		}
		envs, err := snapshot.Reader.Environments()
		if err != nil {
			return nil, err
		}
		var names []string
		for _, env := range envs {
			if !snapshot.Hides(env.Name) {
				names = append(names, env.Name)
			}
		}
		totals, err := drift.TotalsOf(snapshot.Reader, names, snapshot.Now)
		readings := make([]envReading, len(totals))
		for i := 0; err == nil && i < len(totals); i++ {
			readings[i].Totals = totals[i]
			readings[i].shares, err = s.metrics.shares.of(snapshot, project, totals[i].Env)
		}
		return readings, err
	})
}

// shareCache saves measuring every limited entity for each scrape. Capacity changes only with a new revision.
type shareCache struct{ entries sync.Map }

type cachedShares struct {
	revision uint64
	shares   map[string]float64
}

func (c *shareCache) of(snapshot backend.Snapshot, project *state.Project, env string) (map[string]float64, error) {
	key := [2]string{project.ID, env}
	entry, _ := c.entries.Load(key)
	if cached, ok := entry.(cachedShares); ok && cached.revision == project.Revision {
		return cached.shares, nil
	}
	shares, err := browse.FullestShares(snapshot.Reader, snapshot.View, env)
	if err == nil {
		c.entries.Store(key, cachedShares{project.Revision, shares})
	}
	return shares, err
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func timestamp(t *time.Time) float64 {
	if t == nil {
		return 0
	}
	return float64(t.UnixMilli()) / 1000
}
