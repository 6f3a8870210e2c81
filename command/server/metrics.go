package server

import (
	"maps"
	"net/http"
	"slices"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// prometheusMetrics leaves out the catalog's totals if they cannot be read, since the rest matters most in an outage.
func prometheusMetrics(c *call) (http.Handler, error) {
	status := prometheus.NewRegistry()
	up := promauto.With(status).NewGauge(prometheus.GaugeOpts{
		Namespace: "terrantula", Name: "catalog_up", Help: "Whether the catalog's totals could be read in time.",
	})
	gatherers := prometheus.Gatherers{c.server.metrics.registry, status}
	totals, err := c.server.metrics.totals.get(c.ctx)
	if err == nil {
		up.Set(1)
		gatherers = append(gatherers, totals)
	} else if c.ctx.Err() == nil {
		c.server.Logger.Warn("the metrics lack the catalog's totals", "error", err)
	}
	return promhttp.HandlerFor(gatherers, promhttp.HandlerOpts{}), nil
}

// metrics can be read without a token, so no label may contain a name from the catalog.
type metrics struct {
	registry  *prometheus.Registry
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec
	scans     *prometheus.CounterVec
	events    *prometheus.CounterVec
	totals    totalsCache
	shares    shareCache
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Namespace: "terrantula", Name: name, Help: help}, labels)
	}
	m := &metrics{
		registry: registry,
		requests: counter("http_requests_total", "Requests that were answered.", "method", "route", "status"),
		scans:    counter("drift_scans_total", "Scans of an environment by the reconciler.", "result"),
		events:   counter("drift_events_total", "Events that the reconciler opened or closed.", "change"),
		durations: with.NewHistogramVec(prometheus.HistogramOpts{
			Namespace: "terrantula", Name: "http_request_duration_seconds", Help: "How long requests took.",
		}, []string{"method", "route"}),
	}
	// A counter that first appears with the value 1 shows no increase, so an alert would miss the first failure.
	m.scans.WithLabelValues("ok")
	m.scans.WithLabelValues("failed")
	m.events.WithLabelValues("opened")
	m.events.WithLabelValues("closed")
	return m
}

// addRoute starts a route's counters at 0, for its own statuses and those of every error.
func (m *metrics) addRoute(method, route string, successes ...int) {
	for _, status := range slices.AppendSeq(successes, maps.Values(statuses)) {
		m.requests.WithLabelValues(method, route, strconv.Itoa(status))
	}
}

func (m *metrics) observeRequest(r finishedRequest) {
	m.requests.WithLabelValues(r.method, r.route, strconv.Itoa(r.status)).Inc()
	m.durations.WithLabelValues(r.method, r.route).Observe(r.took.Seconds())
}
