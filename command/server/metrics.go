package server

import (
	"net/http"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

func prometheusMetrics(c *call) (http.Handler, error) {
	return promhttp.HandlerFor(c.server.metrics.registry, promhttp.HandlerOpts{}), nil
}

// metrics can be read without a token, so no label may contain a name from the catalog.
type metrics struct {
	registry  *prometheus.Registry
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec
	scans     *prometheus.CounterVec
	events    *prometheus.CounterVec
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Namespace: "terrantula", Name: name, Help: help}, labels)
	}
	return &metrics{
		registry: registry,
		requests: counter("http_requests_total", "Requests that were answered.", "method", "route", "status"),
		scans:    counter("drift_scans_total", "Scans of an environment by the reconciler.", "result"),
		events:   counter("drift_events_total", "Events that the reconciler opened or closed.", "change"),
		durations: with.NewHistogramVec(prometheus.HistogramOpts{
			Namespace: "terrantula", Name: "http_request_duration_seconds", Help: "How long requests took.",
		}, []string{"method", "route"}),
	}
}

func (m *metrics) observeRequest(r finishedRequest) {
	m.requests.WithLabelValues(r.method, r.route, strconv.Itoa(r.status)).Inc()
	m.durations.WithLabelValues(r.method, r.route).Observe(r.took.Seconds())
}
