package kinds

import "terrantula/config/value"

// Metric is a measurement that each entity of a type has.
type Metric struct {
	Name string `json:"name"`
	Unit string `json:"unit,omitzero"`
	// Source stays a Value because sources that we cannot compute are kept as given.
	Source value.Value `json:"source,omitzero"`
}

// Counts returns the relationship type whose incoming edges the metric counts, and the states that count (all of
// them, if the list is empty). The type is "" if the metric does not count edges.
func (m *Metric) Counts() (relationshipType string, states []string) {
	if !m.isCount() {
		return "", nil
	}
	filter := m.Source.Get("filter")
	return filter.Get("relationshipType").Scalar(), filter.Get("states").Texts()
}

// Reads returns the property that the metric reads, or "".
func (m *Metric) Reads() string {
	if !m.isProperty() {
		return ""
	}
	return m.Source.Get("property").Scalar()
}

// IsComputed reports whether the catalog can compute the metric.
func (m *Metric) IsComputed() bool { return m.isCount() || m.isProperty() }

func (m *Metric) isCount() bool {
	return m.Source.Get("type").Scalar() == "derived" && m.Source.Get("derivedFrom").Scalar() == "relationship-count"
}

func (m *Metric) isProperty() bool { return m.Source.Get("type").Scalar() == "property" }

func (f *fields) metric(model *Model, seen map[string]bool) Metric {
	metric := Metric{Name: f.uniqueName(seen), Unit: f.text("unit"), Source: f.freeObject("source")}
	f.rejectRest()
	source := f.child(metric.Source, "metric", "source")
	source.value("type")
	switch {
	case metric.isCount():
		source.value("derivedFrom")
		source.required().nested("filter", "metric that counts", func(f *fields) {
			f.name("relationshipType")
			f.names("states")
			f.rejectRest()
		})
		source.rejectRest()
	case metric.isProperty():
		source.numericProperty(model)
		source.rejectRest()
	}
	return metric
}
