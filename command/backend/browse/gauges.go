package browse

import (
	"terrantula/config/kinds"
	"terrantula/config/value"
)

// Gauge is the value of a metric, with its limit if it has one.
type Gauge struct {
	Metric, Unit string
	Aggregate    string      // set only for a cell's limit
	Used, Max    value.Value // null if not computed; null if unlimited
}

// Share returns the fraction of the limit that is used, where 1 is full. It is 0 if the value or the limit is
// null.
func (g Gauge) Share() float64 {
	if g.Used.IsNull() || g.Max.IsNull() {
		return 0
	}
	used := g.Used.Rat()
	limit := g.Max.Rat()
	if limit.Sign() <= 0 {
		return float64(1 + used.Cmp(limit))
	}
	share, _ := used.Quo(used, limit).Float64()
	return share
}

// IsFull reports whether the limit is reached or exceeded.
func (g Gauge) IsFull() bool {
	return !g.Used.IsNull() && !g.Max.IsNull() && value.Compare(g.Used, g.Max) >= 0
}

func gaugesOf(t *kinds.EntityType, metrics value.Value) []Gauge {
	gauges := make([]Gauge, len(t.Metrics))
	for i, metric := range t.Metrics {
		gauges[i] = Gauge{Metric: metric.Name, Unit: metric.Unit, Used: metrics.Get(metric.Name)}
		for _, constraint := range t.Constraints {
			if constraint.Metric == metric.Name &&
				(gauges[i].Max.IsNull() || value.Compare(constraint.Max, gauges[i].Max) < 0) {
				gauges[i].Max = constraint.Max
			}
		}
	}
	return gauges
}

func fullestGauge(gauges []Gauge) (nearest *Gauge) {
	for i, gauge := range gauges {
		if nearest == nil || !gauge.Max.IsNull() && (nearest.Max.IsNull() || gauge.Share() > nearest.Share()) {
			nearest = &gauges[i]
		}
	}
	return nearest
}
