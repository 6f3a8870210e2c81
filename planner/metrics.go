package planner

import (
	"math/big"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/value"
	"terrantula/state"
)

// measurement is a quantity before and after a request. Nil means that there is
// none: no entity, no value, or a metric that we cannot compute.
type measurement struct {
	before, after *big.Rat
	raisedBy      []*item
}

func (f measurement) exceeds(limit *big.Rat) bool { return f.after != nil && f.after.Cmp(limit) > 0 }

func (f measurement) increased() bool {
	return f.after != nil && f.after != f.before && (f.before == nil || f.after.Cmp(f.before) > 0)
}

func (f *measurement) blame(reason editCause) {
	if reason.isDeclaration() {
		f.raisedBy = append(f.raisedBy, reason.by)
	}
}

// causeToBlame is the reason to blame for an edge. An item that declares it as force has left it answers for it.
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
	for _, edge := range entity.in {
		if stored, pending := counted(edge.before), counted(edge.withPendingState(edge.before)); pending && !stored {
			before++
		} else if stored && !pending {
			before--
		}
	}
	var f measurement
	after := before
	for _, edge := range entity.in {
		switch was, is := counted(edge.withPendingState(edge.before)), counted(edge.withPendingState(edge.after)); {
		case is && !was:
			after++
			f.blame(edge.causeToBlame())
		case was && !is:
			after--
		}
	}
	if entity.before != nil {
		f.before = new(big.Rat).SetInt64(before)
	}
	if f.after = f.before; entity.after == nil {
		f.after = nil
	} else if f.before == nil || after != before {
		f.after = new(big.Rat).SetInt64(after)
	}
	return f
}

// measure returns one metric of each of the entities, which share an environment.
// A nil metric has no figures.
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
			measurements[i] = measureProperty(entity, property)
		}
	}
	return measurements
}

func measureProperty(entity *entityEdit, property string) measurement {
	var f measurement
	if entity.before != nil {
		f.before = numberIn(entity.before.Properties, property)
	}
	if entity.after != nil {
		f.after = numberIn(entity.after.Properties, property)
	}
	if f.increased() {
		f.blame(entity.editCause)
	}
	return f
}

// numberIn returns a property's number, or nil. Text counts if it spells one,
// as it will after a spreadsheet or a change of type.
func numberIn(properties value.Value, name string) *big.Rat {
	number, failure := value.Type{Base: value.NumberType}.Convert(properties.Get(name), value.Observed)
	if failure != nil || number.IsNull() {
		return nil
	}
	return number.Rat()
}

// aggregate folds the numbers that are not nil; with none, it is nil.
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
	total, whole := new(big.Rat), new(big.Int)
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
