package planner

import (
	"fmt"
	"math/big"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/state"
)

// violation is one cardinality or limit that the end result exceeds.
type violation struct {
	code        kinds.Code
	subject     kinds.Address
	description string  // the value and the limit, worded to follow "SUBJECT would have"
	usage       string  // for a limit, the same in short: "3 of 2 (tenant-count)"
	culprits    []*item // the items that make it worse; none if it is no worse than before
}

// limitViolation describes an exceeded limit. It has culprits only if the measurement has increased.
// what names the quantity, as in `the sum of "seats"`.
func limitViolation(subject kinds.Address, what string, measured measurement, limit value.Value) violation {
	amount := value.FromRat(measured.after)
	v := violation{
		code: kinds.CodeConstraint, subject: subject,
		description: fmt.Sprintf("%s at %s, over the limit of %s", what, amount, limit),
		usage:       fmt.Sprintf("%s of %s (%s)", amount, limit, strings.ReplaceAll(what, `"`, "")),
	}
	if measured.increased() {
		v.culprits = measured.raisedBy
	}
	return v
}

func (d *draft) entityLimitViolations(t *kinds.EntityType, entities []*entityEdit) []violation {
	var violations []violation
	for _, constraint := range t.Constraints {
		limit := constraint.Max.Rat()
		for i, measured := range d.measure(t.Metric(constraint.Metric), entities) {
			if measured.exceeds(limit) {
				subject, what := entities[i].after.Address(), words.Quote(constraint.Metric)
				violations = append(violations, limitViolation(subject, what, measured, constraint.Max))
			}
		}
	}
	return violations
}

func (m *membership) violations(cell *kinds.Cell) []violation {
	if len(cell.Constraints) == 0 {
		return nil
	}
	var violations []violation
	members := m.members(cell)
	for _, constraint := range cell.Constraints {
		if measured := m.usage(cell, constraint, members); measured.exceeds(constraint.Max.Rat()) {
			what := fmt.Sprintf("the %s of %s", constraint.Aggregate, words.Quote(constraint.Metric))
			violations = append(violations, limitViolation(cell.Address(), what, measured, constraint.Max))
		}
	}
	return violations
}

// edgeViolations checks a relationship type's cardinality and sums at some of its sources and targets. For a
// source it counts only the edges in the draft. Those are all of its edges if the request declares one of
// them, or if the conformance check has loaded them.
func (d *draft) edgeViolations(env string, t *kinds.RelationshipType, sources, targets []*entityEdit) []violation {
	var violations []violation
	one := big.NewRat(1, 1)
	tooMany := func(entity *entityEdit, measured measurement, direction string) {
		if measured.exceeds(one) {
			violations = append(violations, violation{
				code: kinds.CodeCardinality, subject: entity.after.Address(), culprits: measured.raisedBy,
				description: fmt.Sprintf("%s %s relationships of type %s, which is %s and allows 1",
					value.FromRat(measured.after), direction, words.Quote(t.Name), t.Cardinality),
			})
		}
	}
	if t.HasOneTarget() {
		for _, source := range sources {
			if len(source.out) > 1 {
				edges := lists.Filter(source.out, func(edge *edgeEdit) bool { return !edge.keepsPlace })
				tooMany(source, sumOver(t, edges, func(*state.Relationship) *big.Rat { return one }), "outgoing")
			}
		}
	}
	if t.HasOneSource() {
		d.loadIncomingCounts(t.Name, targets)
		for _, target := range targets {
			tooMany(target, d.countIncoming(target, t.Name, t.Counts), "incoming")
		}
	}
	if len(t.Constraints) > 0 && len(targets) > 0 {
		d.loadEdgesOnce(env, t, true, targets)
	}
	for _, sum := range t.Constraints {
		violations = append(violations, d.sumViolations(t, sum, targets)...)
	}
	return violations
}

// sumOver adds up the weights of the edges that count for cardinality and sums.
func sumOver(t *kinds.RelationshipType, edges []*edgeEdit, weight func(*state.Relationship) *big.Rat) measurement {
	zero := new(big.Rat)
	weigh := func(edge *state.Relationship) *big.Rat {
		if isCounted(t, edge) {
			if w := weight(edge); w != nil {
				return w
			}
		}
		return zero
	}
	total := measurement{before: new(big.Rat), after: new(big.Rat)}
	for _, edge := range edges {
		was := weigh(edge.withPendingState(edge.before))
		is := weigh(edge.withPendingState(edge.after))
		total.before.Add(total.before, was)
		total.after.Add(total.after, is)
		if is.Cmp(was) > 0 {
			total.blame(edge.causeToBlame())
		}
	}
	return total
}

func (d *draft) sumViolations(t *kinds.RelationshipType, sum kinds.PropertySum, targets []*entityEdit) []violation {
	metric, property := sum.Limit()
	limitMetric := d.entityType(t.To).Metric(metric)
	limits := d.measure(limitMetric, targets)
	source := ""
	if metric != "" || property != "" {
		source = " (" + words.Visible(strings.Trim(sum.Leq.Scalar(), "{} ")) + ")"
	}
	if limitMetric != nil {
		property = limitMetric.Reads()
	}
	var violations []violation
	for i, target := range targets {
		limit := limits[i]
		if property != "" {
			limit = d.measureReserved(target, property, allowsLess)
		} else if metric == "" {
			limit = measurement{before: sum.Leq.Rat(), after: sum.Leq.Rat()}
		}
		if limit.after == nil { // the target has no value for the limit, so it is unlimited
			continue
		}
		total := sumOver(t, target.withReservedEdges(), func(edge *state.Relationship) *big.Rat {
			return numberIn(edge.Properties, sum.Property)
		})
		if !total.exceeds(limit.after) {
			continue
		}
		what := fmt.Sprintf("the sum of %s over %s", words.Quote(sum.Property), words.Quote(t.Name))
		v := limitViolation(target.after.Address(), what, total, value.FromRat(limit.after))
		v.description += source
		lowered := target.before != nil && (limit.before == nil || limit.after.Cmp(limit.before) < 0)
		if lowered && target.isDeclaration() {
			v.culprits = append(v.culprits, target.by)
		}
		violations = append(violations, v)
	}
	return violations
}
