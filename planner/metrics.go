package planner

import (
	"math/big"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/value"
	"terrantula/state"
)

// figure is a quantity before and after a request. Nil means that there is
// none: no entity, no value, or a metric that we cannot compute.
type figure struct {
	before, after *big.Rat
	raisedBy      []*item
}

func (f figure) exceeds(limit *big.Rat) bool { return f.after != nil && f.after.Cmp(limit) > 0 }

func (f figure) rose() bool {
	return f.after != nil && f.after != f.before && (f.before == nil || f.after.Cmp(f.before) > 0)
}

func (f *figure) blame(reason why) {
	if reason.isDeclaration() {
		f.raisedBy = append(f.raisedBy, reason.by)
	}
}

// answerable is the reason to blame for an edge. An item that declares it as force has left it answers for it.
func (e *edgeEdit) answerable() why {
	if e.cause == Force && e.mention != nil {
		return why{Declared, e.mention}
	}
	return e.why
}

type arrivalKey struct{ relationshipType, entityID string }

// loadArrivals reads how many stored edges of a type arrive at entities of one environment.
func (d *draft) loadArrivals(relationshipType string, entities []*entityEdit) {
	ids := lists.Filter(storedIDs(entities), func(id string) bool {
		_, loaded := d.arrivals[arrivalKey{relationshipType, id}]
		return !loaded
	})
	if len(ids) == 0 {
		return
	}
	counts, err := d.reader.CountRelationshipsInto(entities[0].latest().Env, relationshipType, ids)
	d.keep(err)
	for i := range counts {
		d.arrivals[arrivalKey{relationshipType, ids[i]}] = counts[i]
	}
}

// countArrivals counts the edges that arrive at an entity in a state that counts.
func (d *draft) countArrivals(entity *entityEdit, relationshipType string, counts func(state string) bool) figure {
	var before int64
	for edgeState, n := range d.arrivals[arrivalKey{relationshipType, entity.latest().ID}] {
		if counts(edgeState) {
			before += int64(n)
		}
	}
	counted := func(edge *state.Relationship) bool {
		return edge != nil && edge.Type == relationshipType && counts(edge.State)
	}
	for _, edge := range entity.in {
		if stored, promised := counted(edge.before), counted(edge.counted(edge.before)); promised && !stored {
			before++
		} else if stored && !promised {
			before--
		}
	}
	var f figure
	after := before
	for _, edge := range entity.in {
		switch was, is := counted(edge.counted(edge.before)), counted(edge.counted(edge.after)); {
		case is && !was:
			after++
			f.blame(edge.answerable())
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
func (d *draft) measure(metric *kinds.Metric, entities []*entityEdit) []figure {
	figures := make([]figure, len(entities))
	if metric == nil {
		return figures
	}
	if relationshipType, states := metric.Counts(); relationshipType != "" {
		d.loadArrivals(relationshipType, entities)
		for i, entity := range entities {
			figures[i] = d.countArrivals(entity, relationshipType, func(state string) bool {
				return len(states) == 0 || slices.Contains(states, state)
			})
		}
	} else if property := metric.Reads(); property != "" {
		for i, entity := range entities {
			figures[i] = propertyFigure(entity, property)
		}
	}
	return figures
}

func propertyFigure(entity *entityEdit, property string) figure {
	var f figure
	if entity.before != nil {
		f.before = numberIn(entity.before.Properties, property)
	}
	if entity.after != nil {
		f.after = numberIn(entity.after.Properties, property)
	}
	if f.rose() {
		f.blame(entity.why)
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
