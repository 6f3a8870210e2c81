package kinds

import (
	"cmp"
	"slices"

	"terrantula/config/value"
	"terrantula/config/words"
)

// EntityType declares the states, properties and capacity of one type of entity.
type EntityType struct {
	Meta
	Model
	InitialState string        `json:"initialState"`
	Metrics      []Metric      `json:"metrics,omitempty"`
	Constraints  []MetricLimit `json:"constraints,omitempty"`
	Rules        []Rule        `json:"rules,omitempty"`
	// Bindings holds the values that the rules use, under "var" and "local".
	Bindings      value.Value `json:"bindings,omitzero"`
	Applier       string      `json:"applier,omitzero"`
	SyncTracked   value.Value `json:"syncTracked,omitzero"`
	SyncFreshness value.Value `json:"syncFreshness,omitzero"`
}

// MetricLimit limits one metric of each entity.
type MetricLimit struct {
	Metric string      `json:"metric"`
	Max    value.Value `json:"max"`
}

// Address implements Item.
func (t *EntityType) Address() Address { return Named(KindEntityType, t.Name) }

// Wire implements Item.
func (t *EntityType) Wire() value.Value { return wireOf(t) }

// References returns nil, because a metric's relationship type and the applier need not exist yet.
func (*EntityType) References() []Reference { return nil }

// Initial implements Modeled.
func (t *EntityType) Initial() string { return t.InitialState }

// ValidStates implements Modeled.
func (t *EntityType) ValidStates() []string {
	states := slices.Clip(t.States)
	for _, implicit := range []string{StateActive, StateFailed} {
		if !slices.Contains(states, implicit) {
			states = append(states, implicit)
		}
	}
	return states
}

// Metric returns the metric with this name, or nil.
func (t *EntityType) Metric(name string) *Metric {
	if i := slices.IndexFunc(t.Metrics, func(m Metric) bool { return m.Name == name }); i >= 0 {
		return &t.Metrics[i]
	}
	return nil
}

// MetricNames returns the names of the metrics as declared.
func (t *EntityType) MetricNames() []string {
	names := make([]string, len(t.Metrics))
	for i := range t.Metrics {
		names[i] = t.Metrics[i].Name
	}
	return names
}

func decodeEntityType(f *fields) Item {
	t := &EntityType{
		Meta:          f.meta(),
		Model:         f.model(),
		Applier:       f.optionalName("applier"),
		SyncTracked:   f.value("syncTracked"),
		SyncFreshness: f.value("syncFreshness"),
	}
	t.InitialState = cmp.Or(f.text("initialState"), t.States[0])
	if !slices.Contains(t.ValidStates(), t.InitialState) {
		f.invalid("initialState", "The initial state %s is not one of the type's states.%s",
			words.Quote(t.InitialState), words.Choices(t.InitialState, t.States))
	}
	seen := map[string]bool{}
	f.each("metrics", "metric", func(f *fields) { t.Metrics = append(t.Metrics, f.metric(&t.Model, seen)) })
	f.each("constraints", "constraint", func(f *fields) {
		limit := MetricLimit{Metric: f.name("metric"), Max: f.required().number("max")}
		if limit.Metric != "" && t.Metric(limit.Metric) == nil {
			f.invalid("metric", "The type has no metric %s.%s", words.Quote(limit.Metric),
				words.Choices(limit.Metric, t.MetricNames()))
		}
		f.rejectRest()
		t.Constraints = append(t.Constraints, limit)
	})
	seenRules := map[string]bool{}
	f.each("rules", "rule", func(f *fields) { t.Rules = append(t.Rules, f.rule(seenRules)) })
	t.Bindings = f.bindings()
	return t
}
