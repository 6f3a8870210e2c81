package planner

import (
	"math/big"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/value"
	"terrantula/state"
)

// measurement is a quantity before and after a request. Nil means that there is none: the entity does not
// exist, it has no value, or the metric cannot be computed.
type measurement struct {
	before, after *big.Rat
	raisedBy      []*item
}

func (m measurement) exceeds(limit *big.Rat) bool { return m.after != nil && m.after.Cmp(limit) > 0 }

func (m measurement) increased() bool {
	return m.after != nil && m.after != m.before && (m.before == nil || m.after.Cmp(m.before) > 0)
}

func (m *measurement) blame(reason editCause) {
	if reason.isDeclaration() {
		m.raisedBy = append(m.raisedBy, reason.by)
	}
}

// causeToBlame returns the cause to blame if an edge breaks a limit. If -force changed this edge and the
// request also declares it, that is the declaration.
func (e *edgeEdit) causeToBlame() editCause {
	if e.cause == Force && e.declaredBy != nil {
		return editCause{Declared, e.declaredBy}
	}
	return e.editCause
}

type incomingKey struct{ relationshipType, entityID string }

// loadIncomingCounts reads how many stored edges of a type arrive at entities of one environment.
func (d *draft) loadIncomingCounts(relationshipType string, entities []*entityEdit) {
	ids := lists.Filter(storedIDs(entities), func(id string) bool {
		_, loaded := d.incomingCounts[incomingKey{relationshipType, id}]
		return !loaded
	})
	if len(ids) == 0 {
		return
	}
	counts, err := d.reader.CountRelationshipsInto(entities[0].latest().Env, relationshipType, ids)
	d.recordError(err)
	for i := range counts {
		d.incomingCounts[incomingKey{relationshipType, ids[i]}] = counts[i]
	}
}

// countIncoming counts the edges that arrive at an entity in a state that counts.
func (d *draft) countIncoming(entity *entityEdit, relationshipType string, counts func(state string) bool) measurement {
	var before int64
	for edgeState, n := range d.incomingCounts[incomingKey{relationshipType, entity.latest().ID}] {
		if counts(edgeState) {
			before += int64(n)
		}
	}
	counted := func(edge *state.Relationship) bool {
		return edge != nil && edge.Type == relationshipType && counts(edge.State)
	}
	// The stored counts know nothing of unfinished runs, so correct them for the edges that are reserved.
	for _, edge := range entity.in {
		stored := counted(edge.before)
		pending := counted(edge.withPendingState(edge.before))
		if pending && !stored {
			before++
		} else if stored && !pending {
			before--
		}
	}
	edges := entity.withReservedEdges()
	for _, reserved := range edges[len(entity.in):] {
		if counted(reserved.before) {
			before++
		}
	}
	var m measurement
	after := before
	for _, edge := range edges {
		was, is := counted(edge.withPendingState(edge.before)), counted(edge.withPendingState(edge.after))
		switch {
		case is && !was:
			after++
			m.blame(edge.causeToBlame())
		case was && !is:
			after--
		}
	}
	if entity.before != nil {
		m.before = new(big.Rat).SetInt64(before)
	}
	switch {
	case entity.after == nil: // it has no count afterwards
	case m.before != nil && after == before:
		m.after = m.before // sharing the pointer lets increased skip the comparison
	default:
		m.after = new(big.Rat).SetInt64(after)
	}
	return m
}

// measure returns one metric of each of the entities, which must share an environment. If the metric is nil,
// the measurements are empty.
func (d *draft) measure(metric *kinds.Metric, entities []*entityEdit) []measurement {
	measurements := make([]measurement, len(entities))
	if metric == nil {
		return measurements
	}
	if relationshipType, states := metric.Counts(); relationshipType != "" {
		d.loadIncomingCounts(relationshipType, entities)
		for i, entity := range entities {
			measurements[i] = d.countIncoming(entity, relationshipType, func(state string) bool {
				return len(states) == 0 || slices.Contains(states, state)
			})
		}
	} else if property := metric.Reads(); property != "" {
		for i, entity := range entities {
			measurements[i] = d.measureReserved(entity, property, usesMore)
		}
	}
	return measurements
}

// metricsOf returns, for each entity, an object with those of the wanted metrics that will have a value.
func (d *draft) metricsOf(entities []*entityEdit, wanted func(*kinds.EntityType) []*kinds.Metric) []value.Value {
	ofType := map[string][]*entityEdit{}
	positions := map[string][]int{}
	for i, entity := range entities {
		ofType[entity.after.Type] = append(ofType[entity.after.Type], entity)
		positions[entity.after.Type] = append(positions[entity.after.Type], i)
	}
	metrics := slices.Repeat([]value.Value{value.Object()}, len(entities))
	for name, edits := range ofType {
		t := d.entityType(name)
		if t == nil {
			continue
		}
		for _, metric := range wanted(t) {
			for i, measured := range d.measure(metric, edits) {
				if property := metric.Reads(); property != "" { // without what a run has reserved, like the property
					measured = measureProperty(edits[i], property)
				}
				if measured.after != nil {
					at := positions[name][i]
					metrics[at] = metrics[at].With(metric.Name, value.FromRat(measured.after))
				}
			}
		}
	}
	return metrics
}

func measureProperty(entity *entityEdit, property string) measurement {
	var m measurement
	if entity.before != nil {
		m.before = numberIn(entity.before.Properties, property)
	}
	if entity.after != nil {
		m.after = numberIn(entity.after.Properties, property)
	}
	if m.increased() {
		m.blame(entity.editCause)
	}
	return m
}

// numberIn returns a property's value as a number, or nil. Text that holds a number counts too, because a
// spreadsheet or a change of the property's type can leave that.
func numberIn(properties value.Value, name string) *big.Rat {
	number, failure := value.Type{Base: value.NumberType}.Convert(properties.Get(name), value.Observed)
	if failure != nil || number.IsNull() {
		return nil
	}
	return number.Rat()
}

// aggregate returns the sum, average, minimum or maximum of the numbers that are not nil. If there are none,
// it returns nil.
func aggregate(how string, numbers []*big.Rat) *big.Rat {
	numbers = lists.Filter(numbers, func(n *big.Rat) bool { return n != nil })
	switch {
	case len(numbers) == 0:
		return nil
	case how == kinds.Min:
		return slices.MinFunc(numbers, (*big.Rat).Cmp)
	case how == kinds.Max:
		return slices.MaxFunc(numbers, (*big.Rat).Cmp)
	}
	total := new(big.Rat)
	whole := new(big.Int)
	for _, n := range numbers {
		if n.IsInt() { // adding these as fractions takes ten times as long
			whole.Add(whole, n.Num())
		} else {
			total.Add(total, n)
		}
	}
	total.Add(total, new(big.Rat).SetInt(whole))
	if how == kinds.Avg {
		total.Quo(total, big.NewRat(int64(len(numbers)), 1))
	}
	return total
}
