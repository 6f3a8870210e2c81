package actions

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/planner"
	"terrantula/state"
)

// place picks the best member of a recommendation's cell that has room.
func (p *preparation) place(recommendation value.Value) (*state.Entity, error) {
	cell := p.view.Cell(recommendation.Get("cell").Scalar())
	entityType := p.view.EntityType(cell.EntityType)
	where, err := p.wanted(recommendation.Get("where"))
	if err != nil {
		return nil, err
	}
	edge := p.trialEdge(entityType)
	vacancies, err := planner.NewCapacityCheck(p.reader, p.run.Env, cell.Name)
	if err != nil {
		return nil, err
	}
	members, err := vacancies.Members(cmp.Or(append([]string{recommendation.Get("sortBy").Scalar()}, entityType.MetricNames()...)...))
	if err != nil {
		return nil, err
	}
	p.rank(members, cell.PlacementPolicy, recommendation.Get("order").Scalar() == "desc")
	var ruledOut []string
	for _, member := range members {
		obstacle := mismatch(member.Entity, entityType, where)
		if obstacle == "" {
			if obstacle, err = vacancies.WhyFull(member.Entity, edge); obstacle == "" || err != nil {
				return member.Entity, err
			}
		}
		ruledOut = append(ruledOut, member.Name+": "+obstacle)
	}
	return nil, noPlace(cell, ruledOut)
}

func noPlace(cell *kinds.Cell, ruledOut []string) error {
	const shown = 50
	if len(ruledOut) == 0 {
		return kinds.Refuse(kinds.Invalid, "there is no place in %s, which has no members in this environment", cell.Address())
	}
	if len(ruledOut) > shown {
		ruledOut = append(ruledOut[:shown], fmt.Sprintf("and %d more", len(ruledOut)-shown))
	}
	return kinds.Refuse(kinds.Invalid, "there is no place in %s. %s", cell.Address(), strings.Join(ruledOut, "; "))
}

// wanted renders a `where`, less the entries whose parameter was not given.
func (p *preparation) wanted(where value.Value) (value.Value, error) {
	for key, template := range where.Members() {
		for path := range kinds.Placeholders(template) {
			name, isParameter := strings.CutPrefix(path, "parameters.")
			given := p.values.Get("parameters").Get(name)
			if isParameter && p.action.Parameters.Find(name) != nil && (given.IsNull() || given.Equal(value.Text(""))) {
				where = where.With(key, value.Value{})
			}
		}
	}
	return p.renderPart("where", where)
}

// trialEdge is the edge that a member must have room for: the operation's own,
// or else one of the kind that the type counts first.
func (p *preparation) trialEdge(member *kinds.EntityType) state.Relationship {
	template := p.action.Operation.Get("createRelationship")
	if t := p.view.RelationshipType(template.Get("relationshipType").Scalar()); t != nil && t.To == member.Name {
		edge := state.Relationship{Type: t.Name, Content: state.Content{State: cmp.Or(template.Get("onSuccess").Scalar(), t.Initial())}}
		for _, property := range t.Properties {
			edge.Properties = edge.Properties.With(property.Name, property.Default)
		}
		for name, property := range template.Get("properties").Members() {
			// One that needs the recommendation itself is judged once that is made.
			if val, err := p.render(property); err == nil {
				edge.Properties = edge.Properties.With(name, val)
			}
		}
		return edge
	}
	for _, metric := range member.Metrics {
		if name, states := metric.Counts(); name != "" {
			return state.Relationship{Type: name, Content: state.Content{State: cmp.Or(append(states, kinds.StateActive)...)}}
		}
	}
	return state.Relationship{}
}

// rank sorts members, which come by name, from the best.
func (p *preparation) rank(members []planner.Member, policy string, descending bool) {
	switch policy {
	case kinds.RoundRobin:
		slices.SortStableFunc(members, func(a, b planner.Member) int { return a.LastArrivalAt.Compare(b.LastArrivalAt) })
	case kinds.Random: // by the run's id, so that a preview and its run agree
		rand.New(rand.NewChaCha8(sha256.Sum256([]byte(p.run.ID)))).Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	default:
		slices.SortStableFunc(members, func(a, b planner.Member) int {
			if descending {
				a, b = b, a
			}
			return value.Compare(a.Load, b.Load)
		})
	}
}

func mismatch(member *state.Entity, t *kinds.EntityType, where value.Value) string {
	if member.State != kinds.StateActive {
		return "it is " + words.Quote(member.State) + ", not active"
	}
	for name, wanted := range where.Members() {
		converted, _ := t.TypeOf(name).Convert(wanted, value.Observed) // gives it back if it fails
		if actual := member.Properties.Get(name); !alike(actual, converted) {
			return fmt.Sprintf("its %s is %s, not %s", words.Visible(name), value.Brief(actual), value.Brief(wanted))
		}
	}
	return ""
}
